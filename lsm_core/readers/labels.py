"""Finds the column that tells landslides from other rows, and splits the rows by it."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from lsm_core import remedies
from lsm_core.errors import Answer, OpenQuestionError, UnusableDataError
from lsm_core.readers import names
from lsm_core.readers.dates import date_field, parse_years
from lsm_core.readers.features import Features, comparable
from lsm_core.readers.numbers import parse_numbers
from lsm_core.runtime.arrays import Array
from lsm_core.schema import NO_FIELD

_YES = {"1", "true", "t", "yes", "y", "si", "oui", "ja", "present", "presence", "unstable"}
_NO = {"0", "-1", "false", "f", "no", "n", "non", "nein", "absent", "absence"}
_LABEL_NAME = r"\b(label|class|clase|target|presence|present|occurr\w*|response|outcome|dn|gridcode|value)\b|^y$"
_ATTRIBUTE_NAME = (
    r"\b[fou]?id\b|fatal|injur|death|dead|activ|verif|check|valid|damag|road|visib|affect|people|person|"
    r"area|size|volume|depth|length|width|height|count|number|year|\b(type|tipo|trigger|source|material|state)"
)
_MOST_VALUES = 12
# Up to this share of the rows may hold a slip of the pen.
_STRAY_SHARE = 0.03
# Fewer rows than these look like an attribute of some landslides, and not like one half of a sample.
_STABLE_SHARE, _LANDSLIDE_SHARE = 0.1, 0.02
_MOST_ASKED = 4
# With this many fields of words, a table is a catalogue of landslides and not a sample for a model.
_CATALOGUE_FIELDS = 6


@dataclass(frozen=True)
class Column:
    """`values` are in the form of `comparable`. `usual` are those that are no strays, the commonest first."""

    name: str
    values: Array
    usual: list[str]

    @staticmethod
    def of(features: Features, name: str) -> Column:
        values = comparable(features.column(name, "label").tolist())
        counts = Counter(values[values != ""].tolist())
        ordered = [value for value, _ in counts.most_common()]
        strays = sum(counts[value] for value in ordered[2:])
        is_pair = len(ordered) > 2 and strays <= max(1, _STRAY_SHARE * len(values)) and counts[ordered[1]] > strays
        return Column(name, values, ordered[:2] if is_pair else ordered)

    def share(self, values: list[str]) -> float:
        return float(np.isin(self.values, values).mean())

    @property
    def negatives(self) -> list[str]:
        return [value for value in set(self.values) if value in _NO or names.suggests_stable_ground(value)]

    def split(self, landslide: str | None) -> tuple[Array, Array]:
        """Which rows are landslides, and which are not. A blank or a stray is neither."""
        if landslide is not None:
            yes = self.values == comparable([landslide])[0]
            return yes, np.isin(self.values, [*self.usual, *self.negatives]) & ~yes
        no = np.isin(self.values, self.negatives)
        others = [value for value in self.usual if value not in self.negatives]
        is_coded = bool(others) and (others[0] in _YES or _is_number(others[0]))
        clear = [value for value in set(self.values) if _is_yes(value) or _is_number(value)] + others * (not is_coded)
        return np.isin(self.values, clear) & ~no, no


def _is_yes(value: str) -> bool:
    return value in _YES or names.suggests_landslides(value)


def _is_number(value: str) -> bool:
    return bool(np.isfinite(parse_numbers([value])[0]))


def split_labels(features: Features, label: str | None, landslide: str | None = None) -> tuple[Features, Array]:
    """The landslides, and which of `features` are marked as stable ground. `landslide` is the label's value for one."""
    if label is None:
        label, doubted = _find_label(features)
        features = _asking(features, doubted)
    if label is None or label.lower() == NO_FIELD:
        return features, np.zeros(len(features), bool)
    column = Column.of(features, label)
    if landslide is None and len(column.usual) == 2 and not column.negatives:
        features = _asking(features, [column])
    yes, no = column.split(landslide)
    landslides = features.keep(~no, f'are marked as no landslide in "{label}"')
    landslides = landslides.keep(yes[~no], f'have no clear value in "{label}"')
    if not len(landslides):
        raise UnusableDataError(
            f'{features.name}: the column "{label}" marks no row as a landslide. Mark landslides with '
            f"{landslide or 1}.",
            remedies.NO_LABEL,
        )
    return landslides, no


