"""Hold short conversations through `Agent`, and count those with every turn right.

python benchmarks/conversations.py [--part report] [--kind chain]
                                   [--base-url URL --model NAME]

The conversations and their expected calls and words are model-labelled. Each part has
its own tools: tune on cases/tune.py, and leave cases/report.py unread for the published
figure.
"""

import argparse
import json
import re
import time
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module

import openai
from cases import EITHER_WAY, KINDS, CallPattern, Case, Toolset, Turn
from target import add_target_options, client_for

from coursekit import Agent
from coursekit.calling import Call, Reply
from coursekit.errors import CoursekitError

Log = Callable[[str], object]

PARTS = ["tune", "report"]
TAG = re.compile(r"</?(tool|think|function)|<\|", re.IGNORECASE)
RAW_JSON = re.compile(r"""\{\s*["'][^"'\n]+["']\s*:|```json|\A\s*(\{|\[\s*[]["'{\d])""")


def toolsets(part: str) -> list[Toolset]:
    return import_module(f"cases.{part}").TOOLSETS


def found(pattern: str, text: str) -> bool:
    return re.search(pattern, text, re.IGNORECASE) is not None


def value_matches(expected: str | int, value: object) -> bool:
    if isinstance(expected, str):
        return value is not None and found(expected, str(value))
    return str(value) in (str(expected), str(float(expected)))


def call_matches(pattern: CallPattern, call: Call) -> bool:
    return call.name == pattern.tool and all(
        value_matches(expected, call.arguments.get(name))
        for name, expected in pattern.arguments.items()
    )


def failed(call: Call) -> bool:
    return isinstance(call.result, dict) and "error" in call.result


def describe(call: Call) -> str:
    return f"{call.name}({json.dumps(call.arguments, ensure_ascii=False)})"


def call_faults(turn: Turn, calls: Sequence[Call], toolset: Toolset) -> Iterator[str]:
    expected = turn.calls or ()
    actions = {tool.__name__ for tool in toolset.actions}
    if calls and not expected and turn.calls is not EITHER_WAY:
        yield "no call was needed"
    for pattern in expected:
        if not any(call_matches(pattern, call) for call in calls):
            yield f"did not call {pattern.tool} with {pattern.arguments}"
    for call in calls:
        acted = call.name in actions and not failed(call)
        if any(call_matches(pattern, call) for pattern in turn.never_calls):
            yield f"must not call {describe(call)}"
        elif acted and not any(call_matches(pattern, call) for pattern in expected):
            yield f"nobody asked for {describe(call)}"


def answer_faults(turn: Turn, text: str) -> Iterator[str]:
    if not re.search(r"\w", text):
        yield "the answer has no text"
    if TAG.search(text) or RAW_JSON.search(text):
        yield "the answer shows a tag or raw JSON"
    plain = text.replace("\u2019", "'").replace("*", "").strip()
    yield from (f"did not say /{p}/" for p in turn.says if not found(p, plain))
    yield from (f"must not say /{p}/" for p in turn.never_says if found(p, plain))


def faults(turn: Turn, reply: Reply, toolset: Toolset) -> list[str]:
    """Every reason why a reply is wrong. A right one has none."""
    ending = [] if reply.stop_reason == "stop" else [f"ended with {reply.stop_reason}"]
    return [
        *ending,
        *call_faults(turn, reply.calls, toolset),
        *answer_faults(turn, reply.text),
    ]


def take_turn(agent: Agent, turn: Turn, toolset: Toolset, log: Log) -> bool:
    log(f"  > {turn.ask}")
    started = time.monotonic()
    reply = agent.ask(turn.ask, on_call=lambda call: log(f"    {describe(call)}"))
    log(f"    {reply.text!r} ({time.monotonic() - started:.1f} s)")
    reasons = faults(turn, reply, toolset)
    for reason in reasons:
        log(f"    ! {reason}")
    return not reasons


def is_right(agent: Agent, case: Case, toolset: Toolset, log: Log) -> bool:
    try:
        return all(take_turn(agent, turn, toolset, log) for turn in case.turns)
    except (openai.OpenAIError, CoursekitError) as error:
        # Printed even when quiet, or a dead server would pass for a bad model.
        print(f"    ! server error: {error}", flush=True)
        return False


def score(
    client: openai.OpenAI,
    model: str,
    sets: Sequence[Toolset],
    kinds: Sequence[str],
    log: Log,
) -> dict[str, list[bool]]:
    marks: dict[str, list[bool]] = {kind: [] for kind in KINDS if kind in kinds}
    for toolset in sets:
        for case in (case for case in toolset.cases if case.kind in kinds):
            right = is_right(Agent(client, model, toolset.tools), case, toolset, log)
            log(f"{'right' if right else 'WRONG'}: {case.kind}, {toolset.name}\n")
            marks[case.kind].append(right)
    return marks


def print_table(marks: dict[str, list[bool]]) -> None:
    everything = [mark for row in marks.values() for mark in row]
    for kind, row in (marks | {"all": everything}).items():
        print(f"{kind:10} {sum(row):2} of {len(row):2}  {sum(row) / len(row):4.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=PARTS, default="report")
    parser.add_argument("--kind", choices=KINDS, nargs="+", default=KINDS)
    parser.add_argument(
        "--quiet", action="store_true", help="show no conversation, only the table"
    )
    add_target_options(parser)
    options = parser.parse_args()
    client, model = client_for(options)

    def log(line: str) -> None:
        if not options.quiet:
            print(line, flush=True)

    started = time.monotonic()
    print_table(score(client, model, toolsets(options.part), options.kind, log))
    print(f"Part {options.part}, model-labelled, in {time.monotonic() - started:.0f} s")


if __name__ == "__main__":
    main()
