"""Score a reply's calls by BFCL's rules: right function, right arguments, in any order."""

import re
from itertools import permutations
from typing import Any

from coursekit.calling import Json


def calls_match(
    calls: list[tuple[str, Json]], expected: list[tuple[str, Json]]
) -> bool:
    """`expected` gives, for each argument of each call, the accepted values. "" means left out."""
    fits = [
        [name == n and arguments_match(a, e) for n, e in expected] for name, a in calls
    ]
    orders = permutations(range(len(expected))) if len(calls) == len(expected) else []
    return any(all(fits[i][j] for i, j in enumerate(order)) for order in orders)


def arguments_match(arguments: Json, accepted: Json) -> bool:
    return arguments.keys() <= accepted.keys() and all(
        any(value_matches(arguments[name], option) for option in options)
        if name in arguments
        else "" in options
        for name, options in accepted.items()
    )


def value_matches(value: Any, accepted: Any) -> bool:
    if isinstance(accepted, dict):
        options = {k: v if isinstance(v, list) else [v] for k, v in accepted.items()}
        return isinstance(value, dict) and arguments_match(value, options)
    if isinstance(accepted, list):
        same_length = isinstance(value, list) and len(value) == len(accepted)
        return same_length and all(map(value_matches, value, accepted))
    if isinstance(accepted, str):
        return isinstance(value, str) and standard(value) == standard(accepted)
    return isinstance(value, bool) == isinstance(accepted, bool) and value == accepted


def standard(text: str) -> str:
    """BFCL ignores case, spaces and some punctuation: "April 1, 2024" is "april 1 2024"."""
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
