"""What a lesson or a doc names in the package is there."""

import re
from pathlib import Path

import nbformat

from coursekit import Agent

ROOT = Path(__file__).parents[2]

# The changelog is left out, because it may name a file that has gone.
PAGES = [
    *sorted(ROOT.glob("notebooks/*.ipynb")),
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/**/*.md")),
    *sorted(ROOT.glob("classroom/*.md")),
]
PACKAGE_PATH = re.compile(r"(?:(?<![\w./-])|(?<=\.\./))coursekit/[\w./-]*\w")


def text_of(page):
    if page.suffix == ".ipynb":
        return "\n".join(cell.source for cell in nbformat.read(page, 4).cells)
    return page.read_text("utf-8")


def named(pattern):
    """List each match in any page, with the page's name."""
    return [
        (page.name, match)
        for page in PAGES
        for match in re.findall(pattern, text_of(page))
    ]


def test_every_path_in_the_package_exists():
    paths = named(PACKAGE_PATH)
    assert paths
    assert [(page, path) for page, path in paths if not (ROOT / path).exists()] == []


def test_every_private_method_of_the_agent_exists():
    methods = named(r"\bAgent\.(_\w+)")
    assert methods
    assert [(page, name) for page, name in methods if not hasattr(Agent, name)] == []
