"""Starts the dashboard for `lsm app`."""

from pathlib import Path

import lsm_core
from lsm_core.storage.workspace import BUNDLE


def launch(study: Path | None, port: int | None) -> None:
    if study:
        opened = lsm_core.open_study(study)
        opened.workspace.remember(opened.file)
    from streamlit.web.cli import main

    # The address and the other defaults are in .streamlit/config.toml beside app.py, as for `streamlit run`.
    main(["run", str(BUNDLE / "app.py"), *(["--server.port", str(port)] if port else [])], prog_name="streamlit")
