"""Scripted streams, one for each way in which servers are known to differ."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.calling import merge_stream
from tests.calling.server import chunk


def part(index, arguments=None, name=None, call_id=None, **extras):
    fragment = {
        "index": index,
        "id": call_id,
        "function": {"name": name, "arguments": arguments},
    }
    return chunk(
        {key: value for key, value in fragment.items() if value is not None} | extras
    )


def calls_in(message):
    functions = [item["function"] for item in message.get("tool_calls", [])]
    return [
        (function["name"], json.loads(function["arguments"])) for function in functions
    ]


@pytest.fixture
def merged(server):
    def through_the_sdk(*chunks):
        server.script.append(list(chunks))
        return merge_stream(
            server.client.chat.completions.create(model="m", messages=[], stream=True)
        )

    return through_the_sdk


END = chunk(finish="tool_calls")
FIND, ADD = ("find", {"q": "云"}), ("add", {"n": 2})
OPEN, CLOSE, WHOLE, TWO = '{"q": ', '"云"}', '{"q": "云"}', '{"n": 2}'
NO_CHOICES = {"choices": []}
ONE_CALL = {
    "in fragments": [part(0, "", "find", "a"), part(0, OPEN), part(0, CLOSE), END],
    "whole": [part(0, WHOLE, "find", "a"), END],
    "filter chunks": [
        NO_CHOICES,
        part(0, OPEN, "find", "a"),
        {"choices": [{"delta": None}]},
        part(0, CLOSE),
        END,
        {"choices": [{"finish_reason": None}]},
    ],
    "usage last": [
        part(0, WHOLE, "find", "a"),
        END,
        NO_CHOICES | {"usage": {"total_tokens": 9}},
    ],
    "index from one": [part(1, OPEN, "find", "a"), part(1, CLOSE), END],
    "id and name repeated": [
        part(0, OPEN, "find", "a"),
        part(0, CLOSE, "find", "a"),
        END,
    ],
    "id and name empty later": [
        part(0, OPEN, "find", "a"),
        part(0, CLOSE, "", ""),
        END,
    ],
    "id changes": [part(0, OPEN, "find", "a"), part(0, CLOSE, call_id="z"), END],
    "id comes late": [part(0, OPEN, "find"), part(0, CLOSE, "find", "a"), END],
    "name in pieces": [
        part(0, "", "fi", "a"),
        part(0, OPEN, "nd"),
        part(0, CLOSE),
        END,
    ],
    "sent twice": [part(0, WHOLE, "find", "a"), part(0, WHOLE, "find", "a"), END],
    "pieces, then whole": [
        part(0, OPEN, "find", "a"),
        part(0, CLOSE),
        part(0, WHOLE),
        END,
    ],
    "ends with stop": [part(0, WHOLE, "find", "a"), chunk(finish="stop")],
    "arguments as an object": [part(0, {"q": "云"}, "find", "a"), END],
}
TWO_CALLS = {
    "in sequence": [
        part(0, OPEN, "find", "a"),
        part(0, CLOSE),
        part(1, TWO, "add", "b"),
    ],
    "interleaved": [
        part(0, OPEN, "find", "a"),
        part(1, TWO, "add", "b"),
        part(0, CLOSE),
    ],
    "all index zero": [part(0, WHOLE, "find", "a"), part(0, TWO, "add", "b")],
    "no index": [
        part(None, OPEN, "find", "a"),
        part(None, CLOSE),
        part(None, TWO, "add", "b"),
    ],
    "no ids": [part(0, WHOLE, "find", ""), part(1, TWO, "add")],
    "the same id": [part(0, WHOLE, "find", "call_2"), part(1, TWO, "add", "call_2")],
    "no index and no ids": [part(None, WHOLE, "find"), part(None, TWO, "add")],
    "told apart by id": [
        part(0, OPEN, "find", "a"),
        part(0, TWO, "add", "b"),
        part(0, CLOSE, call_id="a"),
    ],
}


@pytest.mark.parametrize("kind", ONE_CALL)
def test_one_call(merged, kind):
    expected = {
        "id": "a",
        "type": "function",
        "function": {"name": "find", "arguments": WHOLE},
    }
    message = {"role": "assistant", "tool_calls": [expected]}
    assert merged(*ONE_CALL[kind]) == (message, "tool_calls")


@pytest.mark.parametrize("kind", TWO_CALLS)
def test_two_calls(merged, kind):
    message, _ = merged(*TWO_CALLS[kind], END)
    assert calls_in(message) == [FIND, ADD]
    assert len({item["id"] for item in message["tool_calls"]} - {""}) == 2


def test_text(merged):
    chunks = [
        chunk(role="assistant", content=text) for text in ("", "Hi \ud83d", "\ude00")
    ]
    message = {"role": "assistant", "content": "Hi 😀"}
    assert merged(*chunks, chunk(finish="stop")) == (message, "stop")


def test_text_then_a_call(merged):
    message, _ = merged(
        chunk(content="One "), chunk(content="moment."), *ONE_CALL["whole"]
    )
    assert (message["content"], calls_in(message)) == ("One moment.", [FIND])


def test_empty_arguments_go_back_as_an_object(merged):
    message, _ = merged(part(0, "", "now", "a"), END)
    assert message["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("arguments", ["", OPEN, WHOLE])
@pytest.mark.parametrize(
    ("finish", "reason"),
    [("length", "length"), (None, "cut_off"), ("error", "cut_off")],
)
def test_an_unfinished_message_has_no_calls(merged, arguments, finish, reason):
    result = merged(part(0, arguments, "find", "a"), chunk(finish=finish))
    assert result == ({"role": "assistant"}, reason)


def test_provider_fields_are_kept(merged):
    signature = {"google": {"thought_signature": "c2ln"}}
    message, _ = merged(
        chunk(reasoning_content="Look it ", reasoning_details=[1]),
        chunk(reasoning_content="up.", reasoning_details=[2]),
        part(0, OPEN, "find", "a", extra_content=signature),
        part(0, CLOSE, extra_content=None),
        END,
    )
    assert (message["reasoning_content"], message["reasoning_details"]) == (
        "Look it up.",
        [1, 2],
    )
    assert message["tool_calls"][0]["extra_content"] == signature


def test_text_is_passed_on_before_the_stream_ends():
    heard = []

    def stream():
        yield chunk(content="first")
        assert heard == ["first"]
        yield chunk(content="second", finish="stop")

    merge_stream(stream(), heard.append)
    assert heard == ["first", "second"]


TEXT = st.text('{}"\\ a云😀', max_size=5)
ARGUMENTS = st.dictionaries(
    TEXT, TEXT | st.dictionaries(TEXT, TEXT, max_size=1), max_size=2
)


@given(
    st.lists(st.tuples(st.sampled_from("fg"), ARGUMENTS), min_size=1, max_size=4),
    st.data(),
)
def test_any_cutting_and_interleaving_gives_the_same_calls(calls, data):
    indexes = data.draw(st.sampled_from(["from 0", "from 1", "all 0", "none"]))
    distinct = indexes.startswith("from")
    ids = data.draw(st.sampled_from(["own", "same", "none"])) if distinct else "own"
    later = data.draw(st.sampled_from(["bare", "repeated", "empty"]))
    queues = []
    for n, (name, arguments) in enumerate(calls):
        index = {"from 0": n, "from 1": n + 1, "all 0": 0, "none": None}[indexes]
        head = (name, {"own": f"id{n}", "same": "id", "none": None}[ids])
        tail = {"bare": (), "repeated": head, "empty": ("", "")}[later]
        text = json.dumps(arguments, ensure_ascii=False)
        cuts = sorted(data.draw(st.lists(st.integers(0, len(text)), max_size=6)))
        first, *rest = [
            text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)
        ]
        queues.append(
            [part(index, first, *head), *(part(index, piece, *tail) for piece in rest)]
        )
    order = [n for n, queue in enumerate(queues) for _ in queue]
    chunks = [
        queues[n].pop(0)
        for n in (data.draw(st.permutations(order)) if distinct else order)
    ]

    message, _ = merge_stream([*chunks, END])
    assert calls_in(message) == calls
    assert len({item["id"] for item in message["tool_calls"]} - {""}) == len(calls)
    cut = data.draw(st.integers(0, len(chunks)))
    assert merge_stream(chunks[:cut]) == ({"role": "assistant"}, "cut_off")


def test_a_calls_id_and_signature_may_come_in_pieces(merged):
    first, second = ({"google": {"thought_signature": text}} for text in ("c2", "ln"))
    pieces = [
        part(0, call_id="call_", extra_content=first),
        part(0, "{}", "f", "7", extra_content=second),
    ]
    (call,) = merged(*pieces, END)[0]["tool_calls"]
    assert (call["id"], call["extra_content"]) == (
        "call_7",
        {"google": {"thought_signature": "c2ln"}},
    )


def test_reasoning_goes_back_in_whole_blocks_and_without_groqs_channel(merged):
    def thought(index, **fields):
        return {"type": "reasoning.text", "index": index, **fields}

    parts = [
        thought(0, text="ha"),
        thought(0, text="ha"),
        thought(0, signature="s"),
        thought(1, text="So"),
    ]
    chunks = [chunk(reasoning_details=[item], channel="analysis") for item in parts]
    message, _ = merged(*chunks, *ONE_CALL["whole"])
    assert message["reasoning_details"] == [
        thought(0, text="haha", signature="s"),
        parts[-1],
    ]
    assert "channel" not in message
