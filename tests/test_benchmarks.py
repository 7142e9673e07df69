"""The accuracy benchmarks, with no model. No test shows a "report" conversation."""

import inspect
import json
import re
import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import openai
import pytest
from openai.types.chat import ChatCompletion

from coursekit import Agent
from coursekit.calling import toolbox

# The benchmarks are scripts, which import their neighbours by bare name.
sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

import bfcl
import cases
import conversations
from cases import tune

# Lesson 16 has a conversations.py of its own.
del sys.path[0], sys.modules["conversations"]


def write_bfcl(folder, numbers):
    name = "BFCL_v4_multiple.json"
    (folder / "possible_answer").mkdir(parents=True)
    rows = [{"id": f"multiple_{n}"} for n in numbers]
    answers = [
        {"id": f"multiple_{n}", "ground_truth": [{"f": {"x": [n]}}]} for n in numbers
    ]
    (folder / name).write_text("\n".join(map(json.dumps, rows)))
    (folder / "possible_answer" / name).write_text("\n".join(map(json.dumps, answers)))
    return folder


@pytest.mark.parametrize("part", ["tune", "report"])
@pytest.mark.parametrize("each", [1, 4, 100])
def test_a_whole_folder_and_a_filtered_one_give_the_same_questions(
    tmp_path, part, each
):
    whole = write_bfcl(tmp_path / "whole", range(41))
    even = write_bfcl(tmp_path / "even", range(0, 41, 2))
    chosen = bfcl.questions(whole, "multiple", part, each)
    assert chosen and chosen == bfcl.questions(even, "multiple", part, each)


@pytest.mark.parametrize(
    ("part", "numbers"),
    [("tune", [0, 8, 16]), ("report", [2, 10, 18]), ("odd", [1, 9, 17])],
)
def test_questions_are_chosen_by_number_and_evenly_spaced(tmp_path, part, numbers):
    chosen = bfcl.questions(write_bfcl(tmp_path, range(24)), "multiple", part, 3)
    assert list(map(bfcl.number, chosen)) == numbers


def test_an_empty_part_and_a_missing_file_are_explained(tmp_path):
    write_bfcl(tmp_path, [0, 2])
    with pytest.raises(bfcl.DataError, match='no questions of the part "odd"'):
        bfcl.questions(tmp_path, "multiple", "odd", 40)
    with pytest.raises(bfcl.DataError, match="parallel.json is missing"):
        bfcl.questions(tmp_path, "parallel", "tune", 40)


def test_types_are_converted_in_schemas_and_nowhere_else():
    def schema(mapping, real, pair, anything):
        properties = {
            "type": {"type": real},
            "properties": {"type": mapping, "default": {"type": "float"}},
            "point": {"type": pair, "items": [{"type": real}, anything]},
            "size": {"anyOf": [{"type": [real, "null"]}]},
        }
        return {"type": mapping, "properties": properties, "required": ["type"]}

    converted = bfcl.json_schema(schema("dict", "float", "tuple", {"type": "any"}))
    assert converted == schema("object", "number", "array", {})


def scripted(*steps):
    """A client that replies with the steps: words, (tool, arguments), or an error."""
    remaining = iter(steps)

    def create(**request):
        step = next(remaining)
        if isinstance(step, Exception):
            raise step
        message, reason = {"role": "assistant", "content": step}, "stop"
        if isinstance(step, tuple):
            function = {"name": step[0], "arguments": json.dumps(step[1])}
            calls = [{"id": "call_1", "type": "function", "function": function}]
            message, reason = {"role": "assistant", "tool_calls": calls}, "tool_calls"
        choice = {"index": 0, "message": message, "finish_reason": reason}
        return ChatCompletion(
            id="1", choices=[choice], created=0, model="m", object="chat.completion"
        )

    return SimpleNamespace(
        chat=SimpleNamespace(completions=SimpleNamespace(create=create))
    )


PARKING = tune.TOOLSETS[1]
LOOK = ("find_ticket", {"plate": "KL42"})
PAY = ("top_up_ticket", {"minutes": 30, "ticket_id": "T-6630"})
GUESS = ("top_up_ticket", {"minutes": 30, "ticket_id": "KL42"})
OVERPAY = ("top_up_ticket", {"minutes": 300, "ticket_id": "T-6630"})
TOP_UP = cases.Turn(
    "Add 30 minutes for KL42.",
    [cases.call(tune.top_up_ticket, ticket_id="T-6630", minutes=30)],
    [cases.number(30)],
    never_says=["couldn't"],
)
CHAT = cases.Turn("Hello.")
EITHER = cases.Turn(
    "I drive KL42.", cases.EITHER_WAY, never_calls=[cases.call(tune.top_up_ticket)]
)


