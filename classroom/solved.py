"""Write solved copies of the lessons, with their outputs from the recordings.

python classroom/solved.py FOLDER
"""

import argparse
import os
import shutil
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from coursekit.course.lessons import CHECK_LINE, exercises_of
from coursekit.folder.lessons import NOTEBOOKS, lesson_files

ON_RECORDINGS = {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}


def write_solved(lesson: Path, folder: Path) -> None:
    notebook = nbformat.read(lesson, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code" and (check := CHECK_LINE.search(cell.source)):
            solution = getattr(exercises_of(lesson), check[1]).solution_code.strip()
            cell.source = f"{solution}\n\n\n{check[0]}"
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        NotebookClient(notebook).execute(env=os.environ | ON_RECORDINGS, cwd=scratch)
    nbformat.write(notebook, folder / lesson.name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    if folder.exists():
        parser.error(f"{folder} exists already. Name a new folder.")
    shutil.copytree(NOTEBOOKS / "figures", folder / "figures")
    for lesson in lesson_files():
        print(f"Solving {lesson.name}", flush=True)
        write_solved(lesson, folder)


if __name__ == "__main__":
    main()
