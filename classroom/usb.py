"""Build a folder from which the course installs and runs with no internet.

python classroom/usb.py FOLDER [--system windows ...] [--python 3.12 ...] [--model]
"""

import argparse
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.version import Version

from coursekit.local import models

ROOT = Path(__file__).resolve().parents[1]
# A list of what goes, so that your .env and your own lessons cannot.
COURSE = ["start.py", "requirements.txt", "pyproject.toml", "README.md", "LICENSE"]
COURSE += ["CHANGELOG.md", ".env.example", "coursekit", "notebooks", "docs"]
LEFT_OUT = ["__pycache__", ".*", "outbox", "progress.jsonl", "my_assistant*"]
TO_BUILD_THE_PACKAGE = ["hatchling", "editables"]
PATCH_RELEASES = range(50)  # more than any Python 3 has had


class System(NamedTuple):
    """A kind of computer, as a requirement's marker and a wheel's name call it."""

    sys_platform: str
    platform_system: str
    machine: str
    wheel_tags: list[str]


def linux(machine: str) -> System:
    tags = [f"manylinux_2_{glibc}_{machine}" for glibc in range(35, 16, -1)]
    return System("linux", "Linux", machine, [*tags, f"manylinux2014_{machine}"])


SYSTEMS = {
    "windows": System("win32", "Windows", "AMD64", ["win_amd64"]),
    "arm-windows": System("win32", "Windows", "ARM64", ["win_arm64"]),
    "mac": System("darwin", "Darwin", "arm64", ["macosx_14_0_arm64"]),
    "intel-mac": System("darwin", "Darwin", "x86_64", ["macosx_14_0_x86_64"]),
    "linux": linux("x86_64"),
    "arm-linux": linux("aarch64"),
}


def copy_course(folder: Path) -> None:
    for name in COURSE:
        if (ROOT / name).is_dir():
            ignore = shutil.ignore_patterns(*LEFT_OUT)
            shutil.copytree(ROOT / name, folder / name, ignore=ignore)
        else:
            shutil.copyfile(ROOT / name, folder / name)


def pins_for(system: str, release: str) -> list[str]:
    """Give the pins that a system needs with one release of Python, such as 3.12.4.

    pip would judge a pin's marker by this computer, even to download for another.
    """
    computer = SYSTEMS[system]
    target = {
        "sys_platform": computer.sys_platform,
        "platform_system": computer.platform_system,
        "platform_machine": computer.machine,
        "os_name": "nt" if computer.sys_platform == "win32" else "posix",
        "python_version": minor_version(release),
        "python_full_version": release,
    }
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalnum()]
    needed = [pin for pin in pins if not pin.marker or pin.marker.evaluate(target)]
    return [f"{pin.name}{pin.specifier}" for pin in needed]


def pins_by_release(system: str, python: str) -> dict[str, list[str]]:
    """Give each pin under the first release that needs it.

    Python 3.11.5 may need a package that refuses 3.11.0.
    """
    found = {}
    seen: set[str] = set()
    for patch in PATCH_RELEASES:
        release = f"{python}.{patch}"
        new = set(pins_for(system, release)) - seen
        if new:
            found[release] = sorted(new)
            seen |= new
    return found


def download_wheels(folder: Path, system: str, python: str) -> None:
    print(f"Downloading the packages for {system}, Python {python}", flush=True)
    download(folder, system, python, TO_BUILD_THE_PACKAGE)
    for release, pins in pins_by_release(system, python).items():
        download(folder, system, release, ["--no-deps", *pins])


def download(folder: Path, system: str, release: str, wanted: list[str]) -> None:
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    pip += ["--dest", str(folder / "wheels"), "--python-version", release]
    pip += [f"--platform={tag}" for tag in SYSTEMS[system].wheel_tags]
    if subprocess.call([*pip, *wanted]) != 0:
        sys.exit(f"pip gives the cause above. {folder} is not complete: delete it.")


def minor_version(typed: str) -> str:
    version = Version(typed)
    return f"{version.major}.{version.minor}"


def copy_model(folder: Path) -> str:
    """Copy the built-in model, and give the setting that points at the copy."""
    model = models.built_in()
    (folder / "model").mkdir()
    shutil.copyfile(model, folder / "model" / model.name)
    return f"COURSEKIT_LOCAL_MODEL=model/{model.name}\n"


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--system", nargs="+", choices=SYSTEMS, default=["windows", "mac", "linux"]
    )
    parser.add_argument(
        "--python", nargs="+", type=minor_version, default=["3.11", "3.12", "3.13"]
    )
    parser.add_argument("--model", action="store_true", help="add the built-in model")
    options = parser.parse_args()

    if options.folder.exists():
        parser.error(f"{options.folder} exists already. Name a new folder.")
    fault = models.file_fault(models.built_in())
    if options.model and fault:
        parser.error(fault)
    return options


def main() -> None:
    options = read_options()
    folder = options.folder
    folder.mkdir(parents=True)
    copy_course(folder)
    for system, python in product(options.system, options.python):
        download_wheels(folder, system, python)

    settings = "# With no internet, the tools use their samples.\nCOURSEKIT_OFFLINE=1\n"
    if options.model:
        settings += copy_model(folder)
    (folder / ".env").write_text(settings, "utf-8")
    print(f"Done. Learners copy {folder} to their own disk, and run start.py in it.")


if __name__ == "__main__":
    main()
