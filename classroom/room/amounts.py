"""Read a number of tokens as a teacher types it, in the terminal or on the board."""

import re
from decimal import Decimal

from classroom.room.limits import MAX_BUDGET

THOUSANDS_MARK = re.compile(r"[,_\s](?=\d{3}(?![\dkm]))")  # "1,500k" could be either.
AMOUNT = re.compile(r"(\d+|\d+\.\d+(?= ?[km])) ?([km]?)")
SCALES = {"": 1, "k": 1000, "m": 1_000_000}


def tokens(typed: str) -> int:
    """Read "200000", "200,000", "200k" or "1.5M". Anything else is a ValueError."""
    bare = THOUSANDS_MARK.sub("", typed.strip().lower())
    match = AMOUNT.fullmatch(bare)
    if not match:
        raise ValueError("Give a number of tokens, such as 500000, 500k or 2M.")

    amount = Decimal(match[1]) * SCALES[match[2]]
    if amount > MAX_BUDGET:
        raise ValueError(f"The most is {MAX_BUDGET:,} tokens.")
    return int(amount)
