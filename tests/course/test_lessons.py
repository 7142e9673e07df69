"""nbval compares each lesson's outputs. These tests cover what it cannot see."""

import re

import nbformat
import pytest

from coursekit.connection import replay
from coursekit.course.lessons import doc_samples
from coursekit.folder.lessons import NOTEBOOKS, lesson_files
from tests.course.contrary import HABITS, contrary
from tests.course.running import code_cells, run_lesson

every_lesson = pytest.mark.parametrize("lesson", lesson_files(), ids=lambda path: path.name[:2])


@every_lesson
def test_every_stored_cell_has_run_in_order_and_without_error(lesson):
    cells = code_cells(lesson)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert [out for cell in cells for out in cell.outputs if out.output_type == "error"] == []


@every_lesson
def test_links_lead_somewhere_and_figures_have_alt_text(lesson):
    prose = "\n".join(c.source for c in nbformat.read(lesson, 4).cells if c.cell_type == "markdown")
    links = re.findall(r"(!?)\[([^\]]*)\]\(([\w./-]+)\)", prose)
    assert [target for _, _, target in links if not (NOTEBOOKS / target).exists()] == []
    alt_texts = [text for is_figure, text, _ in links if is_figure]
    assert alt_texts and all(len(text.split()) > 10 for text in alt_texts)
    files = re.findall(r"`(coursekit/[\w./]+)`", prose)
    assert [file for file in files if not (NOTEBOOKS.parent / file).exists()] == []


def test_the_solved_lessons_and_the_docs_run_on_recordings_alone_and_use_them_all(monkeypatch):
    used, load = set(), replay.load
    monkeypatch.setattr(replay, "load", lambda file: used.add(file) or load(file))
    for lesson in lesson_files():
        run_lesson(lesson, solved=True)
    for samples in doc_samples().values():
        exec("\n".join(samples), {})
    assert used == set(replay.PACKAGED.glob("*.json"))


@every_lesson
@pytest.mark.parametrize("habit", HABITS)
def test_a_lesson_survives_a_contrary_model(lesson, habit, server, monkeypatch):
    server.replies = [contrary(habit)]
    monkeypatch.setenv("COURSEKIT_PROVIDER", "openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "contrary")
    run_lesson(lesson, solved=True)
    assert server.seen, "every lesson asks the learner's own model something"


@pytest.mark.parametrize("name", ["connect_to_a_server", "connect_to_azure"])
def test_lesson_00_writes_out_connections_that_work(name, server, monkeypatch):
    lesson = run_lesson(lesson_files()[0], solved=False)
    lesson["load_dotenv"] = lambda: None  # or it would read the developer's own .env
    for setting in ["OPENAI_BASE_URL", "AZURE_OPENAI_ENDPOINT"]:
        monkeypatch.setenv(setting, server.url)
    for setting in ["API_KEY", "MODEL", "DEPLOYMENT", "API_VERSION"]:
        monkeypatch.setenv(f"OPENAI_{setting}", "x")
        monkeypatch.setenv(f"AZURE_OPENAI_{setting}", "x")
    client, model = lesson[name]()
    response = client.chat.completions.create(model=model, messages=[])
    assert response.choices[0].message.content == "Hi"
