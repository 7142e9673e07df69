"""Lesson 13 with no model, in JupyterLab's editor, notebook and terminal."""

import json
import re
import time

import pytest
from playwright.sync_api import expect

from classroom.tests.real_lab import choose, jupyterlab, tab
from coursekit.course.exercises.lesson13 import SOLUTIONS
from coursekit.course.learners_file import FILE, starter_with
from coursekit.folder.lessons import lesson_named
from coursekit.folder.progress import read_progress

LESSON = lesson_named("13")
OWN_WORDS = starter_with(SOLUTIONS).replace(
    "Book a seat in a class.", "Reserve one place."
)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "my lessons"


@pytest.fixture
def page(browser, folder, tmp_path):
    settings = {"HOME": str(tmp_path), "SHELL": "/bin/bash", "COURSEKIT_PROVIDER": ""}
    with jupyterlab(folder, tmp_path, **settings) as lab:
        page = browser.new_page(viewport={"width": 1400, "height": 1000})
        page.set_default_timeout(90_000)
        page.goto(f"{lab['url']}lab/tree/{LESSON.name}?token={lab['token']}")
        expect(page.get_by_text("| Idle")).to_be_visible()
        yield page
        page.close()


class Terminal:
    """A terminal is drawn as a picture, so its text is read from its web socket."""

    def __init__(self, page):
        self.page, self.unread = page, ""
        page.on("websocket", self.listen)
        choose(page, "File", "New", "Terminal")
        self.read_until("my lessons$ ")
        page.locator(".jp-Terminal").click()

    def listen(self, socket):
        if "/terminals/" in socket.url:
            socket.on("framereceived", lambda frame: self.hear(*json.loads(frame)[:2]))

    def hear(self, kind, text):
        self.unread += text if kind == "stdout" else ""

    def read_until(self, words):
        deadline = time.monotonic() + 90
        while words not in self.unread:
            assert time.monotonic() < deadline, self.unread
            self.page.wait_for_timeout(100)
        text, _, self.unread = self.unread.partition(words)
        assert "no recording" not in text and "Traceback" not in text
        return text

    def type(self, line, until="\n> "):
        self.page.keyboard.type(f"{line}\n")
        return self.read_until(until)


def output(page, source):
    return page.locator(".jp-CodeCell", has_text=source).last.locator(".jp-OutputArea")


def run_cell(page, source):
    tab(page, LESSON.name).click()
    page.locator(".jp-CodeCell", has_text=source).last.locator(".cm-content").click()
    page.keyboard.press("Control+Enter")
    return output(page, source)


def edit(page, text):
    page.locator(".jp-DirListing-item", has_text=FILE).dblclick()
    page.locator(".jp-FileEditor .cm-content").click()
    page.keyboard.press("Control+a")
    page.keyboard.insert_text(text)
    expect(tab(page, FILE)).to_have_class(re.compile("jp-mod-dirty"))


def save(page):
    tab(page, FILE).click()
    page.locator(".jp-FileEditor .cm-content").press("Control+s")
    expect(tab(page, FILE)).not_to_have_class(re.compile("jp-mod-dirty"))


def test_edit_the_file_pass_the_checks_and_talk_to_it_in_the_terminal(
    page, folder, tmp_path
):
    choose(page, "Run", "Run All Cells")
    expect(output(page, 'model, "Book')).to_contain_text("I cannot answer yet")
    edit(page, OWN_WORDS.replace("def ask(", "def ask(("))
    save(page)
    expect(run_cell(page, "exercise_1.check")).to_contain_text("is not valid Python")
    edit(page, OWN_WORDS)
    expect(run_cell(page, "exercise_2.check")).to_contain_text("save the file")
    save(page)
    tab(page, LESSON.name).click()
    choose(page, "Run", "Run All Cells")
    expect(output(page, 'model, "Book')).to_contain_text("(Scripted model)")
    expect(page.locator(".jp-OutputArea", has_text="no recording")).to_have_count(0)
    page.screenshot(path=tmp_path / "notebook.png")
    assert read_progress(folder).passed == {"13.1", "13.2", "13.3"}

    prose = "".join(
        "".join(cell["source"]) for cell in json.loads(LESSON.read_bytes())["cells"]
    )
    steps = "".join(re.findall(r"^\d\. .*", prose, re.MULTILINE))
    start, book, yes, find, leave = re.findall("`(.*?)`", steps)
    terminal = Terminal(page)
    terminal.type(start)
    assert "A scripted model answers" in terminal.type(book, until="[y/N]")
    assert '"booked": "PY101"' in terminal.type(yes)
    terminal.type(book, until="[y/N]")
    page.keyboard.press("Control+c")
    assert "The student said no" in terminal.read_until("\n> ")
    assert '"Monday", "seats": 2' in terminal.type(find)
    terminal.type(leave, until="my lessons$ ")  # the shell's prompt
    terminal.type("echo status=$?", until="status=0")
    page.screenshot(path=tmp_path / "terminal.png")
    assert (folder / FILE).read_text("utf-8") == OWN_WORDS
