"""The browser edition on a phone: 390 pixels wide, with taps and no shortcuts."""

import pytest
from playwright.sync_api import expect

from classroom.tests.browser_edition import NOTEBOOK, answer_to, check_of, visit
from coursekit.folder import sources
from coursekit.folder.lessons import lesson_files, lesson_named
from coursekit.folder.progress import read_progress

WIDTH = 390
LESSON_WIDTH = f"{NOTEBOOK}.node.getBoundingClientRect().width"


@pytest.fixture(scope="module")
def phone(browser, site):
    with browser.new_context(
        viewport={"width": WIDTH, "height": 750}, has_touch=True, is_mobile=True
    ) as context:
        context.set_default_timeout(60_000)
        yield visit(context.new_page(), site, lesson_named("00"))


def tap(phone, label):
    phone.page.locator(".course-bar").get_by_text(label, exact=True).tap()


def wait_for_lesson(phone, lesson):
    """Wait until it is the only one open, and has the whole width."""
    phone.page.wait_for_function(f"{NOTEBOOK}?.context?.path.endsWith({lesson.name!r})")
    phone.wait_for_kernel()
    phone.page.wait_for_function(f"{LESSON_WIDTH} > {WIDTH - 5}")
    expect(phone.page.locator(".jp-NotebookPanel")).to_have_count(1)
    expect(phone.page.locator("#filebrowser")).to_be_hidden()


def test_lessons_00_to_04_need_no_menu(phone, tmp_path):
    for lesson in lesson_files()[:5]:
        wait_for_lesson(phone, lesson)
        check = check_of(lesson, 1)
        phone.cell(check).locator(".cm-content").tap()
        tap(phone, "Run to here")
        expect(phone.output(check)).not_to_be_empty()

        phone.type_in(check, answer_to(lesson, 1))
        tap(phone, "Run")
        expect(phone.output(check)).to_contain_text("Correct")
        phone.cell("Next:", "markdown").get_by_role("link").last.tap()

    wait_for_lesson(phone, lesson_named("05"))
    folder = phone.download(tmp_path)
    assert set(read_progress(folder).passed) == {f"0{n}.1" for n in range(5)}
    for lesson in lesson_files()[:5]:
        assert "# mine" in (folder / lesson.name).read_text("utf-8")

    tap(phone, "Update lessons")
    expect(phone.dialog).to_contain_text("There is nothing to update")
    phone.dialog.get_by_role("button", name="Go on").tap()


def test_one_tap_in_the_file_list_opens_a_lesson(phone):
    lesson = lesson_named("06")
    tap(phone, "Files")
    phone.page.locator(".jp-DirListing-item", has_text=lesson.name).tap()
    wait_for_lesson(phone, lesson)

    name = "coursekit/calling/agent.py"
    phone.cell(name, "markdown").get_by_role("link", name=name).tap()
    expect(phone.page.locator(".jp-FileEditor")).to_contain_text(sources.NOTE)
    phone.page.wait_for_function(f"{LESSON_WIDTH} > {WIDTH - 5}")
    phone.command("application:close")


def test_each_menu_fits_the_screen_and_answers_a_still_tap(phone):
    page = phone.page
    menu = page.locator(".lm-Menu")
    for name in ("File", "Edit", "View", "Run", "Kernel"):
        page.get_by_role("menuitem", name=name, exact=True).tap()
        box = menu.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= WIDTH, name
        page.get_by_role("menuitem", name=name, exact=True).tap()
        expect(menu).to_have_count(0)

    page.get_by_role("menuitem", name="File", exact=True).tap()
    menu.get_by_text("New", exact=True).tap()
    menu.get_by_text("Text File", exact=True).tap()
    page.wait_for_function(f"{NOTEBOOK}.context.path.endsWith('untitled.txt')")
