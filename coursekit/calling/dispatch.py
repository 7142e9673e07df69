"""Run the calls that a model asked for. Whatever goes wrong becomes a result that it can read."""

from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby, islice
from typing import Any

from coursekit.support.call_ids import running_call_id

from .history import INTERRUPTED
from .quirks import as_dict, parse_arguments
from .results import MAX_RESULT, as_content, explain, redact
from .running import awaited, together, within
from .schema import Json
from .tool import Tool, brief

NOBODY_TO_ASK = (
    "Not done. This tool needs a person's approval, and there is nobody to ask."
)
REFUSED = (
    "Not done. This action was not approved, so nothing was sent or changed. "
    "Tell the user that it was not approved, and ask what they would like instead."
)
MOVED_ON = (
    "Not done. The user asked something else instead, so nothing was sent or changed."
)


@dataclass(frozen=True)
class Call:
    """A call and its outcome. `result` is what the tool returned, or `{"error": words}`."""

    id: str
    name: str
    arguments: Json
    result: Any
    content: str = field(default="", repr=False)  # the result as the model reads it

    def message(self) -> Json:
        return {"role": "tool", "tool_call_id": self.id, "content": self.content}


Approve = Callable[[Call], bool | Awaitable[bool] | None] | None
Tools = dict[str, Tool]


def run_call(call: Any, tools: Tools, approve: Approve = None) -> Call:
    """Check and run one entry of a reply's `tool_calls`."""
    entry = as_dict(call)
    return refusal(entry, tools, approve) or run(entry, tools)


def refusal(entry: Json, tools: Tools, approve: Approve) -> Call | None:
    """None if a call only reads, or is approved. Otherwise the call, with the reason why not."""
    try:
        if is_action(entry, tools):
            check(entry, tools)  # Nobody is asked about a call that could not run.
            if (
                not approve or awaited(approve(as_call(entry))) is not True
            ):  # "no" is true too
                raise PermissionError(REFUSED if approve else NOBODY_TO_ASK)
    except Exception as error:
        return as_call(entry, {"error": explain(entry["function"]["name"], error)})
    return None


def run(entry: Json, tools: Tools) -> Call:
    outer_id = running_call_id.set(entry["id"])
    try:
        tool, arguments = check(entry, tools)
        return as_call(
            entry, within(tool.timeout, lambda: drained(tool.function(**arguments)))
        )
    except Exception as error:
        return as_call(entry, {"error": explain(entry["function"]["name"], error)})
    finally:
        running_call_id.reset(outer_id)


def drained(returned: Any) -> Any:
    """A coroutine or a generator does its work only as it is read. A generator may never end."""
    result = awaited(returned)
    return list(islice(result, MAX_RESULT)) if isinstance(result, Iterator) else result


def check(entry: Json, tools: Tools) -> tuple[Tool, Json]:
    if (name := entry["function"]["name"]) not in tools:
        raise ValueError(
            f"There is no tool {brief(name)}. The tools: {as_content(list(tools))}."
        )
    return tools[name], tools[name].check(entry["function"]["arguments"])


def as_call(entry: Json, result: Any = None) -> Call:
    if isinstance(result, dict) and isinstance(
        error := result.get("error"), str | dict | list
    ):
        result = (
            redact(result) if error else result
        )  # whether it was raised or returned
    arguments = parse_arguments(entry["function"]["arguments"]) or {}
    return Call(
        entry["id"], entry["function"]["name"], arguments, result, as_content(result)
    )


def error_message(entry: Json, words: str) -> Json:
    return {
        "role": "tool",
        "tool_call_id": entry["id"],
        "content": f'{{"error": "{words}"}}',
    }


def is_action(entry: Json, tools: Tools) -> bool:
    return (name := entry["function"]["name"]) in tools and tools[name].acts


def needs_approval(entry: Json, tools: Tools) -> bool:
    try:
        return is_action(entry, tools) and bool(check(entry, tools))
    except Exception:  # The model will be told, and there is nothing to approve.
        return False


def batches(entries: list[Json], tools: Tools, parallel: bool) -> Iterator[list[Json]]:
    """Each call alone and in order. With `parallel`, neighbours that only read go together."""
    runs = groupby(
        entries, lambda e: "read" if parallel and not is_action(e, tools) else object()
    )
    return (list(neighbours) for _, neighbours in runs)


def run_batch(
    batch: list[Json], tools: Tools, approve: Approve, history: list[Json]
) -> list[Call]:
    """Run some reads or one action, and add the results to `history`."""
    if refused := refusal(batch[0], tools, approve):
        history.append(refused.message())
        return [refused]
    # Written before a tool starts, so that not even Ctrl-C can make it run a second time.
    calls, start = [], len(history)
    history += [error_message(entry, INTERRUPTED) for entry in batch]
    for place, call in enumerate(
        together(lambda entry: run(entry, tools), batch), start
    ):
        history[place] = call.message()
        calls.append(call)
    return calls
