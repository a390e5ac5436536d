"""Starts the dashboard for `lsm app`."""

from pathlib import Path

import lsm_core
from lsm_core.errors import InputError
from lsm_core.runtime.limits import start_serving
from lsm_core.storage import visitors
from lsm_core.storage.workspace import BUNDLE


def launch(study: Path | None, port: int | None, serve: bool, address: str | None, prefix: str | None) -> None:
    if study and serve:
        raise InputError(
            "Visitors cannot open this computer's studies. Leave out the study, and give them its zip from the Export "
            "page."
        )
    if study:
        opened = lsm_core.open_study(study)
        opened.workspace.remember(opened.file)
    for read in (visitors.expiry_days, visitors.quota_bytes, visitors.most_visitors):
        read()  # A mistyped setting is refused now, and not at the first visit.
    # The defaults are in .streamlit/config.toml beside app.py, as for `streamlit run`.
    options: dict[str, object] = {"port": port, "address": address, "baseUrlPath": prefix}
    if serve:
        start_serving()
        options |= {"address": address or "0.0.0.0", "headless": "true"}
    from streamlit.web.cli import main

    flags = [f"--server.{name}={value}" for name, value in options.items() if value]
    main(["run", str(BUNDLE / "app.py"), *flags], prog_name="streamlit")
