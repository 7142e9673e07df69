"""Set the course up in .venv, then hand the arguments to the `coursekit` command.

python start.py          open JupyterLab on lesson 00
python start.py test     run the unit tests and every lesson
python start.py --help   list the other commands
"""

import hashlib
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = SCRIPTS / ("python.exe" if os.name == "nt" else "python")
STAMP = (
    VENV / "installed.txt"
)  # written last, so an install that was cut off runs again
OLDEST_PYTHON = (3, 11)


def fingerprint() -> str:
    return (
        place() + hashlib.sha256((ROOT / "requirements.txt").read_bytes()).hexdigest()
    )


def place() -> str:
    """A .venv holds its own path, so it stops working when the folder moves."""
    return hashlib.sha256(os.fsencode(ROOT)).hexdigest()


def is_set_up() -> bool:
    return PYTHON.exists() and STAMP.exists() and STAMP.read_text() == fingerprint()


def is_stale() -> bool:
    """Whether .venv is missing, half made, made in another place, or by a Python that has gone."""
    moved = STAMP.exists() and not STAMP.read_text().startswith(place())
    return moved or not (PYTHON.exists() and any(SCRIPTS.glob("pip*")))


def set_up() -> None:
    print(
        "Installing the course's packages into .venv. This takes a few minutes.",
        flush=True,
    )
    try:
        if is_stale():
            venv.create(VENV, clear=True, with_pip=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit(
            "Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv"
        )
    STAMP.unlink(missing_ok=True)
    pip = [
        str(PYTHON),
        "-m",
        "pip",
        "install",
        "--disable-pip-version-check",
        "--no-compile",
    ]
    if (ROOT / "wheels").is_dir():  # a copy for a room with no internet
        pip += ["--no-index", "--find-links", "wheels"]
    if subprocess.call([*pip, "-r", "requirements.txt"], cwd=ROOT):
        sys.exit(
            "The install failed: pip gives the cause above. Mend it, then run this again."
        )
    STAMP.write_text(fingerprint())


def run_coursekit(arguments: list[str]) -> int:
    os.environ["PATH"] = str(SCRIPTS) + os.pathsep + os.environ.get("PATH", "")
    os.environ["COURSEKIT_COMMAND"] = "python start.py"  # for advice: see advice.py
    command = [str(PYTHON), "-P", "-m", "coursekit", *(arguments or ["lab"])]
    if os.name != "nt":
        os.execv(PYTHON, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for coursekit to handle
    return subprocess.call(command)


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            "The course needs Python 3.11 or newer, and this is "
            + sys.version.split()[0]
        )
    if not is_set_up():
        set_up()
    sys.exit(run_coursekit(sys.argv[1:]))