def _find_label(features: Features) -> tuple[str | None, list[Column]]:
    """The label if one is sure, and the columns to ask about."""
    sure: list[Column] = []
    possible: list[Column] = []
    dated = date_field(features.fields)
    has_date = np.isfinite(parse_years(features.fields[dated].tolist())) if dated else np.zeros(len(features), bool)
    in_words = [
        column.head(200).dropna().astype(str).str.contains(r"[^\W\d]{3}").any() for _, column in features.fields.items()
    ]
    is_described = has_date | (sum(in_words) >= _CATALOGUE_FIELDS)
    for name in features.fields.columns:
        if features.fields[name].astype(str).nunique() > _MOST_VALUES + _STRAY_SHARE * len(features):
            continue
        column = Column.of(features, name)
        negatives = column.negatives
        others = [value for value in column.usual if value not in negatives]
        is_attribute = names.suggests(_ATTRIBUTE_NAME, name)
        is_named = not is_attribute and (
            names.suggests(_LABEL_NAME, name)
            or (names.suggests_landslides(name) and len(names.words(name).split()) < 3)
        )
        says_stable = bool(set(negatives) - _NO)
        if negatives and others and all(map(_is_yes, others)) and (is_named or says_stable):
            (possible if is_attribute and not any(map(names.suggests_landslides, others)) else sure).append(column)
        elif negatives and not others:
            possible += [column] * (is_named and not names.suggests(r"\b(value|dn|class)\b", name))
        elif is_attribute or not column.usual:
            continue
        elif negatives and (is_named or says_stable) and len(column.usual) <= _MOST_VALUES:
            possible += [column] * (column.share(negatives) >= _STABLE_SHARE)
        elif _is_like_label(column, others, is_named, is_described):
            possible.append(column)
    return (sure[0].name if sure else None), [] if len(sure) == 1 else sure or possible


def _is_like_label(column: Column, others: list[str], is_named: bool, is_described: Array) -> bool:
    """Two values that fill the column. Stable ground has no date or description, so two that have are no label."""
    usual = column.usual
    if len(usual) != 2 or column.share(usual) < 0.9:
        return False
    # Two kinds of landslide, unless one adds a word to the other. That word may be "old", but it may be "no".
    if all(map(names.suggests_landslides, usual)) and min(usual, key=len) not in max(usual, key=len):
        return False
    if any(map(_is_number, usual)) and not set(usual) <= {"-1", "0", "1", "2", "255"}:
        return False
    least = [_LANDSLIDE_SHARE if others == [value] else _STABLE_SHARE for value in usual]
    are_events = all(is_described[column.values == value].mean() > 0.5 for value in usual)
    is_plenty = all(column.share([value]) >= share for value, share in zip(usual, least, strict=True))
    return is_plenty and (is_named or any(map(names.suggests_landslides, usual)) or not are_events)


def _asking(features: Features, columns: list[Column]) -> Features:
    if not columns:
        return features
    answers, total = [], f"of {len(features):,} landslides"
    for column in columns[:_MOST_ASKED]:
        for value in [None] if column.negatives else column.usual:
            yes = column.split(value)[0]
            marks = ", ".join(f'"{each}"' for each in sorted(set(column.values[yes]))[:4]) or "nothing"
            keys = {"label": column.name} | ({} if value is None else {"label_value": value})
            answers.append(Answer(keys, f"{marks} in {column.name} marks a landslide: {yes.sum():,} {total}"))
    answers.append(Answer({"label": NO_FIELD}, f"Every row is a landslide: {len(features):,} {total}"))
    fields = " or ".join(column.name for column in columns[:_MOST_ASKED])
    question = OpenQuestionError(f"{features.name}: {fields} may mark rows that are not landslides.", answers)
    return replace(features, questions=(*features.questions, question))
