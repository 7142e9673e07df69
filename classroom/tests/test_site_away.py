"""The browser edition while its room, or its site, does not answer."""

import re
import signal
import threading

import pytest
from playwright.sync_api import expect

from classroom.tests.browser_edition import NOTEBOOK, Lab
from classroom.tests.real_room import running_room
from coursekit.folder import sources
from coursekit.folder.lessons import lesson_named

LESSON = lesson_named("00")
LATER_LESSON = lesson_named("08")  # It has a widget, a figure and a late package.
IN_AN_UNOPENED_FOLDER = "my-lessons/finished-code/coursekit/local/template.jinja"
WAITS = "It starts by itself when that is back"


@pytest.fixture
def page(profile):
    with profile.new_page() as page:
        yield page


def join(page, room):
    page.goto(room.link.replace("127.0.0.1", "room.test"))
    page.get_by_label("Your name").fill("Ana")
    page.keyboard.press("Enter")
    page.wait_for_url("**/run/lab/**")
    return Lab(page)


def empty_the_cache(page):
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")


def restart(lab):
    lab.page.evaluate(f"{NOTEBOOK}.sessionContext.restartKernel()")


def double_click(page, lesson):
    page.locator(".jp-DirListing-item", has_text=lesson.name).dblclick()


def test_the_course_goes_on_while_the_room_is_away(page, builds, tmp_path):
    with running_room(builds / "today", tmp_path) as room:
        lab = join(page, room)
        page.wait_for_function("hasSpares")

        room.process.send_signal(signal.SIGSTOP)  # The teacher's laptop sleeps.
        restart(lab)
        assert lab.execute("print(6 * 7)") == "42\n"
        lab.command("docmanager:open", path=IN_AN_UNOPENED_FOLDER)
        expect(page.locator(".jp-FileEditor")).to_contain_text(sources.NOTE)
        lab.command("application:close")

    lab.run(LESSON)
    expect(lab.output("ProgressTable()")).to_contain_text("Refresh")

    lab.run(LATER_LESSON)
    expect(lab.output("Chat(")).to_contain_text("Nairobi")
    assert "/later-" in lab.execute("import mpmath; print(mpmath.__file__)")
    assert "'output_type': 'error'" not in str(lab.code_cells())
    figure = lab.cell("figures/", "markdown").get_by_role("img").first
    expect(figure).to_have_attribute("src", re.compile("^data:image/svg"))
    assert not lab.dialog.count()


def test_python_that_is_not_in_the_cache_waits_for_the_room(page, builds, tmp_path):
    with running_room(builds / "today", tmp_path) as room:
        lab = join(page, room)

    empty_the_cache(page)
    restart(lab)
    expect(lab.dialog).to_contain_text(WAITS)
    lab.choose("Go on")
    lab.type_in("import connect", "print(6 * 7)  # typed meanwhile")
    page.keyboard.press("Control+Enter")

    with running_room(builds / "today", tmp_path, port=room.port):
        expect(lab.output("typed meanwhile")).to_contain_text("42")


def test_python_outlasts_the_loss_of_each_of_its_large_files(lab, site):
    for name in (".wasm", "python_stdlib", "/course-"):
        empty_the_cache(lab.page)
        lost = (name, "handed-out.json")
        site.answers = lambda path, lost=lost: not any(each in path for each in lost)
        restart(lab)
        expect(lab.dialog).to_contain_text(WAITS)

        site.answers = lambda path: True
        expect(lab.dialog).to_have_count(0)
        assert lab.execute("print(6 * 7)") == "42\n"


def test_a_site_that_is_silent_is_named_too(lab, site):
    back = threading.Event()
    site.answers = lambda path: back.wait(90)
    empty_the_cache(lab.page)
    restart(lab)
    expect(lab.dialog).to_contain_text(WAITS)

    back.set()
    expect(lab.dialog).to_have_count(0)
    assert lab.execute("print(6 * 7)") == "42\n"


def test_python_that_fails_while_the_site_answers_asks_for_a_reload(lab, site):
    site.answers = lambda path: "/load-" not in path
    empty_the_cache(lab.page)
    restart(lab)
    expect(lab.dialog).to_contain_text("Reload the page. Your work is saved.")

    site.answers = lambda path: True
    lab.reload()
    assert lab.execute("print(6 * 7)") == "42\n"


def test_outside_a_room_there_are_no_spares_and_a_lesson_must_wait(lab, site):
    lab.page.wait_for_timeout(lab.page.evaluate("FIRST_CELLS_WAIT") + 1000)
    assert [path for path in site.asked if "spares" in path] == []

    site.answers = lambda path: False
    lab.run(LESSON)
    expect(lab.output("ProgressTable()")).to_contain_text("javascript error")
    double_click(lab.page, LATER_LESSON)
    expect(lab.dialog).to_contain_text("Open it again when that is back")
    lab.dialog.get_by_role("button", name="Close", exact=True).click()
    expect(lab.page.get_by_role("tab", name=LATER_LESSON.name)).to_have_count(0)

    site.answers = lambda path: True
    lab.cell("ProgressTable()")
    lab.command("notebook:run-cell")
    expect(lab.output("ProgressTable()")).to_contain_text("Refresh")
    double_click(lab.page, LATER_LESSON)
    expect(lab.page.get_by_role("heading", name="08 ·")).to_be_visible()
