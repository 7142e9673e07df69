"""The lessons and the manual to read: static pages with search, built by Sphinx."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from html import escape
from itertools import count
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from classroom.authoring.exercises import CHECK_LINE, exercises_by_name
from classroom.recorder import read_notebook
from classroom.usb import copy_course
from classroom.web import pictures
from classroom.web.lite import address
from classroom.web.runtime import private
from coursekit.folder import sources
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import lesson_files, number_of, parts_of

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
# In a repository, the README cannot know the site's address.
WAY_TO_THE_SITE = re.compile(r"\*\*\[(Open the course in your browser)\].*?Or, ", re.S)
COURSE_ZIP = "function-calling.zip"
# A link in a lesson to a program, and a page of the manual that a lesson names.
PROGRAM_LINK = re.compile(r"\]\(([\w/-]+\.(?:py|jinja))\)")
MANUAL_PAGE = re.compile(r"(?<!\[)`(docs/[\w-]+\.md)`")
NAMED_LESSONS = re.compile(r"\b([0-9]{2})(?:\s+to\s+([0-9]{2}))?\b")
# Sphinx's place in a notebook counts the cells that we add, so it would mislead.
PLACE_IN_NOTEBOOK = re.compile(r"(?<=\.ipynb):[0-9]+")
CONFIGURATION = """
project = html_title = "Function calling"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path = ["_static"]
html_css_files = ["course.css"]
nb_execution_mode = "off"
myst_heading_anchors = 3
suppress_warnings = [
    "toc.not_included",  # a Markdown file beside a lesson
    "myst.header",  # a heading that skips a level
    "misc.highlighting_failure",  # code that is shown without colours
]
exclude_patterns = ["notebooks/handbook"]  # made up, for lesson 14 to search
"""
CONTENTS = {
    "Lessons": "notebooks/[0-9]*",
    "Manual": "On your computer <README>\ndocs/*\nCHANGELOG",
    "Teaching": "classroom/*",
}


def build(site: Path, scratch: Path) -> None:
    source = scratch / "source"
    gather(source)
    # A warning stops nothing: Sphinx warns of much that is fine in a teacher's Jupyter.
    # In CI and on Windows it would write colour codes even into our pipe.
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--no-color"]
    command = [*sphinx, "--doctree-dir", str(scratch / "trees"), str(source), str(site)]
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True)
    print(with_own_names(done.stderr, source), end="", file=sys.stderr)
    done.check_returncode()

    course = scratch / Path(COURSE_ZIP).stem
    course.mkdir()
    copy_course(course)
    shutil.make_archive(str(site / course.name), "zip", scratch, course.name)


def with_own_names(warnings: str, source: Path) -> str:
    """Give Sphinx's warnings, with each file named as its author knows it."""
    warnings = warnings.replace(f"{source.resolve()}{os.sep}", "")
    return PLACE_IN_NOTEBOOK.sub("", warnings)


