"""Score a reply's calls by BFCL's rules: right function, right arguments, any order."""

import re
from itertools import permutations

from coursekit.support.data import Json

NamedCall = tuple[str, Json]  # a function's name, and its arguments


def calls_match(calls: list[NamedCall], expected: list[NamedCall]) -> bool:
    """Tell whether the calls are the expected ones, in any order.

    In `expected`, each argument has a list of the values that are accepted. A "" in
    that list means that the argument may be left out.
    """
    if len(calls) != len(expected):
        return False
    return any(all(map(call_matches, calls, order)) for order in permutations(expected))


def call_matches(call: NamedCall, expected: NamedCall) -> bool:
    name, arguments = call
    expected_name, accepted = expected
    return name == expected_name and arguments_match(arguments, accepted)


def arguments_match(arguments: Json, accepted: Json) -> bool:
    if any(name not in accepted for name in arguments):
        return False

    for name, options in accepted.items():
        if name in arguments:
            is_right = any(value_matches(arguments[name], option) for option in options)
        else:
            is_right = "" in options
        if not is_right:
            return False
    return True


def value_matches(value: object, accepted: object) -> bool:
    if isinstance(accepted, dict):
        # A dict's fields are matched as arguments are. One value is a list of one.
        fields = {
            name: options if isinstance(options, list) else [options]
            for name, options in accepted.items()
        }
        return isinstance(value, dict) and arguments_match(value, fields)

    if isinstance(accepted, list):
        if not isinstance(value, list) or len(value) != len(accepted):
            return False
        return all(map(value_matches, value, accepted))

    if isinstance(accepted, str):
        return isinstance(value, str) and normalize(value) == normalize(accepted)

    # In Python, True == 1. Here they differ.
    if isinstance(value, bool) != isinstance(accepted, bool):
        return False
    return value == accepted


def normalize(text: str) -> str:
    """Drop what BFCL ignores, so that "April 1, 2024" equals "april 1 2024"."""
    bare = re.sub(r"[ ,./\-_*^]", "", text)
    return bare.lower().replace("'", '"')
