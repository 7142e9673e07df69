"""Follow adapting.md in a copy of the project, with the page's commands and code."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from base64 import b64encode
from types import SimpleNamespace
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell
from playwright.sync_api import expect

from classroom.recorder import importing_from
from classroom.tests.browser_edition import SPHINX_WARNING, published, visit
from classroom.tests.small_room import SmallRoom, tell
from coursekit.folder.lessons import PROJECT, lesson_named

PAGE = (PROJECT / "classroom/adapting.md").read_text("utf-8")
QUESTION, FILE, IMPORT, STUB = re.findall(r"```python\n(.*?)\n```", PAGE, re.DOTALL)
RECORD, RECORD_AGAIN, BUILD = re.findall(r"```sh\n(.*?)\n```", PAGE, re.DOTALL)
FIRST = lesson_named("00")
CHOSEN = {"00", "01", "02", "03", "04"}
PICTURE = PROJECT / "docs/lesson.png"
# What people write in Jupyter, which Sphinx reads more strictly.
PROSE = """#### A heading that skips a level

```json
{"not": quite ...}
```

![ours](attachment:pasted.png) ![ours](our%20shelf.png) ![ours](<our shelf.png>)

<center><img alt="ours" src="our shelf.png" width="200"></center>

Read [the rules](#mistyped).
"""


def copy_of_the_project(folder):
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".*", "my-lessons"))
    shutil.copy(PROJECT / ".env.example", folder)
    return folder


def type_in(folder, command):
    """Run a command of the page with this Python, as start.py would make a .venv."""
    command = command.replace("python start.py", "python -m coursekit")
    env = importing_from(folder)
    del env["NO_PROXY"], env["no_proxy"]  # The build fetches packages.
    env["CI"] = "true"  # As in the Pages workflow, where tools turn their colours on.
    arguments = [sys.executable, *shlex.split(command)[1:]]
    return subprocess.run(
        arguments, cwd=folder, env=env, capture_output=True, text=True
    )


def test_a_changed_question_is_refused_until_it_is_recorded(tmp_path):
    course = copy_of_the_project(tmp_path / "course")
    lesson = course / "notebooks" / FIRST.name
    notebook = nbformat.read(lesson, 4)
    start = re.search(r"the cell that starts with `(.*?)`", PAGE)[1]
    [cell] = [cell for cell in notebook.cells if cell.source.startswith(start)]
    cell.source = QUESTION
    nbformat.write(notebook, lesson)

    refused = type_in(course, BUILD)
    assert refused.returncode and not (tmp_path / "site").exists()
    assert f"{FIRST.name}, cell {notebook.cells.index(cell) + 1}," in refused.stderr
    assert "no recording" in refused.stderr
    assert RECORD.removeprefix("python start.py") in refused.stderr

    # No model is installed for the tests.
    unrecorded = type_in(course, RECORD)
    assert unrecorded.returncode and "model install" in unrecorded.stderr
    assert "Traceback" not in unrecorded.stderr
    assert nbformat.read(lesson, 4) == notebook


def test_a_link_to_a_missing_file_is_refused(tmp_path):
    course = copy_of_the_project(tmp_path / "course")
    lesson = course / "notebooks" / FIRST.name
    notebook = nbformat.read(lesson, 4)
    notebook.cells.append(new_markdown_cell('[Rules](rules.md) <img src="shelf.png">'))
    nbformat.write(notebook, lesson)

    refused = type_in(course, BUILD)
    assert refused.returncode and not (tmp_path / "site").exists()
    for file in ["rules.md", "shelf.png"]:
        assert f"notebooks/{FIRST.stem} links to {file}," in refused.stderr


@pytest.fixture(scope="module")
def adapted(tmp_path_factory):
    """The course with the page's exercise, and the site of some of its lessons."""
    course = copy_of_the_project(tmp_path_factory.mktemp("adapted") / "course")
    name = re.search(r"Save this beside the lessons, as `(.*?)`", PAGE)[1]
    (course / name).write_text(FILE, "utf-8")
    lesson = course / "notebooks" / FIRST.name
    notebook = nbformat.read(lesson, 4)
    shutil.copy(PICTURE, course / "notebooks/our shelf.png")
    pasted = {"pasted.png": {"image/png": b64encode(PICTURE.read_bytes()).decode()}}
    notebook.cells.insert(1, new_markdown_cell(PROSE, attachments=pasted))
    notebook.cells += [new_code_cell(IMPORT), new_code_cell(STUB)]
    nbformat.write(notebook, lesson)

    for command in (RECORD_AGAIN, BUILD):
        done = type_in(course, command)
        assert done.returncode == 0, done.stderr
    assert f"Running {FIRST.name}" not in done.stdout  # Its new stamp fits.
    return SimpleNamespace(course=course, site=course.with_name("site"), build=done)


def test_the_build_warns_of_a_mistyped_heading_and_nothing_else(adapted):
    [warning] = SPHINX_WARNING.findall(adapted.build.stderr)
    assert warning.startswith(f"notebooks/{FIRST.name}: WARNING")
    assert "mistyped" in warning


def test_a_picture_shows_however_it_was_put_in(adapted, profile):
    with published(adapted.site) as site, profile.new_page() as page:
        page.goto(f"{site.home}notebooks/{FIRST.stem}.html")
        shown = "all => all.map(picture => picture.naturalWidth > 0)"
        assert page.get_by_alt_text("ours").evaluate_all(shown) == [True] * 4


def test_the_site_has_only_those_lessons(adapted):
    site = adapted.site
    listings = {"site": [file.as_posix() for file in site.rglob("*")]}
    listings["zip"] = zipfile.ZipFile(site / "function-calling.zip").namelist()
    [package] = site.glob("run/pyodide-*/course-*.zip")
    listings["package"] = zipfile.ZipFile(package).namelist()

    for place, names in listings.items():
        listing = "\n".join(names)
        assert set(re.findall(r"/(\d\d)-[\w-]+\.\w+", listing)) == CHOSEN, place
        assert "/our_exercises.py" in listing, place
        assert not re.search(r"/(assistant\.py|handbook|web_app)", listing), place

    lessons = json.loads((site / "course.json").read_bytes())["lessons"]
    assert {lesson["number"] for lesson in lessons} == CHOSEN
    assert lessons[0]["title"] == "Start here"
    assert lessons[0]["exercises"] == ["00.1", "00.2", "00.3", "00.4"]


def test_no_page_has_a_dead_link(adapted):
    for page in [*adapted.site.glob("*.html"), *adapted.site.glob("*/*.html")]:
        html = BeautifulSoup(page.read_bytes(), "html.parser")
        for tag in html.select("a[href], img[src]"):
            link = urlsplit(tag.get("href") or tag["src"])
            if link.path and not link.scheme:
                assert (page.parent / unquote(link.path)).exists(), (page, link)
    assert "Short of time" not in (adapted.site / "index.html").read_text("utf-8")


def test_the_board_has_a_column_for_the_exercise(adapted):
    (adapted.site.parent / "room").mkdir()
    room = SmallRoom(adapted.site.parent)
    assert room.state()["columns"][0]["exercises"][-1] == "00.4"
    tell(room.join("Ana"), "00.4 passed")
    assert room.cells()["Ana"]["00.4"]["passed"]


def test_a_learner_passes_the_exercise_and_the_teacher_sees_it(
    adapted, profile, tmp_path
):
    with published(adapted.site) as site, profile.new_page() as page:
        page.goto(f"{site.home}notebooks/{FIRST.stem}.html")
        solution = page.locator("details.help pre").last.text_content()

        lab = visit(page, site, FIRST)
        lab.run(FIRST)
        check = STUB.splitlines()[-1]
        expect(lab.output(check)).to_contain_text("Not tried yet")
        lab.type_in(check, f"{solution}\n{check}")
        page.keyboard.press("Control+Enter")
        expect(lab.output(check)).to_contain_text("Correct")

        table = lab.output("ProgressTable()")
        table.get_by_role("button", name="Refresh").click()
        expect(table.locator("td:nth-child(5)")).to_have_text(["passed", *"––––"])
        folder = lab.download(tmp_path)

    csv = tmp_path / "class.csv"
    report = f"python start.py report '{folder}' --csv '{csv}'"
    assert "00.4" in type_in(adapted.course, report).stdout
    assert '"exercise 00.4"' in csv.read_text("utf-8")
