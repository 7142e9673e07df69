"""Reduce text to terms, so that "securing apps" and "application security" meet."""

import re
import tomllib
import unicodedata
from functools import lru_cache
from pathlib import Path

# Not `snowballstemmer.stemmer`, which changes to another library when that one is installed.
from snowballstemmer.english_stemmer import EnglishStemmer

LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
FILLER = frozenset(LISTS["filler"])
USUAL_NAME = {other: usual for usual, others in LISTS["other_names"].items() for other in others}
OTHER_NAME = re.compile(rf"\b({'|'.join(USUAL_NAME)})s?\b", re.IGNORECASE | re.ASCII)
# These names are one word each, because their parts mean something else alone.
WORD = re.compile(r"(?:machine|deep) learning|microsoft 365|\.net\b|\w+(?:'\w+)?[#+]*", re.I)


def tidy(text: str) -> str:
    """Text without the differences of width, apostrophes, hyphens and spacing."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return " ".join(re.sub("[-_]", " ", text).split())


def plain(text: str) -> str:
    return tidy(text).casefold()


def keywords(text: str) -> list[str]:
    """The words that carry the meaning, each under its usual name."""
    renamed = OTHER_NAME.sub(lambda match: USUAL_NAME[match[1].lower()], tidy(text))
    return [word for word in WORD.findall(renamed) if word.casefold() not in FILLER]


def terms(text: str) -> frozenset[str]:
    return frozenset(map(stem, keywords(text)))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(word.casefold()))
