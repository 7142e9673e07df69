"""nbval compares each lesson's outputs. These tests cover what it cannot see."""

import random
import re
from pathlib import Path

import nbformat
import pytest

from classroom.recorder import doc_samples, solve
from coursekit.connection import replay
from coursekit.folder.lessons import NOTEBOOKS, hand_out, lesson_files
from tests.course.contrary import HABITS, contrary
from tests.course.running import code_cells, run, run_lesson

every_lesson = pytest.mark.parametrize(
    "lesson", lesson_files(), ids=lambda path: path.name[:2]
)


def answer_with(habit, server, monkeypatch):
    """Make a contrary model the learner's own."""
    server.replies = [contrary(habit)]
    monkeypatch.setenv("COURSEKIT_PROVIDER", "openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "contrary")


def sources(lesson, *, solved):
    return [solve(c.source, lesson) if solved else c.source for c in code_cells(lesson)]


@pytest.fixture
def run_cell():
    """Runs cells in any order, as one kernel would."""
    hand_out(Path.cwd())
    namespace = {"__name__": "__main__", "display": repr}
    return lambda source: run(source, namespace)


@every_lesson
def test_every_stored_cell_has_run_in_order_and_without_error(lesson):
    cells = code_cells(lesson)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    outputs = [output for cell in cells for output in cell.outputs]
    assert [output for output in outputs if output.output_type == "error"] == []


@every_lesson
def test_no_cell_has_more_than_25_lines(lesson):
    cells = sources(lesson, solved=False)
    assert [cell for cell in cells if len(cell.splitlines()) > 25] == []


@every_lesson
def test_links_lead_somewhere_and_figures_have_alt_text(lesson):
    prose = "\n".join(
        c.source for c in nbformat.read(lesson, 4).cells if c.cell_type == "markdown"
    )
    links = re.findall(r"(!?)\[([^\]]*)\]\(([\w./-]+)\)", prose)
    assert [target for _, _, target in links if not (NOTEBOOKS / target).exists()] == []
    alt_texts = [text for is_figure, text, _ in links if is_figure]
    assert alt_texts and all(len(text.split()) > 10 for text in alt_texts)


def test_the_solved_lessons_and_the_docs_run_on_recordings_alone_and_use_them_all(
    monkeypatch,
):
    used, load = set(), replay.load
    monkeypatch.setattr(replay, "load", lambda file: used.add(file) or load(file))
    for lesson in lesson_files():
        run_lesson(lesson, solved=True)
    for samples in doc_samples().values():
        exec("\n".join(samples), {})
    learners_own = set(Path.cwd().glob("my_assistant_recordings/*.json"))  # lesson 18's
    assert used == set(replay.PACKAGED.glob("*.json")) | learners_own


@every_lesson
@pytest.mark.parametrize("habit", HABITS)
def test_a_lesson_survives_a_contrary_model(lesson, habit, server, monkeypatch):
    answer_with(habit, server, monkeypatch)
    try:
        run_lesson(lesson, solved=True)
    except AssertionError as trouble:
        # Every cell has run, and a widget is right to say this.
        assert (habit, str(trouble)) == ("null content", "The model's reply was empty.")
    assert server.seen, "every lesson asks the learner's own model something"


@every_lesson
@pytest.mark.parametrize("solved", [False, True], ids=["untouched", "solved"])
def test_every_cell_runs_twice_and_a_learner_can_go_back(lesson, solved, run_cell):
    cells = sources(lesson, solved=solved)
    twice = [cell for cell in cells for _ in range(2)]
    # Going up, each cell meets what the cells below it left behind.
    jumps = random.Random(0).sample(twice, len(twice))
    for cell in [*twice, *reversed(cells), *jumps, *cells]:
        run_cell(cell)


@every_lesson
def test_going_back_does_not_change_who_answers(lesson, run_cell, server, monkeypatch):
    """A cell that promises a recording must not start to spend the learner's money."""
    answer_with("no call", server, monkeypatch)

    def asks_own_model(cell):
        before = len(server.seen)
        run_cell(cell)
        return len(server.seen) > before

    cells = sources(lesson, solved=True)
    going_down = set(filter(asks_own_model, cells))
    asks_once = {cell for cell in cells if '"RECORD"' in cell}  # lesson 18's
    assert set(filter(asks_own_model, reversed(cells))) == going_down - asks_once


@every_lesson
def test_a_lesson_says_how_to_go_on_after_a_break(lesson):
    opening = nbformat.read(lesson, 4).cells[0].source
    assert "**Back after a break?** Click the cell where you stopped" in opening


@pytest.mark.parametrize("widget", ["InstallButton()", "KeyForm()", "ProgressTable()"])
def test_lesson_00s_widgets_run_alone_after_a_restart(widget, run_cell):
    [cell] = [
        cell for cell in sources(lesson_files()[0], solved=False) if widget in cell
    ]
    run_cell(cell)


@pytest.mark.parametrize("lesson", lesson_files()[2:4], ids=["02", "03"])
def test_a_lesson_says_why_a_forced_call_was_refused(
    lesson, server, monkeypatch, capsys
):
    answer_with("no forced call", server, monkeypatch)
    run_lesson(lesson, solved=False)
    assert "Some servers cannot force a call" in capsys.readouterr().out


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
