"""Edits keep a person's comments, and each other."""

import json
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor

import pytest

from lsm_core import InputError, open_study
from lsm_core.schema import ScenarioSpec
from lsm_core.storage.study_file import update
from lsm_core.study_setup.factor_edits import add_factor
from lsm_core.study_setup.scenarios import add_scenario, delete_scenario, rename_scenario

COMMENTED = '''# About the study
name = "Valley # one"  # As in the grant
description = """
# Not a comment
[nor.a.table]
"""
cell_size = 30  # Finer is too slow

[inventory]
path = "landslides.csv"

# About noise
[factors.noise]
path = "noise.tif"  # From the archive

# About the signal,
# on two lines
[factors.signal]
path = "signal.tif"

# About the first
[scenarios.first]
method = "fr"

# About the second
[scenarios.second]
title = "Second"  # Shown in the report
'''


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_comments_stay_with_what_they_describe_and_none_is_lost(site, ending):
    file = site.ordinary().open().file
    file.write_bytes(COMMENTED.replace("\n", ending).encode())
    with open_study(file).editing() as document:
        document["factors"].pop("noise")
        add_factor(document, "Added", {"path": "noise.tif"})
        update(document["factors"]["signal"], {"title": "Signal"})
        update(document, {"name": "New", "cell_size": None})
    delete_scenario(open_study(file), "first")
    rename_scenario(open_study(file), "second", "Renamed")
    text = file.read_text()
    for kept in (
        '# About the study\nname = "New"  # As in the grant\n',
        "# About the signal,\n# on two lines\n[factors.signal]\n",
        '# About the second\n[scenarios.second]\ntitle = "Renamed"  # Shown in the report\n',
        *("# Finer is too slow", "# About noise", "# From the archive", "# About the first"),
    ):
        assert text.count(kept) == 1, text
    assert tomllib.loads(text)["description"] == tomllib.loads(COMMENTED)["description"]


def test_an_edit_of_nothing_changes_no_byte_and_an_invalid_one_is_not_saved(site):
    study = site.ordinary().open()
    study.file.write_text(COMMENTED)
    with study.editing():
        pass
    with pytest.raises(InputError), study.editing() as document:
        document["cell_size"] = -1
    assert study.file.read_text() == COMMENTED


def test_an_edit_does_not_overwrite_what_an_editor_saved_meanwhile(site):
    study = site.ordinary().open()
    with pytest.raises(InputError, match="Another program changed the study"), study.editing() as document:
        document["name"] = "Mine"
        study.file.write_text(COMMENTED)
    assert study.file.read_text() == COMMENTED


def test_renaming_does_not_bring_back_what_another_tab_deleted(site):
    study = site.ordinary().open(scenarios={"one": {}, "two": {"seed": 1}})
    delete_scenario(site.open(), "two")
    with pytest.raises(InputError, match="another tab"):
        rename_scenario(study, "two", "Back")


def test_tabs_and_a_command_at_once_keep_each_others_work(site, tmp_path):
    study = site.ordinary().open(scenarios={"shared": {"method": "fr"}})
    command = subprocess.Popen(
        [sys.executable, "-m", "lsm_core", "run", site.folder, "--out", tmp_path, "--scenario", "shared"]
    )

    def tab(number):
        made = []
        while len(made) < 3 or command.poll() is None:
            spec = ScenarioSpec(seed=1000 * number + len(made))
            made.append((add_scenario(study, spec, "Same title"), spec.seed, study.run("shared")))
        return made

    with ThreadPoolExecutor(2) as tabs:
        made = [item for items in tabs.map(tab, (1, 2)) for item in items]
    scenarios = open_study(site.folder).spec.scenarios
    assert command.returncode == 0
    assert {name: spec.seed for name, spec in scenarios.items()} == {"shared": 0} | {
        name: seed for name, seed, _ in made
    }
    maps = [file.read_bytes() for file in study.store.folder.glob("shared/*/susceptibility.tif")]
    assert maps == [(tmp_path / "shared/susceptibility.tif").read_bytes()] * (len(made) + 1)


FACTOR = 'factors.noise.path = "noise.tif"'


@pytest.mark.parametrize(
    "text",
    [
        'inventory.path = "landslides.csv"  # Kept\nvalidation.folds = 4\nscenarios.a.method = "fr"\nname = '
        f'"N"\n{FACTOR}\n',
        '[factors.noise]\npath = "noise.tif"\n[inventory]\npath = "a.csv"  # Kept\n[factors.slope]\nderive = '
        '"slope"\nfrom = "noise"\n',
        '# Kept\nfactors = { noise = { path = "noise.tif", nodata = nan } }\ninventory = { path = "a.csv" '
        "}\nscenarios = {}",
    ],
)
def test_any_layout_holds_exactly_what_was_edited(site, text):
    file = site.ordinary().open().file
    for edit in (
        lambda document: update(document["inventory"], {"where": {"year": [2005]}}),
        lambda document: document.setdefault("scenarios", {}).update(b={"options": {"weighted": False}}),
        lambda document: document["factors"].clear(),
    ):
        file.write_text(text)
        edit(expected := tomllib.loads(text))
        with open_study(file).editing() as document:
            edit(document)
        assert json.dumps(tomllib.loads(file.read_text()), sort_keys=True) == json.dumps(expected, sort_keys=True)
        assert "# Kept" in file.read_text()
