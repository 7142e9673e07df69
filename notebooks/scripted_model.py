"""Lesson 13's stand-in for a model, for a learner who has no live one.

It understands nothing. It calls the tool whose name shares the most words with the
question, and gives it the question's last word. Then it repeats the result.
"""

import re

from coursekit.course.scripted import asks_for, says, tool_call
from coursekit.course.stand_in import connect_with_stand_in
from coursekit.notices import notify

NOTICE = (
    "A scripted model answers, in place of a live one. It does not read descriptions."
)


def connect_or_script():
    """Like `connect()`. With no live model, `reply_to` answers what is not recorded."""
    return connect_with_stand_in(reply_to)


def reply_to(request):
    """Give the assistant's next message."""
    messages = request["messages"]
    if messages[-1]["role"] == "tool":
        return labelled(f"The tool's result was {messages[-1]['content']}")

    notify(NOTICE)
    words = re.findall(r"\w+", messages[-1]["content"])
    tools = [tool["function"] for tool in request.get("tools", [])]
    best = best_matches(tools, words)

    if not best:
        return labelled(
            f"Use a word from a tool's name ({names_of(tools)}), "
            "and end with the value to give it."
        )
    if len(best) > 1:
        return labelled(
            f"I cannot choose between these tools: {names_of(best)}. "
            "Use the whole name of the one that you mean."
        )

    [tool] = best
    call_id = f"scripted_{len(messages)}"
    return asks_for(tool_call(call_id, tool["name"], **arguments_for(tool, words)))


def best_matches(tools, words):
    """Give the tools whose names share the most words with the question, if any."""
    asked = {word.lower() for word in words}
    scores = {}
    for tool in tools:
        name = tool["name"].lower()
        parts = name.split("_")
        # The whole name is worth all of its parts, and one more.
        is_named = name in asked
        scores[name] = len(parts) + 1 if is_named else len(asked.intersection(parts))

    top = max(scores.values(), default=0)
    return [tool for tool in tools if top and scores[tool["name"].lower()] == top]


def arguments_for(tool, words):
    """Give the question's last words, one for each required parameter."""
    schema = tool.get("parameters", {})
    names = schema.get("required", [])
    last_words = words[-len(names) :]

    arguments = {}
    for name, word in zip(names, last_words, strict=False):
        is_number = schema["properties"][name].get("type") in ("integer", "number")
        arguments[name] = int(word) if is_number and word.isdecimal() else word
    return arguments


def names_of(tools):
    return ", ".join(tool["name"] for tool in tools)


def labelled(text):
    return says(f"(Scripted model) {text}")
