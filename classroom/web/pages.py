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

from classroom.recorder import CHECK_LINE, exercises_of
from classroom.web.lite import address
from classroom.web.runtime import private
from coursekit.folder.lessons import files_of, hand_out, lesson_files

HERE = Path(__file__).parent
ROOT = HERE.parents[1]
ON_GITHUB = "../../deployments/github-pages"  # the README's link to this site
CONFIGURATION = """
project = html_title = "Function calling"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = html_copy_source = False
html_static_path, html_css_files = ["_static"], ["course.css"]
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
    for folder in ("classroom", "docs"):
        shutil.copytree(ROOT / folder, source / folder, ignore=private)
    (source / "classroom/web/home.md").unlink()
    for name in ("LICENSE", "CHANGELOG.md", ".env.example"):
        shutil.copyfile(ROOT / name, source / name)
    readme = (ROOT / "README.md").read_text("utf-8")
    (source / "README.md").write_text(
        readme.replace(ON_GITHUB, address(lesson_files()[0])), "utf-8"
    )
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
        page += (
            f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n:glob:\n\n{pages}\n```\n"
        )
    return page


def listing(lesson: Path) -> str:
    """A lesson opens with its title, and then its question in bold."""
    opening = nbformat.read(lesson, 4).cells[0].source
    question = re.search(r"\*\*(.*?)\*\*", opening, re.DOTALL)
    return f"- [](notebooks/{lesson.name})<br>{' '.join(question[1].split()) if question else ''}"


def for_reading(lesson: Path) -> NotebookNode:
    notebook: NotebookNode = nbformat.read(lesson, 4)
    title, _, rest = notebook.cells[0].source.partition("\n")
    link = f'<a class="run" href="../{address(lesson)}">Run this lesson</a>'
    notebook.cells[0].source = f"{title}\n\n{link}\n{rest}"
    notebook.cells = list(readable_cells(lesson, notebook.cells))
    for name in reversed(files_of(lesson)[1:]):
        show_file(lesson.parent / name, notebook.cells)
    notebook.metadata.language_info.pygments_lexer = "python"
    return notebook


def readable_cells(lesson: Path, cells: list[NotebookNode]) -> Iterator[NotebookNode]:
    """A check and a widget need a running kernel, so something else stands in their place."""
    widgets = count(1)
    for cell in cells:
        yield cell
        if cell.cell_type != "code":
            continue
        if check := CHECK_LINE.search(cell.source):
            cell.outputs = []
            yield new_markdown_cell(folded_help(lesson, check[1]))
        elif any(map(is_widget, cell.outputs)):
            cell.outputs = [output for output in cell.outputs if not is_widget(output)]
            yield new_markdown_cell(picture(lesson, next(widgets)))
        elif "Not tried yet" in str(cell.outputs):
            cell.outputs = []


def show_file(file: Path, cells: list[NotebookNode]) -> None:
    """After the first cell that names it. It is folded, unless an exercise is done in it."""
    naming = [index for index, cell in enumerate(cells) if file.name in cell.source]
    checks = [check[0] for cell in cells if (check := CHECK_LINE.search(cell.source))]
    state = " open" if any(file.name in check for check in checks) else ""
    code = f"````{file.suffix[1:]}\n{file.read_text('utf-8')}````"
    box = f'<details class="file"{state}><summary>{file.name}</summary>\n\n{code}\n\n</details>'
    if naming:
        cells.insert(naming[0] + 1, new_markdown_cell(box))


def folded_help(lesson: Path, name: str) -> str:
    exercise = getattr(exercises_of(lesson), name)
    parts = {
        "Hint": f"<p>{escape(exercise.hint_text)}</p>",
        "Solution": f"````python\n{exercise.solution_code.strip()}\n````",
    }
    return "\n\n".join(
        f'<details class="help"><summary>{label}</summary>\n\n{body}\n\n</details>'
        for label, body in parts.items()
    )


def is_widget(output: NotebookNode) -> bool:
    return "(A widget." in str(output.get("data"))


def picture(lesson: Path, number: int) -> str:
    """`docs/widgets/04-1-finder.png` shows the first widget of lesson 04."""
    file = next(ROOT.glob(f"docs/widgets/{lesson.name[:2]}-{number}-*.png"), None)
    if file is None:
        return "*This cell shows a widget. Run the lesson to use it.*"
    alt = f"The {file.stem.split('-', 2)[2].replace('-', ' ')} widget, as JupyterLab shows it"
    return (
        f"![{alt}](../docs/widgets/{file.name})\n\n*{alt}. Run the lesson to use it.*"
    )
