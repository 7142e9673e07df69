"""A teacher and three learners do a class in a real room, on plain HTTP."""

import csv
import os
import re
import shutil
from contextlib import ExitStack

import httpx2
import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from classroom.tests.browser_edition import Lab, check_of
from classroom.tests.conftest import ONLY_LOOPBACK
from classroom.tests.real_room import running_room
from classroom.tests.relayed import KEY, chat_reply
from coursekit.cli import main
from coursekit.folder.lessons import lesson_named
from coursekit.folder.progress import read_progress
from tests.loopback import serving

LESSON = lesson_named("00")
NEXT_LESSON = lesson_named("01")
MARKUP = "<img src=x onerror=alert(1)>"
LIVE_REPLY = "The school's model says hello."
USAGE = {"prompt_tokens": 1000, "completion_tokens": 4000, "total_tokens": 5000}
BUDGET = ["--budget", "1M", "--each", "6k"]  # one reply each
PASSED = """
from pathlib import Path
from coursekit.folder.progress import read_progress
print(*sorted(read_progress(Path()).passed))
"""


class Learner(Lab):
    """Someone in lesson 00, in a browser of their own."""

    def __init__(self, page):
        page.wait_for_url("**/run/lab/**")
        super().__init__(page)
        self.room_button = page.get_by_role("button", name="Room:")
        expect(self.room_button).to_have_text("Room: joined")
        self.run_cell("import exercise_1")

    def run_cell(self, text):
        """Run the cell that holds `text`, and give its output once it has ended."""
        self.cell(text)
        self.command("notebook:run-cell")
        return self.output(text)

    def fail(self, answer):
        """Check an `ask` that gives this answer to every question."""
        check = check_of(LESSON, 2)
        self.type_in(check, f"def ask(*_): return {answer!r}\n{check}")
        expect(self.run_cell(check)).to_contain_text("sent no request")

    def double_click(self, lesson):
        self.page.locator(".jp-DirListing-item", has_text=lesson.name).dblclick()

    def connect(self):
        return self.run_cell("from coursekit import connect")

    def ask(self):
        return self.run_cell("what is cloud computing?")


class Teacher:
    """Starts and stops the room, and has its board open."""

    def __init__(self, page, site, folder, provider):
        self.page = page
        self.site = site
        self.folder = folder
        self.env = {
            **os.environ,
            "COURSEKIT_PROVIDER": "openai",
            "OPENAI_BASE_URL": f"{provider.url}/v1",
            "OPENAI_MODEL": "school-model",
            "OPENAI_API_KEY": KEY,
        }
        self.running = ExitStack()

    def start_room(self, port=0):
        room = running_room(self.site, self.folder, *BUDGET, port=port, env=self.env)
        self.room = self.running.enter_context(room)

    def kill_room(self):
        self.running.close()

    def press(self, label):
        self.page.get_by_role("button", name=label, exact=True).click()

    def row(self, name):
        button = self.page.get_by_role("button", name=name, exact=True)
        return self.page.get_by_role("row").filter(has=button)

    def sees(self, name, *cells):
        expect(self.row(name).get_by_role("cell")).to_have_text(list(cells))


@pytest.fixture
def new_page(browser):
    """Each page that it gives has its own storage, and takes room.test for the room."""
    with browser.browser_type.launch(
        executable_path=shutil.which("chromium"),
        args=[f"--host-resolver-rules={ONLY_LOOPBACK}", "--no-proxy-server"],
    ) as chromium:

        def open_page():
            page = chromium.new_page()
            page.set_default_timeout(90_000)
            return page

        yield open_page


@pytest.fixture
def provider():
    def answer(handler):
        handler.server.asked.append(handler.headers["Authorization"])
        handler.reply(200, chat_reply(USAGE, content=LIVE_REPLY))

    with serving(answer) as server:
        server.asked = []
        yield server


@pytest.fixture
def teacher(new_page, builds, provider, tmp_path):
    teacher = Teacher(new_page(), builds / "today", tmp_path / "room", provider)
    with teacher.running:
        teacher.start_room()
        teacher.page.goto(teacher.room.board_link)
        yield teacher


