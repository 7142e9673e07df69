"""Run the calls that a model asked for: the inside of lesson 06's loop, grown up.

Whatever goes wrong becomes the call's result, so that the model can read it and try
again. A `tool_call` here is one entry of a message's `tool_calls`, as a dict.

A tool either only **reads**, or it **acts** on the world, such as by sending an email.
One that acts is marked with `@acts`, and runs only with approval (lesson 10).
"""

import json
import time
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from coursekit.support import threads
from coursekit.support.arguments import parse_arguments, short_json
from coursekit.support.call_ids import running_call
from coursekit.support.data import Json
from coursekit.support.failures import explain, log_failure
from coursekit.support.results import MAX_RESULT, prepare_result
from coursekit.support.sdk import as_dict

from .tool import Tool

NOBODY_TO_ASK = (
    "Not done. This tool needs a person's approval, and there is nobody to ask."
)
REFUSED = (
    "Not done. This action was not approved, so nothing was sent or changed. "
    "Tell the user that it was not approved, and ask what they would like instead."
)


@dataclass(frozen=True)
class Call:
    """A call and its outcome.

    `result` is what the tool returned, or `{"error": "..."}`. `content` is that result
    as the text that the model reads. `seconds` is how long the call took.
    """

    id: str
    name: str
    arguments: Json
    result: Any
    content: str = field(default="", repr=False)
    seconds: float = field(default=0.0, repr=False, compare=False)

    def message(self) -> Json:
        """Give the message that takes this result back to the model."""
        return {"role": "tool", "tool_call_id": self.id, "content": self.content}


Approve = Callable[[Call], bool | Awaitable[bool] | None]
OnCall = Callable[[Call], object]
Tools = dict[str, Tool]


def run_call(call: Any, tools: Tools, approve: Approve | None = None) -> Call:
    """Check one of a message's `tool_calls`, get any approval it needs, and run it."""
    tool_call = as_dict(call)

    refusal = refusal_for(tool_call, tools, approve)
    if refusal is not None:
        return refusal
    return run(tool_call, tools)


def run(tool_call: Json, tools: Tools) -> Call:
    """Run a call that only reads, or that has its approval. Give it with its result."""
    started = time.perf_counter()
    try:
        tool = find_tool(tool_call, tools)
        arguments = tool.check(tool_call["function"]["arguments"])
        # If this tool has no mark, any `@acts` function that it calls refuses to run.
        with running_call(tool_call["id"], may_act=tool.acts):
            # For a plain function, this is just `tool.function(**arguments)`.
            result = threads.run_to_end(
                tool.function, arguments, tool.timeout, tool.max_result
            )
            call = as_call(tool_call, result, tool.max_result)
    except Exception as error:
        log_failure(tool_call["function"]["name"], error)
        call = failed(tool_call, explain(error))

    return replace(call, seconds=time.perf_counter() - started)


def refusal_for(tool_call: Json, tools: Tools, approve: Approve | None) -> Call | None:
    """Ask for any approval that a call needs. Give its refusal, or None for a yes."""
    if not is_action(tool_call, tools):
        return None

    try:
        # Nobody is asked about a call whose arguments are wrong.
        tool = find_tool(tool_call, tools)
        tool.check(tool_call["function"]["arguments"])

        if approve is None:
            raise PermissionError(NOBODY_TO_ASK)

        answer = threads.wait_for(approve(as_call(tool_call)))
        # Only True itself is a yes. To `if`, the text "no" would be true as well.
        if answer is not True:
            raise PermissionError(REFUSED)
    except Exception as error:
        log_failure(tool_call["function"]["name"], error)
        return failed(tool_call, explain(error))

    return None


def find_tool(tool_call: Json, tools: Tools) -> Tool:
    """Give the tool that a call names, or raise an error that lists the real ones."""
    name = tool_call["function"]["name"]
    if name not in tools:
        names = json.dumps(list(tools))
        raise ValueError(f"There is no tool {short_json(name)}. The tools: {names}.")
    return tools[name]


def is_action(tool_call: Json, tools: Tools) -> bool:
    """Tell whether a call is for a tool that acts on the world."""
    name = tool_call["function"]["name"]
    return name in tools and tools[name].acts


def is_ready_for_approval(tool_call: Json, tools: Tools) -> bool:
    """Tell whether a call would act on the world if somebody said yes."""
    if not is_action(tool_call, tools):
        return False

    try:
        tool = find_tool(tool_call, tools)
        tool.check(tool_call["function"]["arguments"])
    except Exception:
        return False  # It cannot run, and its result will tell the model why.
    return True


def as_call(tool_call: Json, result: Any = None, limit: int = MAX_RESULT) -> Call:
    """Give a `Call` with this result, and with the text that the model reads of it."""
    function = tool_call["function"]
    arguments = parse_arguments(function["arguments"]) or {}
    result, content = prepare_result(result, limit)
    return Call(tool_call["id"], function["name"], arguments, result, content)


def failed(tool_call: Json, reason: str) -> Call:
    """Give a `Call` whose result is an error."""
    return as_call(tool_call, {"error": reason})


def batches(
    tool_calls: list[Json], tools: Tools, *, parallel: bool
) -> list[list[Json]]:
    """Split calls into the groups that run at the same time, and keep their order.

    With `parallel`, neighbours that only read share a group. Any other call is alone.
    """
    groups: list[list[Json]] = []
    can_join_last = False
    for tool_call in tool_calls:
        can_share = parallel and not is_action(tool_call, tools)
        if can_share and can_join_last:
            groups[-1].append(tool_call)
        else:
            groups.append([tool_call])
        can_join_last = can_share
    return groups


def run_together(batch: list[Json], tools: Tools) -> Iterable[Call]:
    """Run one group from `batches` at the same time. Give the calls in their order."""
    return threads.run_together(lambda tool_call: run(tool_call, tools), batch)
