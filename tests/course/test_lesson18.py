"""Lesson 18's own test file, and running it from a notebook."""

import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from coursekit import CoursekitError
from coursekit.calling import Call, Tool, run_call
from coursekit.course.run_pytest import run_tests
from coursekit.folder import originals
from coursekit.folder.lessons import PROJECT, hand_out
from coursekit.testing import tool_call
from tests.course.running import run_lesson

RECORDINGS = "my_assistant_recordings"


@pytest.fixture
def recorded(capsys):
    """The learner's folder, after the lesson's cell that records."""
    hand_out(Path.cwd())
    assert run_tests("test_reports.py", env={"RECORD": "1"}) == "OK"
    capsys.readouterr()


def edit(old, new):
    """Change reports.py, and keep its time, as a quick second save would."""
    file = Path("reports.py")
    before = file.stat()
    assert old in file.read_text("utf-8")
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def failed_tests(capsys):
    lines = capsys.readouterr().out.splitlines()
    return [line.split("::")[1].split()[0] for line in lines if line.endswith("FAILED")]


def test_a_changed_prompt_fails_only_its_own_test_and_asks_nobody(
    recorded, capsys, server, monkeypatch
):
    monkeypatch.setenv("COURSEKIT_PROVIDER", "openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "paid")

    edit("briefly", "politely")
    assert run_tests("test_reports.py") == "TESTS_FAILED"
    output = capsys.readouterr().out
    assert output.count("PASSED") == 2 and "Answer politely" in output
    assert not server.seen

    edit("politely", "briefly")
    assert run_tests("test_reports.py") == "OK"


@pytest.mark.parametrize(
    ("right", "broken", "test"),
    [
        ('get("error")', 'get("wrong")', "a_report_after_a_failed_call"),
        ('!= "stop"', '== "halt"', "an_answer_that_never_fits"),
    ],
)
def test_an_edit_of_the_same_size_is_seen(recorded, capsys, right, broken, test):
    assert len(right) == len(broken)
    edit(right, broken)
    run_tests("test_reports.py")
    assert failed_tests(capsys) == [f"test_code_refuses_{test}"]


def test_a_file_that_is_not_python_is_named(recorded, capsys):
    edit("def make_report", "def make report")
    assert run_tests("test_reports.py") != "OK"
    assert "SyntaxError" in capsys.readouterr().out


def test_the_cell_that_records_keeps_recordings_and_asks_nobody_again(
    recorded, server, monkeypatch
):
    cells = nbformat.read(originals.lesson_named("18"), 4).cells
    [source] = [cell.source for cell in cells if '"RECORD"' in cell.source]
    Path(RECORDINGS, "model.txt").write_text("their-own-model\n")
    before = {file: file.read_bytes() for file in Path(RECORDINGS).iterdir()}

    exec(source, {"run_tests": run_tests})  # with no model

    monkeypatch.setenv("COURSEKIT_PROVIDER", "openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "paid")
    edit("briefly", "politely")
    exec(source, {"run_tests": run_tests})

    assert {file: file.read_bytes() for file in Path(RECORDINGS).iterdir()} == before
    assert not server.seen


def test_each_test_has_a_whole_line_and_its_error_once(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")  # as in a kernel
    Path("test_mine.py").write_text(
        "def test_talks():\n    print('Hello')\n"
        "def test_fails():\n    raise ValueError('No.')\n"
    )
    assert run_tests("test_mine.py") == "TESTS_FAILED"
    assert capsys.readouterr().out.strip().splitlines() == [
        "Hello",
        "test_mine.py::test_talks PASSED",
        "test_mine.py::test_fails FAILED",
        "    test_mine.py, line 4",
        "    ValueError: No.",
    ]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import no_such_module", "No module named 'no_such_module'"),
        ("def test_it(typo): pass", "fixture 'typo' not found"),
        ("def test_it():\n    name = 'Bo'\n    assert name == 'Al'", "'Bo' == 'Al'"),
    ],
)
def test_a_failures_cause_is_shown(capsys, code, cause):
    Path("test_mine.py").write_text(code)
    assert run_tests("test_mine.py") != "OK"
    assert cause in capsys.readouterr().out


def test_a_missing_file_is_named():
    with pytest.raises(CoursekitError, match=r"no test_mine\.py"):
        run_tests("test_mine.py")


def test_settings_above_the_folder_are_not_used(monkeypatch):
    Path("pytest.ini").write_text("[pytest]\naddopts = --no-such-option\n")
    Path("conftest.py").write_text("raise SystemExit\n")
    Path("mine").mkdir()
    Path("mine/test_mine.py").write_text("def test_it():\n    pass\n")
    monkeypatch.chdir("mine")
    assert run_tests("test_mine.py") == "OK"
    assert list(Path().iterdir()) == [Path("test_mine.py")]


def test_the_terminals_command_works_inside_a_clone(recorded):
    mine = Path("clone/my-lessons")
    shutil.copytree(RECORDINGS, mine / RECORDINGS)
    for name in ("reports.py", "test_reports.py"):
        shutil.copy(name, mine)
    for name in ("pyproject.toml", "conftest.py"):
        shutil.copy(PROJECT / name, mine.parent)

    command = [sys.executable, "-m", "pytest", "test_reports.py"]
    done = subprocess.run(command, cwd=mine, capture_output=True, text=True)
    assert "3 passed" in done.stdout, done.stdout + done.stderr


def test_what_the_lesson_records_is_not_handed_out(recorded, monkeypatch):
    assert list(Path(RECORDINGS).iterdir())
    monkeypatch.setattr(originals, "NOTEBOOKS", Path.cwd())
    assert "test_reports.py" in originals.companions()
    assert [name for name in originals.companions() if RECORDINGS in name] == []


def test_the_courses_own_run_leaves_the_learners_tests_alone(pytestconfig):
    ignored = {PROJECT / name for name in pytestconfig.getoption("ignore")}
    assert set(originals.NOTEBOOKS.rglob("test_*.py")) <= ignored


@pytest.mark.parametrize(
    ("result", "has_worked"),
    [({"id": 1, "error": None}, True), ({"error": "No."}, False), ([], True)],
)
def test_an_apis_empty_error_field_is_no_failure(result, has_worked, pytestconfig):
    worked = runpy.run_path(pytestconfig.rootpath / "notebooks/reports.py")["worked"]
    assert worked(Call("call_1", "get_job", {}, result)) is has_worked


def test_a_traced_tool_keeps_its_name_and_its_need_for_approval():
    names = run_lesson(originals.lesson_named("18"), solved=False)
    names["exporter"].clear()
    done = []
    tool = Tool(lambda: done.append(True), {"name": "book"}, acts=True)
    tools = {"book": names["traced_tool"](tool)}

    run_call(tool_call("call_1", "book"), tools)
    assert done == []

    run_call(tool_call("call_2", "book"), tools, lambda call: True)
    tool.function()  # The original is not traced.
    assert done == [True, True]
    spans = names["exporter"].get_finished_spans()
    assert [span.name for span in spans] == ["execute_tool book"]
