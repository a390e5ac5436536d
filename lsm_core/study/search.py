"""The outcome of a search for a good subset of the factors."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd
import plotly.graph_objects as go

from lsm_core.evaluation.search import Searched
from lsm_core.figures.judging_charts import search_figure
from lsm_core.runtime.progress import Progress
from lsm_core.runtime.threads import working
from lsm_core.study.inputs import StudyInputs
from lsm_core.study.scenario import Scenario
from lsm_core.study.training import prepare


@dataclass(frozen=True, repr=False)
class SubsetSearch:
    """`auc` and its 95% `auc_interval` judge the search as a whole, on folds that it never saw."""

    searched: Searched
    titles: dict[str, str]
    auc: float
    auc_interval: tuple[float, float]

    @staticmethod
    def of(study: StudyInputs, scenario: Scenario, progress: Progress) -> SubsetSearch:
        with working(progress):
            trainer = prepare(study, scenario, progress.part(0, 0.05))
            searched = trainer.search(trainer.samples, progress.part(0.05, 0.25, "Searching"))
            tested = trainer.validate(progress.part(0.25, 1, "Searching again without each fold"))
        titles = {factor.name: factor.label for factor in trainer.stack.factors}
        return SubsetSearch(searched, titles, tested.roc.auc, tested.interval())

    def __repr__(self) -> str:
        return f"<SubsetSearch: recommends {', '.join(self.recommended)}; AUC {self.auc:.3f}>"

    @property
    def recommended(self) -> list[str]:
        """The smallest subset that is not clearly worse than the best."""
        return list(self.searched.recommended)

    def table(self) -> pd.DataFrame:
        """Every subset tried, the best first. The best `search_auc` is partly luck, so report `auc` instead."""
        rows = [
            (auc, len(subset), [name for name in self.titles if name not in subset], list(subset))
            for subset, auc in sorted(self.searched.aucs.items(), key=lambda item: -item[1])
        ]
        return pd.DataFrame(rows, columns=["search_auc", "count", "left_out", "subset"])

    def figure(self) -> go.Figure:
        """Each subset's AUC against its size, as a plotly figure."""
        return search_figure(self.searched, self.titles)
