"""Hold short conversations through `Agent`, and count those in which every turn is right.

python benchmarks/conversations.py [--part report] [--base-url URL --model NAME]

The conversations and their expected calls and words are model-labelled. A turn is right when each
expected call is made (and none, if none is expected), the answer holds each expected pattern, the
turn ends normally, and the answer is prose with no tag in it.
"""

import argparse
import json
import os
import re
from collections import defaultdict
from pathlib import Path

import made_up_tools as made_up
from target import add_target_options, client_for

from coursekit import Agent, notices, tools
from coursekit.calling import Reply
from coursekit.course.scoring import Json

TOOLS = {
    "courses": [tools.search_courses, tools.get_course_details],
    "everyday": [tools.calculator, tools.get_current_weather, tools.search_web, tools.current_time],
    "office": [made_up.get_manager, made_up.get_phone_number],
    "travel": [made_up.find_flight, made_up.get_gate],
    "shop": [made_up.get_latest_order, made_up.track_order, made_up.get_price],
    "library": [made_up.find_book, made_up.count_copies],
    "house": [made_up.set_thermostat, made_up.get_battery_level],
}
NOT_PROSE = re.compile(r"</?tool|\A\s*(\Z|[\[{])")


def is_right(turn: Json, reply: Reply) -> bool:
    calls = "\n".join(f"{call.name}({json.dumps(call.arguments)})" for call in reply.calls)
    print(f"  > {turn['ask']}\n    {calls!r}\n    {reply.text!r}", flush=True)
    return (
        reply.stop_reason == "stop"
        and bool(reply.calls) == bool(turn["calls"])
        and all(re.search(pattern, calls, re.IGNORECASE) for pattern in turn["calls"])
        and all(re.search(pattern, reply.text, re.IGNORECASE) for pattern in turn["says"])
        and not NOT_PROSE.search(reply.text)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["tune", "report"], default="report")
    add_target_options(parser)
    options = parser.parse_args()
    os.environ["COURSEKIT_OFFLINE"] = "1"  # the expected answers are the samples'
    client, model = client_for(options)
    lines = Path(__file__).with_suffix(".jsonl").read_text("utf-8").splitlines()
    scores: dict[str, list[bool]] = defaultdict(list)
    for case in (case for case in map(json.loads, lines) if case["part"] == options.part):
        agent = Agent(client, model, TOOLS[case["tools"]])
        with notices.collect():
            right = all(is_right(turn, agent.ask(turn["ask"])) for turn in case["turns"])
        print("right" if right else "WRONG", case["kind"], flush=True)
        scores[case["kind"]].append(right)
    scores["all"] = [mark for marks in scores.values() for mark in marks]
    for kind, marks in scores.items():
        print(f"{kind:12} {sum(marks):2} of {len(marks)}")


if __name__ == "__main__":
    main()
