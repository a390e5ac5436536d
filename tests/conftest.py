import shutil
from pathlib import Path

import pytest
from making import Site

import lsm_core
from lsm_core.cli import main

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared" / "data"


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LSM_HOME", str(folder))
        yield folder


@pytest.fixture(scope="session")
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data is not in ../shared/data")
    return SHARED


@pytest.fixture
def copy_of(shared, tmp_path):
    def copy(name):
        folder = tmp_path / name
        folder.mkdir()
        for file in (shared / name).iterdir():
            shutil.copyfile(file, folder / file.name)
        return folder

    return copy


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path / "site")


@pytest.fixture(scope="session")
def example():
    return lsm_core.open_study(ROOT / "sample_data")


@pytest.fixture
def lsm(monkeypatch, capsys):
    """Runs the command in this process. Returns its status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["lsm", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return (ended.value.code, *capsys.readouterr())

    return run
