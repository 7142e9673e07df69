"""Write solved copies of the lessons, with their outputs from the recordings.

python classroom/solved.py FOLDER
"""

import argparse
import sys
from pathlib import Path

import nbformat

from classroom.recorder import execute, solved
from coursekit import CoursekitError, advice
from coursekit.course.exercises.lesson13 import SOLUTIONS
from coursekit.course.learners_file import FILE, starter_with
from coursekit.folder.lessons import hand_out, lesson_files


def write_solved(lesson: Path, folder: Path) -> None:
    nbformat.write(execute(solved(lesson, must_pass=False)), folder / lesson.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if folder.exists():
        parser.error(f"{folder} exists already. Name a new folder.")
    hand_out(folder)
    (folder / FILE).write_text(starter_with(SOLUTIONS), "utf-8")
    for lesson in lesson_files():
        print(f"Solving {lesson.name}", flush=True)
        write_solved(lesson, folder)
    print("Open them with:", advice.command(f'lab --dir "{folder}"'))


if __name__ == "__main__":
    try:
        main()
    except CoursekitError as error:
        sys.exit(str(error))
