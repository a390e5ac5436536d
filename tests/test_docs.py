import re
import runpy

import pytest
from conftest import ROOT

from lsm_core.methods.registry import BUILT_IN
from lsm_core.schema import FactorSpec, InventorySpec, ScenarioSpec, StudySpec
from lsm_core.storage.workspace import copy_example

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").rglob("*.md")]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("name", BUILT_IN)
def test_each_method_has_a_page_with_its_current_options(name):
    options = runpy.run_path(ROOT / "docs/options.py")
    assert options["page_of"](name).read_text(encoding="utf-8") == options["with_options"](name)


def test_every_key_of_the_study_file_is_documented():
    text = (ROOT / "docs/study-file.md").read_text(encoding="utf-8")
    keys = {
        field.alias or name
        for spec in (StudySpec, InventorySpec, FactorSpec, ScenarioSpec)
        for name, field in spec.model_fields.items()
    }
    assert [key for key in keys if not re.search(rf"`\[?{key}[`\].]", text)] == []


def test_the_examples_run(tmp_path, monkeypatch):
    copy_example(tmp_path)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.toml").write_text(blocks("study-file.md", "toml")[0])
    names = {}
    for code in blocks("study-file.md", "python") + blocks("python.md", "python") + blocks("clustering.md", "python"):
        exec(code, names)
    assert names["result"].auc > 0.7
    assert (tmp_path / "three_factors/zones.tif").is_file()
    assert names["first"].auc > names["second"].auc + 0.03
    assert (names["from_memory"].factor("twi") == names["study"].factor("twi")).all()
    assert set(names["labels"]) == {0, 1}


def test_links_lead_somewhere():
    links = [
        (page, link) for page in PAGES for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_architecture_page_names_every_package_and_only_files_that_exist():
    text, package = (ROOT / "docs/architecture.md").read_text(encoding="utf-8"), ROOT / "lsm_core"
    assert [folder.name for folder in package.glob("[a-z]*/") if f"`{folder.name}`" not in text] == []
    places = (ROOT, package, package / "dashboard")
    files = re.findall(r"`([\w/]+\.py|\w+/)`", text)
    assert [file for file in files if not any((place / file).exists() for place in places)] == []
