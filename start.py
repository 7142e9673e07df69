"""Set the course up in .venv, then hand the arguments to the `coursekit` command.

python start.py          open JupyterLab on lesson 00
python start.py test     run the unit tests and every lesson
python start.py --help   list the other commands
"""

from __future__ import annotations  # An old Python must get as far as our message.

import hashlib
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

OLDEST_PYTHON = (3, 11)
IS_WINDOWS = os.name == "nt"

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
SCRIPTS = VENV / ("Scripts" if IS_WINDOWS else "bin")
PYTHON = SCRIPTS / ("python.exe" if IS_WINDOWS else "python")
# This is written last, so an install that was cut off runs again.
STAMP = VENV / "installed.txt"

# Windows allows a path 259 characters, and one of JupyterLab's files adds 162.
LONGEST_ROOT = 259 - 162


def place() -> str:
    """Give a hash of this folder's path. A .venv stops working when it is moved."""
    return hashlib.sha256(os.fsencode(ROOT)).hexdigest()


def fingerprint() -> str:
    """Give a hash of what an install depends on: the place and the requirements."""
    requirements = (ROOT / "requirements.txt").read_bytes()
    return place() + hashlib.sha256(requirements).hexdigest()


def is_set_up() -> bool:
    return PYTHON.exists() and STAMP.exists() and STAMP.read_text() == fingerprint()


def is_stale() -> bool:
    """Say whether .venv is missing, half made, moved, or has lost its Python."""
    if STAMP.exists() and not STAMP.read_text().startswith(place()):
        return True
    return not PYTHON.exists() or not any(SCRIPTS.glob("pip*"))


def allows_long_paths() -> bool:
    """Only Windows has a low limit on a path, and a setting there lifts it."""
    if sys.platform != "win32":
        return True

    import winreg

    name = r"SYSTEM\CurrentControlSet\Control\FileSystem"
    try:
        with winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, name) as key:
            value, _kind = winreg.QueryValueEx(key, "LongPathsEnabled")
    except OSError:
        return False
    return bool(value)


def set_up() -> None:
    if len(str(ROOT)) > LONGEST_ROOT and not allows_long_paths():
        sys.exit(
            "This folder's path is too long for Windows to install the course in: "
            f"it has {len(str(ROOT))} characters, and {LONGEST_ROOT} is the most. "
            r"Move the folder to a place such as C:\course, and run this again there."
        )

    news = "Installing the course's packages into .venv. This takes a few minutes."
    print(news, flush=True)
    if is_stale():
        make_venv()

    STAMP.unlink(missing_ok=True)
    install_packages()
    STAMP.write_text(fingerprint())


def make_venv() -> None:
    try:
        venv.create(VENV, clear=True, with_pip=True, symlinks=not IS_WINDOWS)
    except subprocess.CalledProcessError:
        sys.exit(
            "Could not make .venv. On Debian or Ubuntu: sudo apt install python3-venv"
        )


def install_packages() -> None:
    pip = [str(PYTHON), "-m", "pip", "install", "-r", "requirements.txt"]
    pip += ["--disable-pip-version-check", "--no-compile"]
    if (ROOT / "wheels").is_dir():  # This is a copy for a room with no internet.
        pip += ["--no-index", "--find-links", "wheels"]

    if subprocess.call(pip, cwd=ROOT) != 0:
        sys.exit(
            "The install failed: pip gives the cause above. "
            "Mend it, then run this again."
        )


def started_with() -> str:
    """Give the words that run this file again, such as `python3 start.py`."""
    if IS_WINDOWS:
        python = "py" if shutil.which("py") else "python"
    else:
        python = Path(sys.executable).name  # A Mac has python3, and no python.
    script = f'"{sys.argv[0]}"' if " " in sys.argv[0] else sys.argv[0]
    return f"{python} {script}"


def run_coursekit(arguments: list[str]) -> int:
    os.environ["COURSEKIT_COMMAND"] = started_with()  # See coursekit/advice.py.
    os.environ["PATH"] = str(SCRIPTS) + os.pathsep + os.environ.get("PATH", "")
    command = [str(PYTHON), "-P", "-m", "coursekit", *arguments]
    if not IS_WINDOWS:
        os.execv(PYTHON, command)

    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for coursekit to handle.
    return subprocess.call(command)


if __name__ == "__main__":
    if sys.version_info < OLDEST_PYTHON:
        version = sys.version.split()[0]
        sys.exit(f"The course needs Python 3.11 or newer, and this is {version}")
    if not is_set_up():
        set_up()
    sys.exit(run_coursekit(sys.argv[1:] or ["lab"]))
