"""What lesson 07 and docs/providers.md say of these two compatible addresses."""

import json
import re
from pathlib import Path
from urllib.parse import urlsplit

import openai
import pytest
from pydantic import BaseModel

from coursekit import Agent, CoursekitError, connect
from coursekit.tools import calculator
from tests.calling.server import call, chunk, says
from tests.connection.fakes import (
    KEY,
    ask,
    compatible,
    completion,
    events,
    failure,
    send,
)

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "providers.md").read_text("utf-8")
SECTION = PAGE.split("\n## Claude and Gemini\n")[1].split("\n## ")[0]
CLAUDE, GEMINI = re.findall(r"```sh\n(.*?)```", SECTION, re.DOTALL)

SIGNATURE = {"google": {"thought_signature": "c2lnbmVk"}}
# Of several calls, Gemini signs only the first.
CALLS = [
    call("calculator", {"expression": "6 * 7"}, "a", extra_content=SIGNATURE),
    call("calculator", {"expression": "2^5"}, "b"),
]


class Total(BaseModel):
    total: int


def filled_in(lines):
    return re.sub("<your .*>", KEY, re.sub("<the name .*>", "some-model", lines))


@pytest.mark.parametrize(
    ("lines", "host", "path"),
    [
        (CLAUDE, "api.anthropic.com", "/v1/"),
        (GEMINI, "generativelanguage.googleapis.com", "/v1beta/openai/"),
    ],
    ids=["Claude", "Gemini"],
)
def test_the_pages_settings_lead_to_the_vendors_path(dotenv, server, lines, host, path):
    dotenv.path.write_text(filled_in(lines))
    client, model = connect()  # It sends nothing.
    assert str(client.base_url) == f"https://{host}{path}"
    assert (model, client.api_key) == ("some-model", KEY)

    template = (ROOT / ".env.example").read_text("utf-8")
    assert f"# OPENAI_BASE_URL={client.base_url}\n" in template

    dotenv.path.write_text(filled_in(lines).replace(f"https://{host}", server.url))
    client, model = connect()
    assert urlsplit(str(client.base_url)).hostname == "127.0.0.1"
    ask(client, model)
    assert server.seen[0].path == f"{path}chat/completions"
    assert server.seen[0].headers["authorization"] == f"Bearer {KEY}"


@pytest.mark.parametrize("lines", [CLAUDE, GEMINI], ids=["Claude", "Gemini"])
def test_settings_that_are_not_filled_in_say_so(dotenv, lines):
    dotenv.path.write_text(lines)
    with pytest.raises(CoursekitError, match="lack OPENAI_MODEL"):
        connect()


def streamed_calls():
    """As Gemini is reported to stream: whole calls, no index, and then "stop"."""
    return events(*map(chunk, CALLS), chunk(finish="stop"), "[DONE]")


@pytest.mark.parametrize("stream", [False, True])
def test_an_agent_sends_geminis_signature_back(dotenv, server, stream):
    dotenv(**compatible(server))
    if stream:
        answer = events(chunk(content="42 and 32", finish="stop"), "[DONE]")
        server.replies = [streamed_calls(), answer]
    else:
        first = send(200, says(None, *CALLS, finish="stop"))
        server.replies = [first, completion("42 and 32")]

    reply = Agent(*connect(), [calculator], stream=stream).ask("Go")
    assert [done.result for done in reply.calls] == [42, 32]
    assert server.seen[1].body["messages"][1]["tool_calls"] == CALLS


def test_lesson_07_drops_the_signature_and_its_remedy_keeps_it(dotenv, server):
    lesson = json.loads((ROOT / "notebooks" / "07-streaming.ipynb").read_bytes())
    cells = {cell["id"]: "".join(cell["source"]) for cell in lesson["cells"]}
    remedy = re.search(r"`(call\.update.*?)`", cells["l07-18"])[1]

    dotenv(**compatible(server))
    last_piece = {"index": 0, "function": {"arguments": ""}}
    server.replies = [events(chunk({**CALLS[0], "index": 0}), chunk(last_piece))]
    deltas = [piece.choices[0].delta for piece in ask(*connect(), stream=True)]

    def merged_by(code):
        names = {"deltas": deltas, "table": list}
        exec(code, names)
        return names["merge_by_index"](deltas)[0]

    taught = cells["l07-15"]
    mended = taught.replace('call["id"] =', f'{remedy}; call["id"] =')
    assert "extra_content" not in merged_by(taught)
    assert merged_by(mended)["extra_content"] == SIGNATURE


def test_a_typed_result_where_response_format_is_ignored(dotenv, server):
    dotenv(**compatible(server))
    server.replies = [completion("It is 42."), completion('```json\n{"total": 42}```')]
    assert Agent(*connect()).ask("Go", output=Total).output == Total(total=42)
    assert '"total"' in server.seen[1].body["messages"][-1]["content"]


def test_a_typed_result_where_the_schema_is_refused(dotenv, server):
    dotenv(**compatible(server))
    refusal = failure(400, "No such keyword.")
    server.replies = [completion("It is 42."), refusal, completion('{"total": 42}')]
    assert Agent(*connect()).ask("Go", output=Total).output == Total(total=42)
    assert "response_format" not in server.seen[2].body


def test_a_refusal_with_another_cause_is_raised(dotenv, server):
    dotenv(**compatible(server))
    server.replies = [completion("It is 42."), failure(400, "Too long.")]
    with pytest.raises(openai.BadRequestError, match="Too long"):
        Agent(*connect()).ask("Go", output=Total)
    assert len(server.seen) == 3
