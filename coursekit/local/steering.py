"""Help SmolLM3 to choose between a call and words, and to keep to its choice.

Nothing here picks a tool or edits a call. The model makes the choice itself, in a short
step before its reply: see `call_or_words.jinja`.
"""

import re
from enum import Enum, IntEnum
from string import ascii_letters, digits

from jinja2 import Template

from coursekit.local import fixed_prompts, models
from coursekit.local.engine import Ask
from coursekit.local.slot_cache import SlotCache
from coursekit.support.data import Json

CALL_OR_WORDS = Template(
    models.TEMPLATE.with_stem("call_or_words").read_text("utf-8"), trim_blocks=True
)

NEVER = -100
THINKING_AND_RESULT_TAGS = [
    "<think>",
    "</think>",
    "<tool_response>",
    "</tool_response>",
]
CALL_TAGS = ["<tool_call>", "</tool_call>"]
END_OF_REPLY = "<|im_end|>"

# A verdict's values are not used. So it can stop as soon as it starts on a real one.
START_OF_VALUE = [f"({character}" for character in ascii_letters + digits]
END_OF_VERDICT = [")", "\n", *START_OF_VALUE]


class Slot(IntEnum):
    """llama.cpp reads a prompt only from where it differs from its slot's last one.

    So each kind of prompt has a slot of its own.
    """

    CALL = 0
    WORDS = 1
    VERDICT_ON_QUESTION = 2
    VERDICT_ON_RESULT = 3


class Verdict(Enum):
    """What the reply is to be."""

    CALL = "a call"
    WORDS = "words"
    VALUE_IS_MISSING = "words that ask for a value"


def settings(body: Json, schema: Json | None, cache: SlotCache, ask: Ask) -> Json:
    """Give what to add to a chat request's `body`. Its words must fit any `schema`."""
    verdict = decide(body, cache, ask)
    is_call = verdict is Verdict.CALL
    choice = "required" if is_call else "none"

    # The answer to a result goes on from the prompt that made the call.
    slot = Slot.CALL if is_call or follows_result(body) else Slot.WORDS
    stand_ins = fixed_prompts.stand_in_tools(body.get("tools", []))
    cache.load(slot, [blank_prompt(slot, tools, ask) for tools in stand_ins], ask)

    return {
        "tool_choice": choice,
        "id_slot": slot,
        "logit_bias": logit_bias(body, verdict, ask),
        "chat_template_kwargs": {
            "tool_choice": choice,
            "value_is_missing": verdict is Verdict.VALUE_IS_MISSING,
            "schema": None if is_call else schema,
        },
    }


def blank_prompt(slot: Slot, tools: list[Json], ask: Ask) -> str:
    """Give the prompt that a reply's slot would get for a blank question."""
    choice = "required" if slot is Slot.CALL else "none"
    blank = {
        "messages": fixed_prompts.QUESTION,
        "tools": tools,
        "chat_template_kwargs": {"tool_choice": choice},
    }
    return str(ask("/apply-template", blank)["prompt"])


def follows_result(body: Json) -> bool:
    """Whether the last message is a tool's result."""
    return bool(body["messages"][-1]["role"] == "tool")


def decide(body: Json, cache: SlotCache, ask: Ask) -> Verdict:
    """Give the request's own choice, or else the model's."""
    if body["tool_choice"] == "required":
        return Verdict.CALL
    if body["tool_choice"] == "none":
        return Verdict.WORDS

    written = write_verdict(body, cache, ask)
    # As in " call set_alarm(?", where no value at all was given.
    if re.search(r"\([?, ]+$", written):
        return Verdict.VALUE_IS_MISSING
    if written.startswith(" call"):
        return Verdict.CALL
    return Verdict.WORDS


def write_verdict(body: Json, cache: SlotCache, ask: Ask) -> str:
    """Have the model write its verdict, such as " call get_price" or " chat"."""
    step: Json = {"temperature": 0, "stop": END_OF_VERDICT}
    if follows_result(body):
        slot = Slot.VERDICT_ON_RESULT
        blank = fixed_prompts.RESULT
        step["n_predict"] = 1
    else:
        slot = Slot.VERDICT_ON_QUESTION
        blank = fixed_prompts.QUESTION
        step["n_predict"] = 16
        step["logit_bias"] = [[" call", 1]]

    stand_ins = fixed_prompts.stand_in_tools(body["tools"])
    cache.load(slot, [verdict_prompt(tools, blank) for tools in stand_ins], ask)

    step["id_slot"] = slot
    step["prompt"] = verdict_prompt(body["tools"], body["messages"])
    return str(ask("/completion", step)["content"])


def verdict_prompt(tools: list[Json], messages: list[Json]) -> str:
    """Give the examples, and then this conversation, for the model to judge."""
    functions = [tool["function"] for tool in tools]
    return str(CALL_OR_WORDS.render(functions=functions, messages=messages))


def logit_bias(body: Json, verdict: Verdict, ask: Ask) -> list[tuple[int, float]]:
    """Give the tokens that the reply should avoid or prefer, each with its weight."""
    biases: dict[str, float] = dict.fromkeys(THINKING_AND_RESULT_TAGS, NEVER)
    if verdict is Verdict.CALL:
        # A nudge to end the reply keeps it from repeating a call, or from making one
        # that needs another's result. A further call that it is sure of still comes.
        biases[END_OF_REPLY] = 10 if len(body["tools"]) > 1 else 4.5
    else:
        biases |= dict.fromkeys(CALL_TAGS, NEVER)

    # Each tag is one token.
    tokens = ask("/tokenize", {"content": "".join(biases)})["tokens"]
    return list(zip(tokens, biases.values(), strict=True))
