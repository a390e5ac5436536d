"""Sets up LSM Workbench in .venv and starts it. It needs only Python 3.11 or later.

python start.py                 open the dashboard
python start.py test [OPTIONS]  run the tests, with any of pytest's options
python start.py COMMAND ...     run any `lsm` command
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(requirements: str) -> None:
    """Does nothing if these requirements are installed already."""
    wanted = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "requirements.txt", requirements))
    digest = hashlib.sha256(wanted + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{requirements}"
    if PYTHON.exists() and stamp.is_file() and stamp.read_text() == digest:
        return
    print(f"Installing into {ENVIRONMENT}. The first time, this takes a few minutes.", flush=True)
    try:
        if not (PYTHON.exists() and any(ENVIRONMENT.glob("installed-*"))):
            venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    except (OSError, subprocess.CalledProcessError):
        sys.exit(
            f"Could not make {ENVIRONMENT}. Check that you may write there. On Debian or Ubuntu, install python3-venv."
        )
    pip = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check"]
    if subprocess.call([*pip, "-r", "requirements.txt", "-r", requirements, "-e", "."], cwd=ROOT):
        sys.exit("The installation failed, as shown above. Check the network, and run this again.")
    print("Compiling, so that the first map is quick.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        example = [str(PYTHON), "-m", "lsm_core", "run", str(ROOT / "sample_data"), "--out", scratch]
        subprocess.run(example, env=os.environ | {"LSM_HOME": scratch}, capture_output=True, check=False)
    stamp.write_text(digest)


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["test"]:
        install("requirements-test.txt")
        return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("requirements.txt")
    is_command = arguments and not arguments[0].startswith(("--port", "--serve", "--address", "--prefix"))
    return subprocess.call([str(PYTHON), "-m", "lsm_core", *([] if is_command else ["app"]), *arguments])


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("LSM Workbench needs Python 3.11 or later. Get it from python.org.")
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
