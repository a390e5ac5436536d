"""Keeps a person's comments through an edit of TOML text.

tomlkit counts the comments above a heading as the end of the table before, so they would go when that table is removed
and slip when it grows. They are lifted out before the edit, and put back after it.
"""

import re
from collections import Counter

_TOKEN = re.compile(
    r'"""(?:\\.|[^\\])*?"{3,5}'
    r"|'''.*?'{3,5}"
    r'|"(?:\\.|[^"\\\n])*"'
    r"|'[^'\n]*'"
    r"|^(?P<above>(?:[ \t]*#[^\n]*\n)*)(?P<heading>[ \t]*\[(?:[\w. \t-]|\"[^\"\n]*\"|'[^'\n]*')+\])"
    r"|(?P<comment>#[^\r\n]*)",
    re.MULTILINE | re.DOTALL,
)
_ORPHANS = "# Comments on settings that have been removed:"


def lifted(text: str) -> tuple[str, dict[str, str]]:
    """The text without the comments directly above its headings, and those comments by heading."""
    above: dict[str, str] = {}

    def lift(token: re.Match[str]) -> str:
        if not token["above"] or token["heading"].strip() in above:
            return token[0]
        above[token["heading"].strip()] = token["above"]
        return token["heading"]

    return _TOKEN.sub(lift, text), above


def restored(edited: str, above: dict[str, str], original: str) -> str:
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
