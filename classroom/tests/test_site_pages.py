"""The site's pages to read."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from classroom.recorder import CHECK_LINE
from classroom.tests.browser_edition import SPHINX_WARNING, code_cells
from classroom.web import lite
from coursekit.folder.lessons import PROJECT, lesson_files, lesson_named

NAMES_A_FILE = re.compile(r"(coursekit|docs)/.*\.\w+$")
CUT_OFF = """[...document.querySelectorAll(".cell *")]
    .filter(part => part.clientWidth > 1 && part.scrollWidth > part.clientWidth + 1)
    .filter(part => !part.closest("svg")).map(part => part.innerText.slice(0, 60))"""


@pytest.fixture
def page(profile):
    with profile.new_page() as page:
        yield page


def test_sphinx_warns_of_no_page_of_the_course(builds):
    assert SPHINX_WARNING.findall((builds / "build.log").read_text()) == []


@pytest.mark.parametrize("width", [375, 1280])
def test_each_lesson_reads_whole_with_nothing_from_elsewhere(page, site, width):
    page.set_viewport_size({"width": width, "height": 700})
    asked = []
    page.on("request", lambda request: asked.append(request.url))
    for lesson in lesson_files():
        page.goto(f"{site.home}notebooks/{lesson.stem}.html")
        page.locator("details").evaluate_all("all => all.forEach(it => it.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, lesson
        assert page.evaluate(CUT_OFF) == [], lesson
        assert page.evaluate("[...document.images].every(image => image.naturalWidth)")

        outputs = str(page.locator(".cell_output").all_inner_texts())
        assert "(A widget." not in outputs and "not tried yet" not in outputs.lower()
        checks = [cell for cell in code_cells(lesson) if CHECK_LINE.search(cell.source)]
        assert page.locator("details.help pre").count() == len(checks) > 0
        assert target(page, "Run this lesson") == site.home + lite.address(lesson)

        unlinked = page.locator("article p > code, article li > code").all_inner_texts()
        assert not [name for name in unlinked if NAMES_A_FILE.match(name)], lesson

    page.goto(f"{site.home}search.html?q=orphan")
    expect(page.locator("#search-results")).to_contain_text("Conversations")
    assert [url for url in asked if not url.startswith((site.home, "data:"))] == []


def target(page, name):
    return page.get_by_role("link", name=name).first.evaluate("link => link.href")


@pytest.mark.parametrize(
    ("number", "name", "file"),
    [
        ("06", "coursekit/calling/agent.py", "coursekit/calling/agent.py"),
        ("09", "coursekit/local/template.jinja", "coursekit/local/template.jinja"),
        ("12", "my_server.py", "notebooks/my_server.py"),
        ("16", "web_app.py", "notebooks/web_app.py"),
    ],
)
def test_a_lesson_links_to_a_page_with_each_file(page, site, number, name, file):
    page.goto(f"{site.home}notebooks/{lesson_named(number).stem}.html")
    page.goto(target(page, name))
    original = (PROJECT / file).read_text("utf-8")
    assert original.strip() in page.locator("article pre").text_content()

    with page.expect_download() as download:
        page.get_by_role("link", name="Download it").click()
    assert original in download.value.path().read_text("utf-8")


def test_the_capstones_file_is_shown_in_its_lesson(page, site):
    page.goto(f"{site.home}notebooks/{lesson_named('13').stem}.html")
    expect(page.locator("details.file[open] pre")).to_be_visible()
    expect(page.locator("details.file[open] pre")).to_contain_text("def run_tool(")


def test_the_site_says_where_to_start_and_gives_the_course(page, site):
    page.goto(f"{site.home}README.html")
    start = site.home + lite.address(lesson_named("00"))
    assert target(page, "Open the course in your browser") == start
    archive = target(page, "download the course")

    page.goto(site.home)
    assert target(page, "download the course") == archive
    with page.expect_download() as download:
        page.get_by_role("link", name="download the course").click()
    names = zipfile.ZipFile(download.value.path()).namelist()
    assert "function-calling/start.py" in names
    assert [name for name in names if "/." in name] == ["function-calling/.env.example"]


def test_the_search_finds_no_page_of_the_made_up_handbook(page, site):
    page.goto(f"{site.home}search.html?q=Larkfield")
    expect(page.locator("#search-results")).to_contain_text("Search finished")
    assert not page.locator("#search-results a[href*='handbook/']").count()
