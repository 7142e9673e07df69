"""Run the calls that a model asked for. Whatever goes wrong becomes a result that it can read."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .arguments import brief, parse_arguments
from .quirks import as_dict
from .results import as_content, explain, without_secrets
from .running import awaited, in_thread, within
from .schema import Json
from .tool import Tool

NOBODY_TO_ASK = "Not done. This tool needs a person's approval, and there is nobody to ask."
REFUSED = (
    "Not done. This action was not approved, so nothing was sent or changed. "
    "Tell the user that it was not approved, and ask what they would like instead."
)
MOVED_ON = "Not done. The user asked something else instead, so nothing was sent or changed."
INTERRUPTED = "Interrupted while it ran. It may have taken effect: check before you call it again."

running_call_id: ContextVar[str | None] = ContextVar("running_call_id", default=None)


@dataclass(frozen=True)
class Call:
    """A call and its outcome. `result` is what the tool returned, or `{"error": words}`."""

    id: str
    name: str
    arguments: Json
    result: Any
    content: str = field(default="", repr=False)  # the result as the model reads it

    def message(self) -> Json:
        """The message that takes the result back to the model."""
        return {"role": "tool", "tool_call_id": self.id, "content": self.content}


Approve = Callable[[Call], bool | Awaitable[bool] | None]


def run_call(call: Any, tools: dict[str, Tool], approve: Approve | None = None) -> Call:
    """Check and run one entry of a reply's `tool_calls`."""
    return prepare(as_dict(call), tools, approve)()


def prepare(entry: Json, tools: dict[str, Tool], approve: Approve | None) -> Callable[[], Call]:
    """Check a call and get its approval. The function that this returns does the rest."""
    name, text = entry["function"]["name"], entry["function"]["arguments"]
    call = Call(entry["id"], name, parse_arguments(text) or {}, None)
    try:
        if not (tool := tools.get(name)):
            raise ValueError(f"There is no tool {brief(name)}. The tools: {as_content([*tools])}.")
        arguments = tool.check(text)
        # Only True is a yes: the string "no" is a true value too.
        if tool.acts and not (approve and awaited(approve(call)) is True):
            raise PermissionError(REFUSED if approve else NOBODY_TO_ASK)
    except Exception as error:
        return partial(finished, call, {"error": explain(name, error)})
    return partial(run, call, tool, arguments)


def run(call: Call, tool: Tool, arguments: Json) -> Call:
    outer = running_call_id.set(call.id)
    try:
        return finished(call, within(tool.timeout, lambda: awaited(tool.function(**arguments))))
    except Exception as error:
        return finished(call, {"error": explain(call.name, error)})
    finally:
        running_call_id.reset(outer)


def finished(call: Call, result: Any) -> Call:
    result = without_secrets(result)
    return Call(call.id, call.name, call.arguments, result, as_content(result))


def run_calls(
    entries: list[Json],
    tools: dict[str, Tool],
    approve: Approve | None,
    messages: list[Json],
    parallel: bool,
    on_call: Callable[[Call], object] | None,
) -> list[Call]:
    """Run a reply's calls, and add their results to `messages`."""
    calls: list[Call] = []
    for batch in batches(entries, tools) if parallel else [[entry] for entry in entries]:
        jobs = [prepare(entry, tools, approve) for entry in batch]
        # Written before the tool starts, so that not even Ctrl-C can make it run a second time.
        results = [error_message(entry, INTERRUPTED) for entry in batch]
        messages += results
        jobs = [in_thread(job).result for job in jobs] if len(jobs) > 1 else jobs
        for job, result in zip(jobs, results, strict=True):
            calls.append(job())
            result.update(calls[-1].message())
        if on_call:
            for call in calls[-len(batch) :]:
                on_call(call)
    return calls


def batches(entries: list[Json], tools: dict[str, Tool]) -> list[list[Json]]:
    """Neighbours that only read go together. A call that acts goes alone, in its place."""
    groups: list[list[Json]] = [[]]
    for entry in entries:
        if (tool := tools.get(entry["function"]["name"])) and tool.acts:
            groups += [[entry], []]
        else:
            groups[-1].append(entry)
    return [group for group in groups if group]


def needing_approval(entries: list[Json], tools: dict[str, Tool]) -> list[Call]:
    """The calls that `approve` would be asked about. None of them is run."""
    asked: list[Call] = []
    for entry in entries:
        prepare(entry, tools, asked.append)
    return asked


def error_message(entry: Json, words: str) -> Json:
    return {"role": "tool", "tool_call_id": entry["id"], "content": as_content({"error": words})}
