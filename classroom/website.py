"""Build the lessons and the docs into a static site with search.

python classroom/website.py FOLDER
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat

from coursekit.folder.lessons import lesson_files

ROOT = Path(__file__).resolve().parents[1]
PICTURES = ROOT / "docs" / "widgets"
CONFIGURATION = """
project = html_title = "Function calling"
extensions = ["myst_nb"]
html_theme = "furo"
html_show_copyright = False
html_static_path, html_css_files = ["_static"], ["course.css"]
nb_execution_mode = "off"
myst_heading_anchors = 3
"""
STYLE = """
.cell_output .output.text_html { overflow-x: auto; font-size: 0.9em; }
.cell_output td, .cell_output th { padding: 0.2em 0.6em; vertical-align: top; }
"""
CONTENTS = {"Lessons": "notebooks/*", "Manual": "docs/*\nCHANGELOG", "Teaching": "classroom/*"}


def with_pictures(lesson: Path) -> nbformat.NotebookNode:
    """A widget needs a running kernel, so a picture of it stands in its place."""
    notebook = nbformat.read(lesson, 4)
    cells, pictures = [], iter(sorted(PICTURES.glob(f"{lesson.name[:2]}-*.png")))
    for cell in notebook.cells:
        cells.append(cell)
        outputs = cell.get("outputs", [])
        others = [out for out in outputs if "(A widget." not in str(out.get("data"))]
        if others != outputs:
            cell.outputs, name = others, next(pictures).name
            alt = f"The {name[5:-4].replace('-', ' ')} widget, as JupyterLab shows it"
            picture = f"![{alt}](../docs/widgets/{name})\n\n*{alt}. This is only a picture.*"
            cells.append(nbformat.v4.new_markdown_cell(picture))
    notebook.cells = cells
    notebook.metadata.language_info.pygments_lexer = "python"
    return notebook


def gather(source: Path) -> None:
    for folder in ("docs", "notebooks/figures"):
        shutil.copytree(ROOT / folder, source / folder)
    shutil.copytree(ROOT / "classroom", source / "classroom", ignore=shutil.ignore_patterns(".*"))
    for name in ("LICENSE", "CHANGELOG.md", ".env.example"):
        shutil.copyfile(ROOT / name, source / name)
    for lesson in lesson_files():
        nbformat.write(with_pictures(lesson), source / "notebooks" / lesson.name)
    index = (ROOT / "README.md").read_text("utf-8")
    for caption, pages in CONTENTS.items():
        index += f"\n```{{toctree}}\n:caption: {caption}\n:hidden:\n:glob:\n\n{pages}\n```\n"
    (source / "index.md").write_text(index, "utf-8")
    (source / "conf.py").write_text(CONFIGURATION)
    (source / "_static").mkdir()
    (source / "_static" / "course.css").write_text(STYLE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    site = parser.parse_args().folder
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch, "source")
        gather(source)
        sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning"]
        sys.exit(subprocess.call([*sphinx, "--doctree-dir", f"{scratch}/trees", source, site]))


if __name__ == "__main__":
    main()
