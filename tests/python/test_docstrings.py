"""Every example in a docstring runs, in a copy of the example's folder."""

import doctest
import inspect
from importlib import import_module
from pathlib import Path

import pytest

import lsm_core
from lsm_core import export
from lsm_core.storage.workspace import copy_example

MODULES = ["lsm_core", *(f"lsm_core.study.{name}" for name in ("inputs", "study", "result", "model", "comparison"))]
MODULES += sorted({getattr(export, name).__module__ for name in export.__all__})
EXAMPLES = [test for name in MODULES for test in doctest.DocTestFinder().find(import_module(name)) if test.examples]


@pytest.fixture(scope="module")
def names(tmp_path_factory):
    copy_example(folder := tmp_path_factory.mktemp("docstrings"))
    study = lsm_core.open_study(folder)
    result = study.run(factors=["slope", "lithology", "rain_july"])
    return {"lsm_core": lsm_core, "export": export, "Path": Path, "study": study, "result": result}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_example(example, names, monkeypatch):
    monkeypatch.chdir(names["study"].file.parent)
    example.globs = dict(names)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example).failed


def test_each_public_function_and_class_has_an_example():
    public = [getattr(package, name) for package in (lsm_core, export) for name in package.__all__]
    assert [each for each in public if ">>>" not in inspect.getdoc(each)] == [lsm_core.InputError]