def gather(source: Path) -> None:
    """Put all that Sphinx reads in the folder `source`."""
    for folder in ("classroom", "docs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=private)
    (source / "classroom/web/home.md").unlink()
    for name in ("LICENSE", "CHANGELOG.md", ".env.example"):
        shutil.copyfile(ROOT / name, source / name)

    readme = (ROOT / "README.md").read_text("utf-8")
    start = (
        f'**<a href="{address(lesson_files()[0])}">\\1</a>**, with nothing to install.'
    )
    readme = WAY_TO_THE_SITE.sub(f"{start} {where_to_get_it()} Then, ", readme)
    (source / "README.md").write_text(readme, "utf-8")

    hand_out(source / "notebooks")
    for lesson in lesson_files():
        notebook = for_reading(lesson)
        link_to_pages(notebook, source / "notebooks")
        nbformat.write(notebook, source / "notebooks" / lesson.name)

    (source / "index.md").write_text(home_page(), "utf-8")
    (source / "conf.py").write_text(CONFIGURATION)
    (source / "_static").mkdir()
    shutil.copy(HERE / "course.css", source / "_static")


def where_to_get_it() -> str:
    """Offer the course's zip, and its repository if GitHub Actions is building."""
    offer = (
        f'For a computer, <a href="{COURSE_ZIP}">download the course</a> and unpack it'
    )
    if "GITHUB_REPOSITORY" not in os.environ:
        return f"{offer}."
    server = os.environ["GITHUB_SERVER_URL"]
    return f"{offer}, or clone <{server}/{os.environ['GITHUB_REPOSITORY']}>."


def link_to_pages(notebook: NotebookNode, folder: Path) -> None:
    """Make each file that a lesson names a link to a page that shows it."""
    for cell in notebook.cells:
        if cell.cell_type != "markdown":
            continue
        text = sources.with_links(cell.source)
        for name in PROGRAM_LINK.findall(text):
            (folder / f"{name}.md").write_text(program_page(folder, name), "utf-8")
        text = PROGRAM_LINK.sub(r"](\1.md)", text)
        cell.source = MANUAL_PAGE.sub(r"[`\1`](../\1)", text)


def program_page(folder: Path, name: str) -> str:
    file = folder / name
    parts = [
        "---\norphan: true\nnosearch: true\n---",
        f"# `{name.removeprefix(sources.FOLDER)}`",
        f"{{download}}`Download it <{file.name}>`",
        code_block(file),
    ]
    return "\n\n".join(parts)


def code_block(file: Path) -> str:
    return f"````{file.suffix[1:]}\n{file.read_text('utf-8').rstrip()}\n````"


def home_page() -> str:
    lessons = "\n".join(map(listing, lesson_files()))
    paragraphs = (HERE / "home.md").read_text("utf-8").split("\n\n")
    page = "\n\n".join(filter(names_no_absent_lesson, paragraphs))
    start = address(lesson_files()[0])
    page = page.format(start=start, lessons=lessons, get=where_to_get_it())
    for caption, pages in CONTENTS.items():
        options = f":caption: {caption}\n:hidden:\n:glob:"
        page += f"\n```{{toctree}}\n{options}\n\n{pages}\n```\n"
    return page


def names_no_absent_lesson(paragraph: str) -> bool:
    """Tell whether each lesson that a paragraph names, as 10 or 00 to 06, is here."""
    if "lesson" not in paragraph.lower():
        return True

    named: set[int] = set()
    for first, last in NAMED_LESSONS.findall(paragraph):
        named.update(range(int(first), int(last or first) + 1))
    return named <= {int(number_of(lesson)) for lesson in lesson_files()}


def listing(lesson: Path) -> str:
    """Give a lesson's line on the home page: its link, and the question in bold."""
    opening = read_notebook(lesson).cells[0].source
    bold = re.search(r"\*\*(.*?)\*\*", opening, re.DOTALL)
    question = " ".join(bold[1].split()) if bold else ""
    return f"- [](<notebooks/{lesson.name}>)<br>{question}"


def for_reading(lesson: Path) -> NotebookNode:
    """Give the lesson as its page shows it."""
    notebook = read_notebook(lesson)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "python"}

    title, _, rest = notebook.cells[0].source.partition("\n")
    link = f'<a class="run" href="../{address(lesson)}">Run this lesson</a>'
    notebook.cells[0].source = f"{title}\n\n{link}\n{rest}"

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = pictures.embed(cell, lesson.parent)

    notebook.cells = list(readable_cells(lesson, notebook.cells))
    for name in reversed(parts_of(lesson)[1:]):
        if (lesson.parent / name).is_file():
            show_file(lesson.parent / name, notebook.cells)
    return notebook


def readable_cells(lesson: Path, cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """Give the cells, with a stand-in for each check and widget: they need a kernel."""
    widgets = count(1)
    for cell in cells:
        yield cell
        if cell.cell_type != "code":
            continue

        check = CHECK_LINE.search(cell.source)
        if check:
            cell.outputs = []
            yield new_markdown_cell(folded_help(lesson, check[1]))
        elif any(map(is_widget, cell.outputs)):
            cell.outputs = [output for output in cell.outputs if not is_widget(output)]
            yield new_markdown_cell(picture(lesson, next(widgets)))
        elif "Not tried yet" in str(cell.outputs):
            cell.outputs = []


def show_file(file: Path, cells: list[NotebookNode]) -> None:
    """Put a file after the first cell that names it."""
    naming = [index for index, cell in enumerate(cells) if file.name in cell.source]
    if not naming:
        return

    # It is folded, unless an exercise is done in it.
    checks = [CHECK_LINE.search(cell.source) for cell in cells]
    is_checked = any(file.name in check[0] for check in checks if check)
    attributes = 'class="file" open' if is_checked else 'class="file"'

    folded = fold(file.name, code_block(file), attributes)
    cells.insert(naming[0] + 1, new_markdown_cell(folded))


def fold(label: str, body: str, attributes: str) -> str:
    return f"<details {attributes}><summary>{label}</summary>\n\n{body}\n\n</details>"


def folded_help(lesson: Path, name: str) -> str:
    exercise = exercises_by_name(lesson)[name]
    hint = f"<p>{escape(exercise.hint_text)}</p>"
    solution = f"````python\n{exercise.solution_code.strip()}\n````"
    folds = [
        fold("Hint", hint, 'class="help"'),
        fold("Solution", solution, 'class="help"'),
    ]
    return "\n\n".join(folds)


def is_widget(output: NotebookNode) -> bool:
    return "(A widget." in str(output.get("data"))


def picture(lesson: Path, number: int) -> str:
    """`docs/widgets/04-1-finder.png` shows the first widget of lesson 04."""
    file = next(ROOT.glob(f"docs/widgets/{number_of(lesson)}-{number}-*.png"), None)
    if file is None:
        return "*This cell shows a widget. Run the lesson to use it.*"

    name = file.stem.split("-", 2)[2].replace("-", " ")
    caption = f"The {name} widget, as JupyterLab shows it"
    image = f"![{caption}](../docs/widgets/{file.name})"
    return f"{image}\n\n*{caption}. Run the lesson to use it.*"
