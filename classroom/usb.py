"""Build a folder from which the course installs and runs with no internet.

python classroom/usb.py FOLDER [--system windows ...] [--python 3.12 ...] [--model]
"""

import argparse
import shutil
import subprocess
import sys
from itertools import product
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from coursekit.local import models

ROOT = Path(__file__).resolve().parents[1]
# A list of what goes, so that your .env and your own lessons cannot.
COURSE = ["start.py", "requirements.txt", "pyproject.toml", "README.md", "LICENSE"]
COURSE += ["CHANGELOG.md", ".env.example", "coursekit", "notebooks", "docs"]
LEFT_OUT = ["__pycache__", ".*", "outbox", "progress.jsonl", "my_assistant*.py"]
TO_BUILD_THE_PACKAGE = ["hatchling", "editables"]
PATCH_RELEASES = range(50)  # more than any Python 3 has had


def linux(machine: str) -> tuple[str, str, str, list[str]]:
    tags = [f"manylinux_2_{glibc}_{machine}" for glibc in range(35, 16, -1)]
    return "linux", "Linux", machine, [*tags, f"manylinux2014_{machine}"]


SYSTEMS = {
    "windows": ("win32", "Windows", "AMD64", ["win_amd64"]),
    "arm-windows": ("win32", "Windows", "ARM64", ["win_arm64"]),
    "mac": ("darwin", "Darwin", "arm64", ["macosx_14_0_arm64"]),
    "intel-mac": ("darwin", "Darwin", "x86_64", ["macosx_14_0_x86_64"]),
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
    """pip judges a pin's marker by this computer, even when it downloads for another."""
    platform, platform_system, machine, _ = SYSTEMS[system]
    target = {
        "sys_platform": platform,
        "platform_system": platform_system,
        "platform_machine": machine,
        "os_name": "nt" if platform == "win32" else "posix",
        "python_version": release.rpartition(".")[0],
        "python_full_version": release,
    }
    lines = (ROOT / "requirements.txt").read_text("utf-8").splitlines()
    pins = [Requirement(line) for line in lines if line[:1].isalnum()]
    return [
        f"{p.name}{p.specifier}"
        for p in pins
        if not p.marker or p.marker.evaluate(target)
    ]


def pins_by_release(system: str, python: str) -> dict[str, list[str]]:
    """Each pin, under the first release that needs it: 3.11.5 may need one that 3.11.0 refuses."""
    found: dict[str, list[str]] = {}
    for release in (f"{python}.{patch}" for patch in PATCH_RELEASES):
        if new := set(pins_for(system, release)).difference(*found.values()):
            found[release] = sorted(new)
    return found


def download_wheels(folder: Path, system: str, python: str) -> None:
    print(f"Downloading the packages for {system}, Python {python}", flush=True)
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--only-binary=:all:"]
    pip += [
        "--dest",
        str(folder / "wheels"),
        *(f"--platform={tag}" for tag in SYSTEMS[system][3]),
    ]
    jobs = [(python, TO_BUILD_THE_PACKAGE)]
    jobs += [
        (r, ["--no-deps", *pins]) for r, pins in pins_by_release(system, python).items()
    ]
    for release, wanted in jobs:
        if subprocess.call([*pip, "--python-version", release, *wanted]):
            sys.exit(f"pip gives the cause above. {folder} is not complete: delete it.")


def minor_version(typed: str) -> str:
    return "{0.major}.{0.minor}".format(Version(typed))


def copy_model(folder: Path) -> str:
    """Returns the setting that points at the copy."""
    (folder / "model").mkdir()
    shutil.copyfile(
        models.folder() / models.BUILT_IN_FILE, folder / "model" / models.BUILT_IN_FILE
    )
    return f"COURSEKIT_LOCAL_MODEL=model/{models.BUILT_IN_FILE}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--system", nargs="+", choices=SYSTEMS, default=["windows", "mac", "linux"]
    )
    parser.add_argument(
        "--python", nargs="+", type=minor_version, default=["3.11", "3.12", "3.13"]
    )
    parser.add_argument(
        "--model", action="store_true", help="add the built-in model (1.9 GB)"
    )
    options = parser.parse_args()
    if options.folder.exists():
        parser.error(f"{options.folder} exists already. Name a new folder.")
    built_in = models.folder() / models.BUILT_IN_FILE
    if options.model and (fault := models.file_fault(built_in)):
        parser.error(fault)
    options.folder.mkdir(parents=True)
    copy_course(options.folder)
    for system, python in product(options.system, options.python):
        download_wheels(options.folder, system, python)
    settings = "# With no internet, the tools use their samples.\nCOURSEKIT_OFFLINE=1\n"
    settings += copy_model(options.folder) if options.model else ""
    (options.folder / ".env").write_text(settings, "utf-8")
    print(
        f"Done. Learners copy {options.folder} to their own disk, and run: python start.py"
    )


if __name__ == "__main__":
    main()
