"""Kills copies of itself at seeded moments of importing, running and saving: `dying.py START FOLDER`.

START holds a workspace, `out`, `study.zip` and `upload`. Each copy works on its own copy of it in FOLDER.
"""

import io
import os
import random
import shutil
import signal
import sys
from pathlib import Path

from lsm_core.export.study_zip import import_study
from lsm_core.mapping import scoring
from lsm_core.schema import ScenarioSpec
from lsm_core.storage.workspace import Workspace
from lsm_core.study import Study
from lsm_core.study_setup.intake import add_uploads
from lsm_core.study_setup.scenarios import add_scenario, delete_scenario

MOMENTS = {"importing": 17, "running": 17, "saving": 16}
CHANGES = ("os.rename", "os.remove", "os.rmdir", "os.chmod", "shutil.copyfile", "block")


def own_study(folder):
    return Study(folder / "home/studies/own", Workspace(folder / "home"))


def importing(folder):
    import_study(io.BytesIO((folder / "study.zip").read_bytes()), "study.zip", Workspace(folder / "home"))
    add_uploads(
        own_study(folder), [(file.name, io.BytesIO(file.read_bytes())) for file in (folder / "upload").iterdir()]
    )


def running(folder):
    own_study(folder).run("first")


def saving(folder):
    own_study(folder).result("second").save(folder / "out")
    add_scenario(own_study(folder), ScenarioSpec(method="woe"), "Third")
    delete_scenario(own_study(folder), "second")


def main(start, folder):
    seen, fatal = [], []

    def watch(event, arguments):
        if event in CHANGES or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            seen.append(event)
            if fatal and len(seen) == fatal[0]:
                os.kill(os.getpid(), signal.SIGKILL)

    write_block = scoring.write_block
    scoring.write_block = lambda *arguments: (write_block(*arguments), sys.audit("block"))
    sys.addaudithook(watch)
    for work in (importing, running, saving):
        for attempt in ("warm", "whole"):  # The first also writes Python's own caches.
            whole = shutil.copytree(start, folder / f"{attempt}-{work.__name__}")
            seen.clear()
            work(whole)
        count, moments = len(seen), MOMENTS[work.__name__]
        for number in range(moments):
            copy = shutil.copytree(start, folder / f"{work.__name__}-{number}")
            if not (child := os.fork()):
                seen.clear()
                # One moment from each equal stretch of the work.
                fatal.append(1 + int((number + random.Random(number).random()) * count / moments))
                work(copy)
                os._exit(0)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, (work, number)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
