"""A script that prints how many cells a workbook's sheets span: `workbook_size.py FILE MOST_BYTES`.

A tiny workbook can name a cell a million rows down. The reader then asks for more memory than there is and aborts, so
it is tried in a process of its own first.
"""

import contextlib
import sys

if __name__ == "__main__":
    from python_calamine import CalamineError, load_workbook

    with contextlib.suppress(ImportError, ValueError):  # Windows and macOS have no such cap.
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (int(sys.argv[2]),) * 2)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    try:
        workbook = load_workbook(sys.argv[1])
        ends = [workbook.get_sheet_by_name(name).end or (0, 0) for name in workbook.sheet_names]
    except CalamineError as error:
        if "limit exceeded" in str(error):
            sys.exit(1)
        raise
    print(sum((row + 1) * (column + 1) for row, column in ends))
