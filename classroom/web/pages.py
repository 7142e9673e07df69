"""The lessons and the manual to read: static pages with search, built by Sphinx."""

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

from classroom.recorder import CHECK_LINE, exercises_of, read_notebook
from classroom.web.lite import address
from classroom.web.runtime import private
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import lesson_files, number_of, parts_of

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ON_GITHUB = "../../deployments/github-pages"  # the README's link to this site
CONFIGURATION = """
project = html_title = "Function calling"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path = ["_static"]
html_css_files = ["course.css"]
nb_execution_mode = "off"
myst_heading_anchors = 3
suppress_warnings = ["toc.not_included"]  # pages that a lesson reads as data
"""
CONTENTS = {
    "Lessons": "notebooks/[0-9]*",
    "Manual": "On your computer <README>\ndocs/*\nCHANGELOG",
    "Teaching": "classroom/*",
}


def build(site: Path, scratch: Path) -> None:
    source = scratch / "source"
    gather(source)
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning"]
    subprocess.run(
        [*sphinx, "--doctree-dir", scratch / "trees", source, site], check=True
    )


def gather(source: Path) -> None:
    """Put all that Sphinx reads in the folder `source`."""
    for folder in ("classroom", "docs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=private)
    (source / "classroom/web/home.md").unlink()
    for name in ("LICENSE", "CHANGELOG.md", ".env.example"):
        shutil.copyfile(ROOT / name, source / name)

    readme = (ROOT / "README.md").read_text("utf-8")
    readme = readme.replace(ON_GITHUB, address(lesson_files()[0]))
    (source / "README.md").write_text(readme, "utf-8")

    hand_out(source / "notebooks")
    for lesson in lesson_files():
        nbformat.write(for_reading(lesson), source / "notebooks" / lesson.name)

    (source / "index.md").write_text(home_page(), "utf-8")
    (source / "conf.py").write_text(CONFIGURATION)
    (source / "_static").mkdir()
    shutil.copy(HERE / "course.css", source / "_static")


def home_page() -> str:
    lessons = "\n".join(map(listing, lesson_files()))
    page = (HERE / "home.md").read_text("utf-8")
    page = page.format(start=address(lesson_files()[0]), lessons=lessons)
    for caption, pages in CONTENTS.items():
        options = f":caption: {caption}\n:hidden:\n:glob:"
        page += f"\n```{{toctree}}\n{options}\n\n{pages}\n```\n"
    return page


def listing(lesson: Path) -> str:
    """Give a lesson's line on the home page: its link, and the question in bold."""
    opening = read_notebook(lesson).cells[0].source
    bold = re.search(r"\*\*(.*?)\*\*", opening, re.DOTALL)
    question = " ".join(bold[1].split()) if bold else ""
    return f"- [](notebooks/{lesson.name})<br>{question}"


def for_reading(lesson: Path) -> NotebookNode:
    """Give the lesson as its page shows it."""
    notebook = read_notebook(lesson)
    notebook.metadata.language_info.pygments_lexer = "python"

    title, _, rest = notebook.cells[0].source.partition("\n")
    link = f'<a class="run" href="../{address(lesson)}">Run this lesson</a>'
    notebook.cells[0].source = f"{title}\n\n{link}\n{rest}"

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

    code = f"````{file.suffix[1:]}\n{file.read_text('utf-8')}````"
    cells.insert(naming[0] + 1, new_markdown_cell(fold(file.name, code, attributes)))


def fold(label: str, body: str, attributes: str) -> str:
    return f"<details {attributes}><summary>{label}</summary>\n\n{body}\n\n</details>"


def folded_help(lesson: Path, name: str) -> str:
    exercise = getattr(exercises_of(lesson), name)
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