def test_a_whole_class(teacher, new_page, provider, tmp_path):
    ana, namesake, prankster = three_join(teacher, new_page)
    the_board_leads_with_who_is_stuck(teacher, ana, namesake, prankster)
    names_are_hidden(teacher)
    a_budget_runs_out_and_is_raised(teacher, ana, provider)
    the_room_dies_and_work_goes_on(teacher, ana, namesake)
    the_first_widget_needs_no_room(prankster)
    the_room_comes_back(teacher, prankster)
    ana = work_outlasts_a_reload(teacher, ana, tmp_path)
    one_is_removed_and_the_door_is_closed(teacher, namesake)
    one_leaves(teacher, ana)
    the_report_agrees_with_the_board(teacher, tmp_path)


def join(page, teacher, name):
    page.goto(teacher.room.link.replace("127.0.0.1", "room.test"))
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")


def three_join(teacher, new_page):
    pages = [new_page(), new_page(), new_page()]
    join(pages[0], teacher, "Ana")
    teacher.sees("Ana", "", "", "")

    join(pages[1], teacher, "Ana")
    expect(pages[1].get_by_text("so you are Ana (2) here")).to_be_visible()
    pages[1].get_by_role("link", name="Go on as Ana (2)").click()

    join(pages[2], teacher, MARKUP)
    expect(teacher.page.locator("#count")).to_have_text("3 learners")

    learners = [Learner(page) for page in pages]
    for learner in learners:
        assert not learner.page.evaluate("isSecureContext")
        assert not learner.dialog.count()
        learner.page.wait_for_function("hasSpares")
    return learners


def the_board_leads_with_who_is_stuck(teacher, ana, namesake, prankster):
    expect(teacher.page.get_by_text("Nobody needs help now")).to_be_visible()
    ana.solve(LESSON, 1)
    namesake.fail("Four.")
    for guess in ("One.", "Two.", "Three."):
        prankster.fail(guess)
    prankster.type_in("exercise_1.hint()", "exercise_2.hint()")
    expect(prankster.run_cell("exercise_2.hint()")).to_contain_text("holds choices")

    teacher.sees("Ana", "✓", "", "")
    teacher.sees("Ana (2)", "", "✗1", "")
    teacher.sees(MARKUP, "", "✗3 h", "")
    need_help = teacher.page.locator("#need-help li")
    expect(need_help).to_have_text([re.compile(f"^{re.escape(MARKUP)} 00.2 3 tries")])
    expect(teacher.page.locator("#hardest")).to_have_text("00.2: 2 people")


def names_are_hidden(teacher):
    teacher.page.get_by_label("Hide names").check()
    expect(teacher.page.locator("#need-help")).to_contain_text("Learner 3 00.2")
    assert not re.search("Ana|onerror", teacher.page.content())
    teacher.page.get_by_label("Hide names").uncheck()


def a_budget_runs_out_and_is_raised(teacher, ana, provider):
    expect(ana.connect()).to_contain_text("Your teacher's room at room.test")
    expect(ana.ask()).to_contain_text(LIVE_REPLY)
    expect(teacher.row("Ana")).to_contain_text("5K / 6K")
    expect(ana.ask()).to_contain_text("Ask your teacher to raise it.")
    assert provider.asked == [f"Bearer {KEY}"]

    teacher.press("Ana")
    teacher.page.get_by_label("Tokens for this learner").fill("20k")
    teacher.page.keyboard.press("Enter")
    expect(teacher.row("Ana")).to_contain_text("5K / 20K")
    expect(ana.ask()).to_contain_text(LIVE_REPLY)


def the_room_dies_and_work_goes_on(teacher, ana, namesake):
    teacher.kill_room()
    expect(teacher.page.locator("#trouble")).to_contain_text("lost the room")
    ana.solve(LESSON, 2)
    namesake.solve(LESSON, 2)
    expect(ana.room_button).to_have_text("Room: away")

    expect(ana.ask()).to_contain_text("Room button and choose Go back to the record")
    ana.room_button.click()
    ana.choose("Go back to the recordings")
    ana.choose("Go on")
    ana.connect()
    expect(ana.ask()).to_contain_text("Cloud computing")

    # One learner closes the course with her check unsent, and the other stays.
    ana.page.evaluate("write(jupyterapp, 'my-lessons/notes.txt', 'an edit')")
    ana.wait_until_saved()
    ana.page.goto("about:blank")


