"""Edits TOML text, keeping a person's comments and, where it can, their layout.

tomlkit counts the comments above a heading as the end of the table before, so they would go when that table is removed
and slip when it grows. They are lifted out before the edit, and put back after it.
"""

import contextlib
import json
import re
from collections import Counter
from itertools import takewhile
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:\\.|[^"\\\n])*"'
    r"|'[^'\n]*'"
    r"|^(?P<above>(?:[ \t]*#[^\n]*\n)*)(?P<heading>[ \t]*\[(?:[\w. \t-]|\"[^\"\n]*\"|'[^'\n]*')+\])"
    r"|(?P<comment>#[^\r\n]*)",
    re.MULTILINE | re.DOTALL,
)
_ORPHANS = "# Comments on settings that were removed or moved:"


def edited_text(original: str, before: dict[str, Any], after: dict[str, Any]) -> str:
    """`original` holds the data `before`. The result holds exactly `after`."""
    bare, above = _lifted(original)
    # Among dotted keys and split tables, tomlkit can fail, or put a key in the wrong table.
    with contextlib.suppress(TOMLKitError, LookupError, ValueError):
        document = tomlkit.parse(bare)
        _apply(document, before, after)
        text = _restored(tomlkit.dumps(document), above, original)
        if _same(tomlkit.parse(text).unwrap(), after):
            return text
    opening = "".join(takewhile(lambda line: line.lstrip().startswith("#"), bare.splitlines(keepends=True)))
    return _restored(opening + tomlkit.dumps(after), above, original)


def _same(first: object, second: object) -> bool:
    """Unlike ==, this takes NaN for NaN."""
    return json.dumps(first, sort_keys=True, default=str) == json.dumps(second, sort_keys=True, default=str)


def _apply(table: Any, before: dict[str, Any], after: dict[str, Any]) -> None:
    for key in [key for key in before if key not in after]:
        del table[key]
    for key, value in after.items():
        if isinstance(value, dict) and isinstance(before.get(key), dict):
            _apply(table[key], before[key], value)
        elif key not in before or not _same(before[key], value):
            table[key] = value


def _lifted(text: str) -> tuple[str, dict[str, str]]:
    """The text without the comments directly above its headings, and those comments by heading."""
    above: dict[str, str] = {}

    def lift(token: re.Match[str]) -> str:
        if not token["above"] or token["heading"].strip() in above:
            return token[0]
        above[token["heading"].strip()] = token["above"]
        return token["heading"]

    return _TOKEN.sub(lift, text), above


def _restored(edited: str, above: dict[str, str], original: str) -> str:
    """A comment whose setting is gone moves to the end."""
    waiting = dict(above)

    def restore(token: re.Match[str]) -> str:
        return (
            token["above"] + waiting.pop(token["heading"].strip(), "") + token["heading"]
            if token["heading"]
            else token[0]
        )

    text = _TOKEN.sub(restore, edited)
    lost = list((_comments(original) - _comments(text)).elements())
    return "\n".join([text.rstrip("\r\n"), "", _ORPHANS, *lost, ""]) if lost else text


def _comments(text: str) -> Counter[str]:
    lines = (line for token in _TOKEN.finditer(text) for line in (token["comment"] or token["above"] or "").split("\n"))
    return Counter(filter(None, map(str.strip, lines)))
