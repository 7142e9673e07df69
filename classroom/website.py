"""Build the course's web site: pages to read, and lessons that run in the browser.

python classroom/website.py FOLDER
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from classroom.web import contents, lite, pages

# What the last build wrote, and so all that the next one may delete.
LEDGER = ".site-files"


def is_free(folder: Path) -> bool:
    """Say whether the folder is new, has only the likes of `.git`, or is our site."""
    if not folder.is_dir():
        return not folder.exists()
    return (folder / "_static/course.css").exists() or not any(folder.glob("[!.]*"))


def files_in(folder: Path) -> set[str]:
    files = [file for file in folder.rglob("*") if file.is_file()]
    return {file.relative_to(folder).as_posix() for file in files}


def publish(built: Path, folder: Path) -> None:
    """Copy the new site over the old, and delete the files that only the old had."""
    ledger = folder / LEDGER
    old = set(ledger.read_text("utf-8").splitlines()) if ledger.exists() else set()
    new = files_in(built)

    shutil.copytree(built, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for stale in (old - new) & files_in(folder):
        (folder / stale).unlink()
    ledger.write_text("\n".join(sorted(new)), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if not is_free(folder):
        sys.exit(
            f"{folder} holds something other than this site. "
            "Name a new or empty folder."
        )
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("The build needs Node.js and npm, to prepare Python for the browser.")

    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        built = scratch / "site"
        try:
            pages.build(built, scratch)
            lite.build(built, scratch)
            contents.build(built)
        except subprocess.CalledProcessError:
            sys.exit(f"The build failed, for the reason above. {folder} is as it was.")
        publish(built, folder)
    print(
        f"Built. To try it: python -m http.server --bind 127.0.0.1 --directory {folder}"
    )


if __name__ == "__main__":
    main()
