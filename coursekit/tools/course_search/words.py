"""Split text into words, and list the ways in which a word may be written."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
INTRODUCTORY = frozenset(LISTS["introductory"].split())
FILLER = INTRODUCTORY | frozenset(LISTS["filler"].split())
SEARCH_FILLER = FILLER | frozenset(LISTS["asking"].split())
NO_PREFERENCE: list[str] = LISTS["no_preference"]
ENDINGS: list[str] = LISTS["endings"]
OTHER_NAMES: dict[str, list[str]] = LISTS["other_names"]
FIELDS: dict[str, str] = LISTS["fields"]
EXAMS: dict[str, str] = LISTS["exams"]

WORD = re.compile(r"[^\W_]+[#+]*")  # The signs belong to C# and C++.
EXAM_CODE = re.compile(r"\b[A-Z]{2}-\d{3,4}\b")
# "Get started with Git" is one phrase. "Functions for IoT" is a thing and its setting.
SETTING = re.compile(r" (?<!started )(?<!work )(?:by|for|in|on|using|with) ")


def split(text: str) -> list[str]:
    """Give the words of a text, without the punctuation between them."""
    return WORD.findall(normalize("NFKC", text))


def plain(text: str) -> str:
    """Give a text without its differences of case, spacing and punctuation."""
    return " ".join(split(text.lower()))


def forms(word: str) -> set[str]:
    """Give the word with each ending: for "securing", "secure", "security" and so on.

    Most of these are not English, and simply find nothing.
    """
    found = {word, f"{word}s"}
    if len(word) <= 3:  # "RAG" is no form of "rage".
        return found

    for ending in ENDINGS:
        stem = word.removesuffix(ending)
        if len(stem) >= 3:
            found.update(stem + other for other in ENDINGS)
    return found


def spellings(word: str) -> set[str]:
    """Give every form of a word and of its other names, as plain text."""
    found = set()
    for name in [word, *OTHER_NAMES.get(word, [])]:
        found |= forms(plain(name))
    return found


def fields_of(names: Iterable[str]) -> list[str]:
    """Give the fields of those roles or products that have one."""
    return [FIELDS[name] for name in names if name in FIELDS]


def every_form(keywords: list[str]) -> set[str]:
    """Give each single word with which a title might name one of these keywords."""
    found: set[str] = set()
    for keyword in keywords:
        for phrase in spellings(keyword):
            found.update(phrase.split())
    return found


class Title(NamedTuple):
    """A course's title, taken apart. All of it is in lower case."""

    text: str
    words: tuple[str, ...]  # Those that are not filler.
    main_words: tuple[str, ...]  # Those before an "in", a "for" or the like.
    names: tuple[str, ...]  # Those that had a capital letter, the first word aside.
    is_introduction: bool


@lru_cache(maxsize=50_000)
def read_title(title: str) -> Title:
    """Take a title apart, and remember the parts for the next search."""
    as_written = split(title)
    text = " ".join(as_written).lower()
    words = set(text.split())
    main_words = SETTING.split(text, maxsplit=1)[0].split()
    names = [word.lower() for word in as_written[1:] if not word.islower()]
    is_introduction = not words.isdisjoint(INTRODUCTORY)
    return Title(
        text, tuple(words - FILLER), tuple(main_words), tuple(names), is_introduction
    )
