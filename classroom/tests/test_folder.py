"""The learner's folder in a real JupyterLab: notices, advice, and an open tab."""

import json
import sys

import pytest
from playwright.sync_api import expect

from classroom.tests.real_lab import choose, jupyterlab, tab
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import fresh, lesson_files

LESSON = lesson_files()[3].name


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A learner whose profile resets PATH, and who has worked on an older lesson 03."""
    home = tmp_path_factory.mktemp("a learner")
    (home / ".profile").write_text("export PATH=/usr/bin:/bin\n")
    hand_out(folder := home / "my lessons")
    notebook = json.loads(fresh(LESSON))
    ledger = json.loads((folder / LEDGER).read_bytes())
    notebook["cells"][0]["source"] = "My own notes"
    (folder / LESSON).write_text(json.dumps(notebook))
    (folder / LEDGER).write_text(json.dumps(ledger | {LESSON: "an older one"}))
    return home


@pytest.fixture(scope="module")
def page(home, browser):
    # start.py sets COURSEKIT_COMMAND, which would not work in JupyterLab's terminal.
    settings = {"HOME": str(home), "COURSEKIT_COMMAND": "python start.py"}
    with jupyterlab(home / "my lessons", home, **settings), browser.new_page() as page:
        page.goto(next(home.glob("jpserver-*-open.html")).as_uri())
        yield page


def type_in_terminal(page, home, command):
    """Give what the command printed, through a file: the terminal is a picture."""
    (done := home / "done").unlink(missing_ok=True)
    page.locator(".lm-TabBar-tab", has_text="Terminal").or_(
        page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text="my lessons")
    ).first.click()
    page.locator(".jp-Terminal").click()
    page.keyboard.type(f"({command}) > ~/out 2>&1; mv ~/out ~/done\n")
    for _ in range(300):
        if not done.exists():
            page.wait_for_timeout(200)
    return done.read_text()


def test_a_learner_is_told_of_an_update_and_takes_it_from_the_terminal(page, home):
    expect(page.locator(".jp-FileEditor")).to_contain_text(f"There is a newer {LESSON}")
    advice = (home / "my lessons/UPDATES.txt").read_text().split("`")[1]
    choose(page, "File", "New", "Terminal")
    expect(page.locator(".jp-Terminal .xterm")).to_be_visible()
    page.wait_for_timeout(2000)  # it drops what is typed before it connects
    where = type_in_terminal(
        page, home, "pwd; python -c 'import sys; print(sys.prefix)'"
    )
    assert where.splitlines() == [str(home / "my lessons"), sys.prefix]

    page.locator(".jp-DirListing-item", has_text=LESSON).dblclick()
    expect(page.get_by_text("| Idle")).to_be_visible()
    expect(page.get_by_text("Jupyter news")).to_have_count(0)
    assert "Close its tab" in type_in_terminal(page, home, advice)
    tab(page, LESSON).locator(".lm-TabBar-tabCloseIcon").click()
    page.locator(".jp-Dialog").get_by_role("button", name="Save").click()
    assert "is fresh" in type_in_terminal(page, home, advice)
    assert (home / "my lessons" / LESSON).read_bytes() == fresh(LESSON)
    assert "My own notes" in next(home.glob("my lessons/*.old-1.ipynb")).read_text(
        "utf-8"
    )
