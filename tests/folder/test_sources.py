"""Each file of the package that a lesson names is a link to a copy beside it."""

import re

import nbformat
import pytest

from coursekit.folder import sources
from coursekit.folder.lessons import PROJECT, hand_out, lesson_files, lesson_named
from coursekit.folder.update import update
from tests.folder.old_copies import RELEASES, Copy, handed_out_by

LINK = re.compile(r"\[`([^`]+)`\]\((finished-code/[^)]+)\)")
AGENT = "finished-code/coursekit/calling/agent.py"


def prose_of(lesson):
    cells = nbformat.read(lesson, 4).cells
    return "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")


def test_each_named_file_is_a_link_to_its_text(tmp_path):
    hand_out(tmp_path)
    prose = "\n".join(prose_of(tmp_path / lesson.name) for lesson in lesson_files())
    assert "`coursekit/" not in LINK.sub("", prose)

    links = LINK.findall(prose)
    assert ("coursekit/calling/agent.py", AGENT) in links
    for name, address in links:
        note, _, text = (tmp_path / address).read_text("utf-8").partition("\n")
        assert sources.NOTE in note and text == (PROJECT / name).read_text("utf-8")


def test_a_copy_follows_the_package_unless_the_learner_wrote_in_it(
    tmp_path, monkeypatch
):
    hand_out(tmp_path)
    annotated = tmp_path / "finished-code/coursekit/calling/dispatch.py"
    annotated.write_text("# my notes")

    monkeypatch.setattr(sources, "NOTE", "A later version.")
    assert hand_out(tmp_path) == []
    assert (tmp_path / AGENT).read_text("utf-8").startswith("# A later version.")
    assert annotated.read_text() == "# my notes"


@pytest.mark.parametrize("release", RELEASES)
def test_an_update_adds_the_links_and_takes_them_for_nobodys_work(release, tmp_path):
    lesson = lesson_named("06")
    folder = handed_out_by(release, tmp_path / "old")
    with Copy(folder / lesson.name) as copy:
        copy.answer(1)

    said = []
    assert update([lesson], folder, said.append)
    assert "cell" not in "".join(said)
    assert AGENT in prose_of(folder / lesson.name) and (folder / AGENT).is_file()
