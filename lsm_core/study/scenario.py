"""One choice of a method, its options and its factors."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from lsm_core.methods.base import Method, Options
from lsm_core.schema import ScenarioSpec, ZoneRule, default_zone_rule
from lsm_core.text import counted


@dataclass(frozen=True)
class Scenario:
    """Checked against a study. `token` stands for a method that is an object, which no settings describe."""

    name: str
    spec: ScenarioSpec
    method: type[Method[Any]]
    options: Options
    factors: list[str]
    token: str = ""

    @property
    def title(self) -> str:
        return self.spec.title or self.name

    @property
    def as_published(self) -> bool | None:
        """None for a method that has only one form."""
        return getattr(self.options, "as_published", None)

    @property
    def zones(self) -> ZoneRule:
        return self.spec.zones or default_zone_rule(bool(self.as_published))


def suggested_title(method_title: str, as_published: bool, count: int, available: int) -> str:
    factors = "all factors" if count == available > 1 else counted(count, "factor")
    return f"{method_title}{' as published' * as_published}, {factors}"
