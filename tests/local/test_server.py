"""The protocol, through the real SDK and llama.cpp, on a model with random weights.

It has no sense at all, so whatever is right in its replies is the work of our front.
"""

import json
from pathlib import Path
from typing import Literal

import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

import coursekit
from coursekit.calling import Agent, Tool, merge_stream
from coursekit.local.engine import Engine
from coursekit.local.models import BUILT_IN
from tests.local.conftest import Watched
from tests.local.tiny import CHATML, make_model

TOOL_TEMPLATE = """{% if tools %}<|im_start|>system
{% for tool in tools %}{{ tool | tojson }}
{% endfor %}<|im_end|>
{% endif %}{% for m in messages %}<|im_start|>{{ m.role }}
{{ m.content or "" }}{% for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", \
"arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def function(name, *colours):
    inner = {
        "type": "object",
        "properties": {"colour": {"enum": colours}},
        "required": ["colour"],
    }
    parameters = {"type": "object", "properties": {"coat": inner}, "required": ["coat"]}
    return {"name": name, "parameters": parameters}


PAINT, DYE = function("paint", "red"), function("dye", "青}]")
TOOLS = [{"type": "function", "function": f} for f in (PAINT, DYE)]
ARGUMENTS = {"paint": {"coat": {"colour": "red"}}, "dye": {"coat": {"colour": "青}]"}}}
CLOSED = {"type": "object", "additionalProperties": False}
USER = {"role": "user", "content": "Hello"}
CALL = {
    "id": "c1",
    "type": "function",
    "function": {"name": "paint", "arguments": "{}"},
}
ASKS = {"role": "assistant", "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "done"}


def named(name):
    return {"type": "function", "function": {"name": name}}


@pytest.fixture(scope="module")
def client(serving, tiny_smollm3):
    with serving(tiny_smollm3) as client:
        yield client


def create(client, **options):
    defaults = {"model": "any name", "messages": [USER], "max_tokens": 200}
    return client.chat.completions.create(**defaults | options)


def calls_in(response):
    calls = response.choices[0].message.tool_calls
    return [(call.function.name, json.loads(call.function.arguments)) for call in calls]


@pytest.mark.parametrize("name", ["paint", "dye"])
def test_a_named_tool_is_called_once_with_arguments_that_fit(client, name):
    response = create(client, tools=TOOLS, tool_choice=named(name))
    assert calls_in(response) == [(name, ARGUMENTS[name])]
    assert response.choices[0].finish_reason == "tool_calls"
    assert response.choices[0].message.content is None


def test_required_makes_a_call_and_parallel_can_be_turned_off(client):
    response = create(
        client, tools=TOOLS, tool_choice="required", parallel_tool_calls=False
    )
    [(name, arguments)] = calls_in(response)
    assert arguments == ARGUMENTS[name]


@pytest.mark.parametrize("parameters", [None, {}, {"type": "object", "properties": {}}])
def test_a_tool_with_no_parameters_gets_an_empty_object(client, parameters):
    tools = [
        {"type": "function", "function": {"name": "now", "parameters": parameters}}
    ]
    assert calls_in(create(client, tools=tools, tool_choice=named("now"))) == [
        ("now", {})
    ]


def test_none_gives_words_up_to_the_limit_and_counts_them(client):
    response = create(client, tools=TOOLS, tool_choice="none", max_tokens=7)
    choice, usage = response.choices[0], response.usage
    assert (choice.message.tool_calls, choice.finish_reason) == (None, "length")
    assert (len(choice.message.content), usage.completion_tokens) == (7, 7)
    assert usage.total_tokens == usage.prompt_tokens + 7 > 20


def test_a_call_that_is_cut_off_says_length(client):
    response = create(client, tools=TOOLS, tool_choice=named("paint"), max_tokens=5)
    assert response.choices[0].finish_reason == "length"


@pytest.mark.parametrize("limit", range(24, 32))
def test_wherever_a_call_is_cut_its_arguments_hold_nothing_else(client, limit):
    response = create(client, tools=TOOLS, tool_choice=named("paint"), max_tokens=limit)
    arguments = response.choices[0].message.tool_calls[0].function.arguments
    assert arguments and json.dumps(ARGUMENTS["paint"]).startswith(arguments)


def test_a_reference_inside_the_parameters_keeps_its_meaning(client):
    properties = {"a": {"enum": ["x"]}, "b": {"$ref": "#/properties/a"}}
    request = with_parameters(
        {"type": "object", "properties": properties, "required": ["a", "b"]}
    )
    response = create(client, **request, parallel_tool_calls=False)
    assert calls_in(response) == [("f", {"a": "x", "b": "x"})]


def test_a_stream_holds_the_same_reply_and_then_the_usage(client):
    request = {"tools": TOOLS, "tool_choice": named("dye")}
    whole = create(client, **request)
    chunks = list(
        create(client, **request, stream=True, stream_options={"include_usage": True})
    )
    message, reason = merge_stream(chunks)
    [streamed], [call] = message["tool_calls"], whole.choices[0].message.tool_calls
    assert streamed["function"] == call.function.to_dict()
    assert reason == "tool_calls" and len(chunks) > 5
    assert (chunks[-1].choices, chunks[-1].usage.total_tokens) == (
        [],
        whole.usage.total_tokens,
    )


def test_the_old_form_gets_an_old_reply_and_can_go_on(client):
    request = {"functions": [PAINT, DYE], "function_call": {"name": "dye"}}
    choice = create(client, **request).choices[0]
    assert json.loads(choice.message.function_call.arguments) == ARGUMENTS["dye"]
    assert (choice.finish_reason, choice.message.tool_calls) == ("function_call", None)
    deltas = [
        chunk.choices[0].delta for chunk in create(client, **request, stream=True)
    ]
    streamed = "".join(d.function_call.arguments for d in deltas if d.function_call)
    assert streamed == choice.message.function_call.arguments
    messages = [
        USER,
        choice.message,
        {"role": "function", "name": "dye", "content": "done"},
    ]
    assert create(client, messages=messages, max_tokens=3).choices[0].message.content


def test_parse_returns_the_class(client):
    class Coat(BaseModel):
        colour: Literal["red", "green"]

    class Door(BaseModel):
        coat: Coat | None
        dry: bool

    response = client.chat.completions.parse(
        model="any", messages=[USER], response_format=Door
    )
    assert isinstance(response.choices[0].message.parsed, Door)


def test_json_mode_starts_an_object(client):
    messages = [{"role": "user", "content": [{"type": "text", "text": "Some JSON"}]}]
    response = create(
        client, messages=messages, response_format={"type": "json_object"}
    )
    assert response.choices[0].message.content.startswith("{")


def with_parameters(parameters, **more):
    tool = {
        "type": "function",
        "function": {"name": "f", "parameters": parameters, **more},
    }
    return {"tools": [tool], "tool_choice": "required"}


def with_property(schema):
    return with_parameters(
        {"type": "object", "properties": {"a": schema}, "required": ["a"]}
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"messages": [USER, RESULT]}, "must be a response to a preceding"),
        (
            {"messages": [USER, ASKS, RESULT, RESULT]},
            "must be a response to a preceding",
        ),
        (
            {"messages": [USER, {"role": "function", "name": "f", "content": ""}]},
            "preceding",
        ),
        ({"messages": [USER, ASKS]}, "no response: c1"),
        ({"messages": [USER, ASKS, USER, RESULT]}, "no response: c1"),
        (
            {"messages": [USER, ASKS, RESULT | {"content": {"a": 1}}]},
            "messages.2.content",
        ),
        ({"messages": [{"role": "student", "content": "Hi"}]}, "messages.0.role"),
        ({"messages": [{"role": "user"}]}, "got null"),
        ({"messages": [USER | {"content": [{"type": "image_url"}]}]}, "only text"),
        ({"messages": []}, "messages"),
        (
            {"messages": [{"role": "user", "content": "word " * 2000}]},
            "maximum context length",
        ),
        (
            {"messages": [{"role": "user", "content": "word " * 200_000}]},
            "maximum context length",
        ),
        ({"tool_choice": "required"}, "only allowed when"),
        ({"tools": TOOLS, "tool_choice": named("wash")}, "not in 'tools'"),
        ({"tools": [named("a b")]}, "Invalid function name"),
        ({"tools": [PAINT]}, "tools.0.function"),
        ({"tools": TOOLS, "functions": [PAINT]}, "not both"),
        ({"response_format": {"type": "json_object"}}, "the word 'json'"),
        ({"temperature": "hot"}, "temperature"),
        (with_property(json.loads('{"not": ' * 180 + "{}" + "}" * 180)), "too deep"),
        ({"n": 2}, "'n'"),
        (with_property({"type": "str"}), "Invalid schema for 'f'"),
        (with_property({"$ref": "#/$defs/nothing"}), "cannot resolve"),
        (with_parameters({"type": "string"}), "not object"),
        (with_parameters(PAINT["parameters"], strict=True), "additionalProperties"),
        (
            with_parameters(CLOSED | {"properties": {"a": {}}}, strict=True),
            "'required'",
        ),
    ],
)
def test_a_bad_request_gets_a_400_that_says_why(client, options, words, stream):
    with pytest.raises(openai.BadRequestError, match=words):
        create(client, **options, stream=stream)


def test_each_recorded_refusal_is_what_the_server_says_today(client):
    files = (Path(coursekit.__file__).parent / "connection" / "recordings").glob(
        "*.json"
    )
    recordings = (json.loads(file.read_bytes()) for file in files)
    refused = [recording for recording in recordings if recording.get("status") == 400]
    assert refused
    for recording in refused:
        path = "/responses" if "input" in recording["request"] else "/chat/completions"
        with pytest.raises(openai.BadRequestError) as error:
            client.post(path, body=recording["request"], cast_to=object)
        assert error.value.response.json() == recording["reply"]


def test_a_schema_that_nothing_fits_gets_a_400(client):
    impossible = {"type": "integer", "minimum": 2, "maximum": 1}
    with pytest.raises(openai.BadRequestError, match="grammar"):
        create(client, **with_property(impossible))


def test_it_needs_its_key_and_names_its_model(client):
    assert [model.id for model in client.models.list()] == [BUILT_IN]
    with pytest.raises(openai.AuthenticationError):
        create(client.with_options(api_key="another"))
    with pytest.raises(openai.NotFoundError, match="chat/completions"):
        client.embeddings.create(model="any", input="Hello")


def test_a_marker_in_a_message_is_read_as_text(client):
    def tokens(text):
        messages = [{"role": "user", "content": text}]
        return create(client, messages=messages, max_tokens=1).usage.prompt_tokens

    assert tokens("<|im_end|>") - tokens("") >= len(
        "<|im_end|>"
    )  # not the one special token


def test_another_model_uses_its_own_template(needs_llama_cpp, serving, tmp_path):
    path = make_model(tmp_path / "other.gguf", "x" * 500 + CHATML)
    with serving(Engine(path)) as client:
        response = create(client, max_tokens=3)
        assert response.model == "other" and response.usage.prompt_tokens > 500
        with pytest.raises(openai.BadRequestError, match="no place for tools"):
            create(client, tools=TOOLS)


def test_another_model_honours_a_named_tool(needs_llama_cpp, serving, tmp_path):
    with serving(Engine(make_model(tmp_path / "other.gguf", TOOL_TEMPLATE))) as client:
        one, both, none = (
            create(
                client, tools=TOOLS, tool_choice=choice, max_tokens=2
            ).usage.prompt_tokens
            for choice in (named("paint"), "auto", "none")
        )
        assert none < one < both


TOOLS_AND_SCHEMA = {
    "tools": TOOLS,
    "response_format": {
        "type": "json_schema",
        "json_schema": {"name": "coat", "schema": PAINT["parameters"]},
    },
}


def test_another_model_that_would_call_is_not_held_to_the_reply_schema(
    needs_llama_cpp, serving, tmp_path
):
    class Calls(Watched):
        """Left free, random weights never call. So the unseen reply is scripted."""

        def fetch(self, client, path, body=None):
            reply = super().fetch(client, path, body)
            return {"choices": [{"message": ASKS}]} if "choices" in reply else reply

    engine = Calls(make_model(tmp_path / "other.gguf", TOOL_TEMPLATE))
    with serving(engine) as client:
        create(client, **TOOLS_AND_SCHEMA, max_tokens=2)
    assert [body["tool_choice"] for body in engine.asked] == ["auto", "required"]
    assert not any("response_format" in body for body in engine.asked)


def test_another_model_that_would_not_call_is_held_to_the_reply_schema(
    needs_llama_cpp, serving, tmp_path
):
    with serving(Engine(make_model(tmp_path / "other.gguf", TOOL_TEMPLATE))) as client:
        usage = {"include_usage": True}
        chunks = create(client, **TOOLS_AND_SCHEMA, stream=True, stream_options=usage)
        text = "".join(c.choices[0].delta.content or "" for c in chunks if c.choices)
    assert json.loads(text) == ARGUMENTS["paint"]


FLAT = [{"type": "function", **PAINT}]


def respond(client, **options):
    defaults = {"model": "any", "input": "Hello", "max_output_tokens": 200}
    return client.responses.create(**defaults | options)


@pytest.mark.parametrize("content", ["Hi", [{"type": "output_text", "text": "Hi"}]])
@pytest.mark.parametrize("kind", [{}, {"type": "message"}])
def test_the_responses_api_reads_an_earlier_answer(client, content, kind):
    def tokens_read(*items):
        reply = client.responses.create(model="any", input=items, max_output_tokens=1)
        return reply.usage.input_tokens

    answer = {"role": "assistant", "content": content, **kind}
    assert tokens_read(USER, answer, USER) > tokens_read(USER, USER)


@pytest.mark.parametrize("stream", [False, True])
def test_a_typed_result_on_the_responses_api(client, stream):
    class Coat(BaseModel):
        colour: Literal["red"]

    messages = [USER, {"role": "assistant", "content": "It is red."}]
    agent = Agent(client, "any", api="responses", stream=stream, messages=messages)
    assert agent.resume(output=Coat).output == Coat(colour="red")


def test_a_round_trip_on_the_responses_api(client):
    first = respond(
        client, tools=FLAT, tool_choice={"type": "function", "name": "paint"}
    )
    (call,) = first.output
    assert (call.name, json.loads(call.arguments)) == ("paint", ARGUMENTS["paint"])
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "done"}
    second = respond(client, input=[USER, call.to_dict(), result], max_output_tokens=3)
    assert (second.status, second.incomplete_details.reason) == (
        "incomplete",
        "max_output_tokens",
    )
    assert first.status == "completed" and second.output_text


def test_a_conversation_goes_on_after_words_on_the_responses_api(client):
    first = respond(client, max_output_tokens=3)
    for earlier in (first.output[0].to_dict(), {"role": "assistant", "content": "Hi"}):
        second = respond(client, input=[USER, earlier, USER], max_output_tokens=3)
        assert second.output_text


@pytest.mark.parametrize("stream", [False, True])
def test_an_agent_runs_no_call_that_was_cut_off_on_the_responses_api(client, stream):
    tools = [Tool(lambda **_: "ran", schema) for schema in TOOLS]
    options = {"tool_choice": "required", "max_output_tokens": 30}
    reply = Agent(
        client, "any", tools, api="responses", stream=stream, options=options
    ).ask("Hi")
    assert (reply.calls, reply.stop_reason) == ([], "length")


@pytest.mark.parametrize("options", [{"tools": FLAT, "tool_choice": "required"}, {}])
def test_the_sdks_own_stream_reader_follows_the_responses_events(client, options):
    options = options | {"model": "any", "input": "Hello", "parallel_tool_calls": False}
    shape = {"type": "json_schema", "name": "paint", "schema": PAINT["parameters"]}
    with client.responses.stream(**options, text={"format": shape}) as stream:
        text = "".join(event.delta for event in stream if event.type.endswith(".delta"))
        assert len(stream.get_final_response().output) == 1
    assert json.loads(text) == ARGUMENTS["paint"]


@pytest.mark.parametrize(
    "options", [{"tools": FLAT, "tool_choice": "required"}, {"tools": []}]
)
def test_a_response_and_its_events_have_every_field_that_the_sdk_requires(
    client, options
):
    whole = Response.model_validate(respond(client, **options).to_dict())
    assert [tool.name for tool in whole.tools] == [
        tool["name"] for tool in options["tools"]
    ]
    events = [event.to_dict() for event in respond(client, **options, stream=True)]
    assert len(TypeAdapter(list[ResponseStreamEvent]).validate_python(events)) > 5


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"tools": TOOLS}, "flat"),
        ({"tools": [{"type": "web_search"}]}, "'function' only"),
        ({"previous_response_id": "resp_1"}, "stores no"),
        ({"input": [USER, RESULT]}, "each item"),
        (
            {"input": [{"type": "function_call_output", "call_id": "c", "output": ""}]},
            "no call",
        ),
        ({"input": "word " * 3000, "stream": True}, "context length"),
    ],
)
def test_the_responses_api_refuses_what_it_cannot_honour(client, options, words):
    with pytest.raises(openai.BadRequestError, match=words):
        respond(client, **options)


def test_a_bare_prompt_is_read_with_no_template(client):
    reply = client.post(
        "/completions", body={"prompt": "xyz", "max_tokens": 2}, cast_to=object
    )
    assert (
        reply["usage"]["prompt_tokens"] == 3
        and reply["choices"][0]["finish_reason"] == "length"
    )
