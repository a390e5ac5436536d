"""Runs a page with no browser."""

from conftest import ROOT
from streamlit.testing.v1 import AppTest

from lsm_core.server.jobs import JOBS


class Page:
    def __init__(self, study, name, **state):
        self.study, self.app = study, AppTest.from_file(ROOT / f"pages/{name}.py", default_timeout=100)
        for key, value in ({"study": study.workspace.study_key(study.file)} | state).items():
            self.app.session_state[key] = value
        self.tab = {}
        self.run()

    def run(self):
        """Until no job is left to wait for."""
        while True:
            for key, label in self.tab.items():
                self.app.session_state[key] = label
            self.app.run()
            assert not self.app.exception
            if not self.app.get("progress") and not JOBS.active(self.study.file):
                return self
            for job in JOBS.active(self.study.file):
                job.ended.wait()

    def open_tab(self, page, label):
        self.tab = {f"{page} {[tab.label for tab in self.app.tabs]}": label}
        return self.run()

    def press(self, label):
        next(button for button in self.app.button if button.label == label).click()
        return self.run()

    @property
    def text(self):
        kinds = ("markdown", "caption", "subheader", "info", "warning", "error")
        return " ".join(element.value for kind in kinds for element in self.app.get(kind)).replace("\\", "")