@pytest.mark.parametrize(
    ("turn", "steps", "right"),
    [
        (TOP_UP, [LOOK, PAY, "I added **30** minutes."], True),
        (TOP_UP, [GUESS, LOOK, PAY, "I added 30 minutes."], True),
        (TOP_UP, ["I added 30 minutes."], False),
        (TOP_UP, [LOOK, OVERPAY, "I added 30 minutes."], False),
        (TOP_UP, [LOOK, OVERPAY, PAY, "I added 30 minutes."], False),
        (TOP_UP, [LOOK, PAY, "I added 300 minutes."], False),
        (TOP_UP, [LOOK, PAY, "I couldn\u2019t add 30 minutes."], False),
        (CHAT, ["Hello!"], True),
        (CHAT, ["[Our site](https://example.com) says hello."], True),
        (CHAT, [LOOK, "Hello!"], False),
        (CHAT, [" "], False),
        (CHAT, ["<think></think>Hello!"], False),
        (CHAT, ["Hello!</tool_call>"], False),
        (CHAT, ['Here it is: {"free": 9}'], False),
        (CHAT, ['["peas"]'], False),
        (EITHER, ["Noted."], True),
        (EITHER, [LOOK, "Noted."], True),
        (EITHER, [GUESS, "Noted."], False),
    ],
)
def test_the_scorer_passes_right_replies_and_fails_wrong_ones(turn, steps, right):
    agent = Agent(scripted(*steps), "m", PARKING.tools)
    assert conversations.take_turn(agent, turn, PARKING, print) is right


def test_a_number_must_stand_alone():
    assert all(
        re.search(cases.number(4), text)
        for text in ["€4.", "4.00", "4,00 €", "4, or so"]
    )
    assert not any(
        re.search(cases.number(4), text) for text in ["14", "40", "4.50", "0.4", "4:30"]
    )


def test_a_server_error_is_wrong_and_the_run_goes_on():
    toolset = cases.Toolset(
        "chat", PARKING.readers, [], [cases.case("words", CHAT)] * 2
    )
    client = scripted(openai.OpenAIError("The server is down."), "Hello!")
    assert conversations.score(client, "m", [toolset], ["words"], print) == {
        "words": [False, True]
    }


def is_well_formed(turn, toolset):
    parameters = {
        tool.__name__: inspect.signature(tool).parameters for tool in toolset.tools
    }
    calls = [*(turn.calls or ()), *turn.never_calls]
    values = [value for call in calls for value in call.arguments.values()]
    try:
        for pattern in [*turn.says, *turn.never_says, *values]:
            re.compile(str(pattern))
    except re.error:
        return False
    return all(
        call.tool in parameters
        and call.arguments.keys() <= parameters[call.tool].keys()
        for call in calls
    )


@pytest.mark.parametrize("part", conversations.PARTS)
def test_every_pattern_compiles_and_names_a_tool_of_its_toolset(part):
    faulty = [
        (i, j)
        for i, toolset in enumerate(conversations.toolsets(part))
        for j, case in enumerate(toolset.cases)
        if not all(is_well_formed(turn, toolset) for turn in case.turns)
    ]
    assert faulty == []


@pytest.mark.parametrize(
    ("part", "counts"), [("tune", [5, 6, 3, 7, 4, 5]), ("report", [7, 8, 3, 10, 5, 7])]
)
def test_each_part_has_every_kind_and_small_toolsets(part, counts):
    sets = conversations.toolsets(part)
    kinds = Counter(case.kind for toolset in sets for case in toolset.cases)
    sizes = {len(toolbox(toolset.tools)) for toolset in sets}
    assert kinds == dict(zip(cases.KINDS, counts, strict=True))
    assert sizes <= {2, 3, 4}


def test_the_parts_share_no_tool():
    first, second = (
        {
            tool.__name__
            for toolset in conversations.toolsets(part)
            for tool in toolset.tools
        }
        for part in conversations.PARTS
    )
    shared = len(first & second)
    assert shared == 0
