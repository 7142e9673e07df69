"""Lesson 11's test set. It is model-labelled, and no person has checked it."""

import json
from pathlib import Path

from coursekit.support.data import Json


def read_questions() -> list[Json]:
    """Give the cases, with each expected call as a (name, arguments) pair."""
    cases: list[Json] = json.loads(Path(__file__).with_suffix(".json").read_bytes())
    for case in cases:
        case["expected"] = [tuple(call) for call in case["expected"]]
    return cases


QUESTIONS = read_questions()
