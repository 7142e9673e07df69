import shutil

import nbformat
import pytest
from click.testing import CliRunner

from coursekit.cli import main
from coursekit.folder import originals
from coursekit.folder.lessons import hand_out
from tests.course.conftest import in_a_folder_of_its_own  # noqa: F401 (a fixture)

FIRST, SECOND, THIRD = (file.name for file in originals.lesson_files()[:3])


@pytest.fixture
def course(tmp_path, monkeypatch):
    """A course that a test may update. Lesson 00 lists assistant.py as its own."""
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
    copy = shutil.copytree(originals.NOTEBOOKS, tmp_path / "course")
    monkeypatch.setattr(originals, "NOTEBOOKS", copy)
    (copy / "assistant.py").write_text("starter")
    notebook = nbformat.read(copy / FIRST, 4)
    notebook.metadata.coursekit = {"files": ["assistant.py"]}
    nbformat.write(notebook, copy / FIRST)
    return copy


@pytest.fixture
def mine(tmp_path, course):
    assert hand_out(tmp_path / "mine") == []
    return tmp_path / "mine"


def change(file, source=None, **metadata):
    """Save a notebook as Jupyter does after a run, perhaps with an edit."""
    notebook = nbformat.read(file, 4)
    notebook.metadata.language_info.version = "3.99"
    notebook.cells[0].source = source or notebook.cells[0].source
    notebook.cells[0].metadata.update(metadata)
    code = next(cell for cell in notebook.cells if cell.cell_type == "code")
    code.outputs = [nbformat.v4.new_output("stream", text="a reply")]
    code.execution_count = 7
    notebook.cells.append(nbformat.v4.new_code_cell())
    nbformat.write(notebook, file)


def text(file):
    return file.read_text("utf-8")


def cli(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
