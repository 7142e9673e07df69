"""The manual's code runs, its links lead somewhere, and what it names exists."""

import ast
import inspect
import re
from importlib import import_module
from pathlib import Path

import pytest

from classroom.recorder import doc_samples

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("classroom/*.md")]


def text_of(page):
    return (ROOT / page).read_text("utf-8")


@pytest.mark.parametrize("page", doc_samples(), ids=lambda page: page.name)
def test_the_samples_run_as_written_with_no_model_and_no_key(page, monkeypatch, capsys):
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    exec("\n".join(doc_samples()[page]), {})
    printed = capsys.readouterr().out
    if page.name == "cheat-sheet.md":
        assert (
            len(re.findall("444,?631", printed)) == 5
        )  # once in each of its five forms
    if page.name == "README.md":
        assert "Describe cloud computing" in printed
        assert "/modules/describe-cloud-compute/" in printed


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {
        re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
        for heading in headings
    }


@pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}"
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_gives_real_names_and_parameters():
    sections = re.findall(
        r"^## `([\w.]+)`\n(.*?)(?=^## )", text_of("docs/reference.md"), re.S | re.M
    )
    assert len(sections) > 5
    for module, section in sections:
        for name, listed in re.findall(r"^\| `(\w+)(\(.*?\))?`", section, re.MULTILINE):
            thing = getattr(import_module(module), name)
            parameters = re.findall(r"[( ]\**(\w+)", listed)
            assert not listed or parameters == list(
                inspect.signature(thing).parameters
            ), name


def test_troubleshooting_quotes_real_messages():
    files = [ROOT / "start.py", *ROOT.glob("coursekit/**/*.py")]
    files += [
        *ROOT.glob("classroom/room/**/*.py"),
        *ROOT.glob("classroom/authoring/*.py"),
    ]
    nodes = (node for file in files for node in ast.walk(ast.parse(text_of(file))))
    strings = "\n".join(
        str(node.value) for node in nodes if isinstance(node, ast.Constant)
    )
    quotes = re.findall(
        r"^\| `(.*?)` \|", text_of("docs/troubleshooting.md"), re.MULTILINE
    )
    assert quotes and [quote for quote in quotes if quote not in strings] == []
