"""Lesson 11's test set. A language model wrote and labelled it, and no person has checked it.

Each question has the calls that it needs. An argument has the list of its accepted values, and ""
among them means that it may be left out.
"""

import json
from pathlib import Path

QUESTIONS = [
    case | {"expected": [tuple(call) for call in case["expected"]]}
    for case in json.loads(Path(__file__).with_suffix(".json").read_bytes())
]
