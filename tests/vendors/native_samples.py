"""The cheat sheet's samples for Claude and Gemini, run as written on their own SDKs.

The course does not install those, so pytest collects this file only when it is named.
.ci/run has the commands.
"""

import os
import re
from importlib.metadata import version
from pathlib import Path

import anthropic
import pytest
from google.genai.errors import ClientError

from tests.loopback import serving
from tests.vendors.native_servers import answer

PAGE = (Path(__file__).parents[2] / "docs" / "cheat-sheet.md").read_text("utf-8")
SET_UP = re.findall(r"^```python\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)[0]
CLAUDE, GEMINI = re.findall(r"^```py\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)

# A sample, some of its code, a mistake in place of that, and the server's refusal.
MISTAKES = {
    "Claude, no thinking": (
        CLAUDE,
        '"content": response.content}',
        '"content": [b for b in response.content if b.type != "thinking"]}',
        "the signed reply was changed",
    ),
    "Claude, no redacted thinking": (
        CLAUDE,
        '"content": response.content}',
        '"content": [b for b in response.content if b.type != "redacted_thinking"]}',
        "the signed reply was changed",
    ),
    "Claude, split results": (
        CLAUDE,
        'messages.append({"role": "user", "content": results})',
        'messages += [{"role": "user", "content": [one]} for one in results]',
        "not every result is in the next message",
    ),
    "Claude, a new system text": (
        CLAUDE,
        "results = []",
        'results = []; request["system"] = "Be brief."',
        "a changed conversation",
    ),
    "Gemini, no signature": (
        GEMINI,
        "response.candidates[0].content",
        "types.ModelContent("
        "[types.Part(function_call=call) for call in response.function_calls])",
        "the signed reply was changed",
    ),
    "Gemini, split results": (
        GEMINI,
        "contents.append(types.UserContent(results))",
        "contents += [types.UserContent([one]) for one in results]",
        "not every result is in the next message",
    ),
    "Gemini, no id": (GEMINI, "id=call.id, ", "", "a result without its call"),
}


@pytest.fixture(autouse=True)
def server(monkeypatch):
    """Both SDKs get a made-up key and the loopback address, and nothing of yours."""
    for name in list(os.environ):
        if name.startswith(("ANTHROPIC_", "GEMINI_", "GOOGLE_")):
            monkeypatch.delenv(name)

    with serving(answer) as server:
        server.requests = []
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        monkeypatch.setenv("GEMINI_API_KEY", "made-up")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
        yield server


@pytest.mark.parametrize("sample", [CLAUDE, GEMINI], ids=["Claude", "Gemini"])
def test_a_sample_makes_the_whole_round_trip(sample, server, capsys):
    exec(SET_UP + sample, {})
    assert capsys.readouterr().out.splitlines()[-1] == "444631 and 1048576"
    assert len(server.requests) == 2


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_sample_with_a_mistake_is_refused(mistake):
    sample, right, wrong, refusal = MISTAKES[mistake]
    assert sample.count(right) == 1
    with pytest.raises((anthropic.BadRequestError, ClientError), match=refusal):
        exec(SET_UP + sample.replace(right, wrong), {})


@pytest.mark.parametrize("package", ["anthropic", "google-genai"])
def test_the_page_names_the_version_that_ran(package):
    assert f"`{package}` {version(package)}" in PAGE
