"""Lesson 11's test set. A language model wrote and labelled it, and no person has checked it."""

import json
from pathlib import Path

_cases = json.loads(Path(__file__).with_suffix(".json").read_bytes())
QUESTIONS = [case | {"expected": list(map(tuple, case["expected"]))} for case in _cases]
