"""The manual's code runs, its links lead somewhere, and what it names exists."""

import ast
import inspect
import json
import re
from importlib import import_module
from pathlib import Path

import pytest

from coursekit.local import replies, responses
from coursekit.local.pieces import Arguments, CallStart, End
from coursekit.local.protocol import read_request
from tests.connection import fakes

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("classroom/*.md")]
ARGUMENTS = {"calculator": '{"expression": "487 * 913"}', "get_completed": '{"student_id": 42}'}
server = pytest.fixture(fakes.serve, name="server")


def text_of(page):
    return (ROOT / page).read_text("utf-8")


def samples(page):
    return re.findall(r"^```python\n(.*?)^```", text_of(page), re.DOTALL | re.MULTILINE)


def scripted_model(handler):
    """Call the first tool, then answer with its result."""
    seen = handler.server.seen[-1]
    is_chat, body = "chat" in seen.path, json.dumps(seen.body).encode()
    request = read_request(body) if is_chat else responses.read_responses_request(body)
    last, name = request.messages[-1], request.offered[0].name
    call = [CallStart(name), Arguments(ARGUMENTS.get(name, "{}")), End("tool_calls", 1, 1)]
    pieces = iter([f"Answer: {last.content}", End("stop", 1, 1)] if last.role == "tool" else call)
    if request.stream:
        return fakes.events(*replies.as_chunks(request, "m", pieces), "[DONE]")(handler)
    whole = replies.as_completion if is_chat else responses.as_response
    return fakes.send(200, whole(request, "m", pieces))(handler)


@pytest.mark.parametrize("page", list(filter(samples, PAGES)), ids=lambda page: page.name)
def test_the_samples_run(page, server, monkeypatch, capsys):
    server.replies = [scripted_model]
    monkeypatch.setattr("coursekit.connection.connecting._latest", None)
    monkeypatch.setenv("COURSEKIT_PROVIDER", "openai")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "scripted")
    exec("\n".join(samples(page)), {})
    if page.name == "cheat-sheet.md":
        assert capsys.readouterr().out.count("444631") == 5  # once in each of its five forms


def anchors(page):
    headings = re.findall(r"^#+ (.*)", text_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: f"{page.parent.name}/{page.name}")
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
            parameters = re.findall(r"[( ](\w+)", listed)
            assert not listed or parameters == list(inspect.signature(thing).parameters), name


def test_troubleshooting_quotes_real_messages():
    files = [ROOT / "start.py", *ROOT.glob("coursekit/**/*.py")]
    nodes = (node for file in files for node in ast.walk(ast.parse(text_of(file))))
    strings = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    quotes = re.findall(r"^\| `(.*?)` \|", text_of("docs/troubleshooting.md"), re.MULTILINE)
    assert quotes and [quote for quote in quotes if quote not in strings] == []
