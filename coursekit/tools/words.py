"""Reduce text to terms, so that "securing apps" and "application security" meet."""

import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache

# Not `snowballstemmer.stemmer`, which changes to another library when that one is installed.
from snowballstemmer.english_stemmer import EnglishStemmer

# Words that say nothing about the subject of a course.
FILLER = """a about all an and any are as at be best by can do for from good how i i'm in into is it
    me my no not of on or some the to use using want what with without you your
    class classes course courses learn learning lesson lessons level module modules skills training
    tutorial tutorials microsoft ms programming
    concepts describe discover essentials explore fundamentals get getting introduction overview
    started"""
NO_SUBJECT = frozenset(FILLER.split())
OTHER_NAMES = {
    ".NET": ["dotnet"],
    "administrator": ["admin", "sysadmin", "it professional"],
    "AI": ["artificial intelligence"],
    "analysis": ["analytics", "analyse", "analyze"],
    "app": ["application"],
    "C#": ["csharp", "c sharp"],
    "container": ["containerized", "containerization"],
    "database": ["db"],
    "deep learning": ["neural network"],
    "developer": ["programmer", "software engineer"],
    "Entra ID": ["azure ad", "azure active directory"],
    "generative AI": ["genai", "gen ai", "llm", "large language model"],
    "Higher Ed Educator": ["professor", "lecturer"],
    "IoT": ["internet of things"],
    "K-12 Educator": ["teacher"],
    "Kubernetes": ["k8s", "aks"],
    "machine learning": ["ml", "data science"],
    "Microsoft 365": ["m365"],
    "Power BI": ["powerbi"],
    "security": ["cybersecurity", "cyber security"],
    "virtual machine": ["vm"],
    "Visual Studio Code": ["vs code", "vscode"],
    "visualization": ["visualisation"],
}
USUAL_NAME = {other: usual for usual, others in OTHER_NAMES.items() for other in others}
OTHER_NAME = re.compile(rf"\b({'|'.join(USUAL_NAME)})s?\b", re.IGNORECASE | re.ASCII)
# These names are one word each, because their parts mean something else alone.
WORD = re.compile(r"(?:machine|deep) learning|microsoft 365|\.net\b|\w+(?:'\w+)?[#+]*", re.I)
TYPO = 0.8  # How alike two spellings must be for one to pass as the other.


def tidy(text: str) -> str:
    """Text without the differences of width, apostrophes, hyphens and spacing."""
    text = unicodedata.normalize("NFKC", text).replace("’", "'")
    return " ".join(re.sub("[-_]", " ", text).split())


def plain(text: str) -> str:
    return tidy(text).casefold()


def keywords(text: str) -> list[str]:
    """The words that carry the meaning, each under its usual name."""
    renamed = OTHER_NAME.sub(lambda match: USUAL_NAME[match[1].lower()], tidy(text))
    return [word for word in WORD.findall(renamed) if word.casefold() not in NO_SUBJECT]


def terms(text: str) -> frozenset[str]:
    return frozenset(map(stem, keywords(text)))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    return str(EnglishStemmer().stemWord(word.casefold()))


def nearest(word: str, known: Iterable[str]) -> str | None:
    """The known word that this one may be a typo of. A typo seldom changes the first letter."""
    typed = word.casefold()
    candidates = {other.casefold(): other for other in known if other.casefold()[0] == typed[0]}
    close = get_close_matches(typed, candidates, n=1, cutoff=TYPO)
    return candidates[close[0]] if close else None
