"""Make what someone typed into a name that is theirs alone."""

import unicodedata
from collections.abc import Iterable
from itertools import count

from classroom.room.limits import MAX_NAME_CHARACTERS
from classroom.room.refusals import Refusal
from coursekit.support.text import IN_PROSE

BLANK_LETTERS = "\u115f\u1160\u3164\uffa0"  # Hangul's fillers, which show as nothing


def clean_name(typed: str) -> str:
    """Give the name without stray spaces, or the invisible marks that a paste adds."""
    spaced = " ".join(unicodedata.normalize("NFC", typed).split())
    name = " ".join("".join(filter(is_writing, spaced)).split())

    if not any(character.isalnum() for character in name):
        raise Refusal(400, "bad_name", "Type your name, with at least one letter.")
    if len(name) > MAX_NAME_CHARACTERS:
        message = f"A name may have at most {MAX_NAME_CHARACTERS} characters."
        raise Refusal(400, "bad_name", message)
    return name


def is_writing(character: str) -> bool:
    if character in BLANK_LETTERS:
        return False
    return character.isprintable() or character in IN_PROSE


def unused_name(name: str, others: Iterable[str]) -> str:
    """Give "Ana" to the first Ana, and "Ana (2)" to the next."""
    taken = {likeness(other) for other in others}
    if likeness(name) not in taken:
        return name

    numbered = (f"{name} ({number})" for number in count(2))
    return next(each for each in numbered if likeness(each) not in taken)


def likeness(name: str) -> str:
    """Give the same text for names that differ only in case, width or joiners."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(character for character in folded if character.isprintable())
