"""Build the course's web site: pages to read, and lessons that run in the browser.

python classroom/website.py FOLDER [--lessons 00-04]
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from classroom.authoring.review import review
from classroom.recorder import importing_from
from classroom.web import edition
from coursekit.errors import CoursekitError
from coursekit.folder.originals import lesson_files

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


def copy_whole(source: str, target: str) -> None:
    """Copy a file so that a reader gets all of the old one, or all of the new."""
    # A room may be serving this folder, and a browser keeps what it fetched.
    partial = f"{target}.partial"
    shutil.copyfile(source, partial)
    Path(partial).replace(target)


def publish(built: Path, folder: Path) -> None:
    """Copy the new site over the old, and delete the files that only the old had."""
    ledger = folder / LEDGER
    old = set(ledger.read_text("utf-8").splitlines()) if ledger.exists() else set()
    new = files_in(built)

    shutil.copytree(built, folder, dirs_exist_ok=True, copy_function=copy_whole)
    for stale in (old - new) & files_in(folder):
        (folder / stale).unlink()
        for parent in Path(stale).parents[:-1]:
            if not any((folder / parent).iterdir()):
                (folder / parent).rmdir()
    ledger.write_text("\n".join(sorted(new)), "utf-8")


def build(lessons: list[Path], scratch: Path) -> Path:
    """Build a site of these lessons in a scratch folder, and give its own folder."""
    course = scratch / "course"
    edition.make(course, lessons)

    # The copy builds itself, so all that it imports sees only its own lessons.
    site = scratch / "site"
    command = [sys.executable, "-m", "classroom.web", str(site), str(scratch)]
    subprocess.run(command, cwd=course, env=importing_from(course), check=True)
    return site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--lessons",
        nargs="+",
        action="extend",
        help="only these, such as 00-04 or 0-6,10,13",
    )
    options = parser.parse_args()
    folder = options.folder
    if not is_free(folder):
        sys.exit(
            f"{folder} holds something other than this site. "
            "Name a new or empty folder."
        )
    if not (shutil.which("node") and shutil.which("npm")):
        sys.exit("The build needs Node.js and npm, to prepare Python for the browser.")

    try:
        typed = options.lessons
        lessons = edition.choose(" ".join(typed)) if typed else lesson_files()
        review(lessons)
    except CoursekitError as error:
        sys.exit(f"{error}\n\nNothing was built.")

    with tempfile.TemporaryDirectory() as scratch:
        try:
            built = build(lessons, Path(scratch))
        except subprocess.CalledProcessError:
            sys.exit(f"The build failed, for the reason above. {folder} is as it was.")
        publish(built, folder)
    print(
        f"Built. To try it: python -m http.server --bind 127.0.0.1 --directory {folder}"
    )


if __name__ == "__main__":
    main()
