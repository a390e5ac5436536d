"""The front door: opens a study, checks each method's options, and runs the steps in order."""

from lsm_core.study.study import Study

__all__ = ["Study"]
