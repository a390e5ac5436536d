"""The core that the dashboard, the command and Python share: studies, results, models and comparisons."""

from lsm_core.study.result import Result
from lsm_core.study.study import Study

__all__ = ["Result", "Study"]