def the_first_widget_needs_no_room(learner):
    expect(learner.run_cell("ProgressTable()")).to_contain_text("Refresh")

    expect(learner.room_button).to_have_text("Room: away")
    learner.room_button.click()
    expect(learner.dialog).to_contain_text("do not reload this page")
    learner.choose("Go on")


def the_room_comes_back(teacher, learner):
    teacher.start_room(port=teacher.room.port)
    teacher.sees("Ana (2)", "", "✓", "")
    teacher.sees("Ana", "✓", "", "")
    expect(teacher.page.locator("#trouble")).to_be_hidden()
    expect(teacher.page.locator("#hardest")).to_have_text("00.2: 1 person")
    expect(teacher.row("Ana")).to_contain_text("10K / 20K")

    expect(learner.room_button).to_have_text("Room: joined")
    expect(learner.run_cell("ProgressTable()")).to_contain_text("Refresh")
    learner.double_click(NEXT_LESSON)
    expect(learner.page.get_by_role("heading", name="01 ·")).to_be_visible()
    learner.page.close()


def work_outlasts_a_reload(teacher, ana, tmp_path):
    ana.page.goto(teacher.room.link.replace("127.0.0.1", "room.test"))
    ana.page.get_by_role("link", name="Go on as Ana").click()
    ana = Learner(ana.page)
    teacher.sees("Ana", "✓", "✓", "")
    assert ana.execute(PASSED).split() == ["00.1", "00.2"]
    assert ana.file("notes.txt").strip() == "an edit"
    expect(ana.connect()).to_contain_text("Recordings of the built-in model")

    work = ana.download(tmp_path)
    assert read_progress(work).passed == {"00.1", "00.2"}
    assert not holds(work, ana.page.evaluate("storedSeat().token"))
    return ana


def one_is_removed_and_the_door_is_closed(teacher, learner):
    teacher.press("Ana (2)")
    teacher.page.once("dialog", lambda question: question.accept())
    teacher.press("Remove from the room")
    expect(teacher.page.locator("#count")).to_have_text("2 learners")
    teacher.press("Close the door")
    expect(teacher.page.locator("#door")).to_contain_text("Door closed")

    learner.execute("exercise_3.hint()")
    expect(learner.dialog).to_contain_text("no longer in your teacher's room")
    learner.choose("Go on")
    learner.wait_until_saved()
    join(learner.page, teacher, "Ana again")
    expect(learner.page.get_by_role("alert")).to_contain_text("closed")


def one_leaves(teacher, ana):
    bearer = {"Authorization": f"Bearer {ana.page.evaluate('storedSeat().token')}"}
    ana.room_button.click()
    ana.choose("Leave the room")
    expect(ana.dialog).to_contain_text("You have left")
    expect(teacher.row("Ana")).to_contain_text("left")

    ana.execute("exercise_3.hint()")
    assert "room" not in ana.page.evaluate("Object.keys(localStorage).join()")
    assert httpx2.get(f"{teacher.room.base}/api/me", headers=bearer).status_code == 401


def the_report_agrees_with_the_board(teacher, tmp_path):
    teacher.kill_room()
    sheet = tmp_path / "class.csv"
    command = ["report", str(teacher.folder), "--csv", str(sheet)]
    assert "stuck on: 00.2 (1)" in CliRunner().invoke(main, command).stdout

    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))[1:]
    assert sorted(row[:4] for row in rows) == [
        [MARKUP, "0", "", "stuck (×3)"],
        ["Ana", "2", "passed", "passed"],
    ]
    for private in ("# mine", "cloud computing", KEY):  # code, a question and the key
        assert not holds(teacher.folder, private)


def holds(folder, text):
    files = [file for file in folder.rglob("*") if file.is_file()]
    return any(text.encode() in file.read_bytes() for file in files)
