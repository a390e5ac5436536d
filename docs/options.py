"""Rewrites the table of options on each method's page from its options class: `python docs/options.py`."""

import json
from pathlib import Path

from lsm_core.methods.registry import BUILT_IN

HEADING = "## Options\n"


def page_of(name):
    return Path(__file__).parent / "methods" / f"{name}.md"


def with_options(name):
    rows = []
    for option, schema in BUILT_IN[name].options_type.schemas().items():
        default = "" if schema["default"] in (None, {}) else f"`{json.dumps(schema['default'])}`"
        choices = f" One of {', '.join(f'`{choice}`' for choice in schema['enum'])}." if "enum" in schema else ""
        rows.append(f"| `{option}` | {default} | {schema['description']}{choices} |\n")
    table = "| Option | Default | Meaning |\n|---|---|---|\n" + "".join(rows) if rows else "None.\n"
    return f"{page_of(name).read_text(encoding='utf-8').split(HEADING)[0].rstrip()}\n\n{HEADING}\n{table}"


if __name__ == "__main__":
    for method in BUILT_IN:
        page_of(method).write_text(with_options(method), encoding="utf-8")
