"""Reduce text to keywords, so that "Intro to containers" and "a container course" meet."""

import re
import unicodedata
from functools import lru_cache

FILLER = frozenset(
    re.split(
        r"\s+",
        """a about an and are as at by for from how i in into is it me my of on or the to use using
        what with you your want new microsoft ms learn learning course courses class classes module
        modules training tutorial tutorials skill skills beginner beginners intermediate advanced
        intro introduction introductory describe explore discover get getting started first
        basic basics fundamental fundamentals concept concepts essentials overview""",
    )
)
SPELLINGS = {
    "ai": ["artificial intelligence"],
    "generative ai": ["genai", "gen ai", "llm", "llms", "large language models"],
    "ml": ["machine learning", "data science", "data scientist"],
    "deep ml": ["deep learning", "neural networks"],
    "analysis": ["analytics", "analyze", "analyse", "analyzing", "analyst"],
    "visualization": ["visualize", "visualisation"],
    "administrator": ["admin", "admins", "administration", "sysadmin", "it professional"],
    "code": ["coding", "programming"],
    "security": ["cybersecurity", "cyber security", "secure"],
    "c#": ["csharp", "c sharp"],
    "dotnet": [".net"],
    "aspnet": ["asp.net"],
    "kubernetes": ["k8s", "aks"],
    "iot": ["internet of things"],
    "app": ["application", "applications"],
    "database": ["db"],
    "virtual machine": ["vm", "vms"],
    "visual studio code": ["vs code", "vscode"],
    "power bi": ["powerbi"],
    "m365": ["microsoft 365", "ms 365"],
    "entra id": ["azure ad", "azure active directory"],
}
USUAL = {other: usual for usual, others in SPELLINGS.items() for other in others}
OTHER_SPELLING = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, USUAL))})(?!\w)")


def plain(text: str) -> str:
    """Text without the differences of case, width, hyphens and spacing."""
    return " ".join(re.sub("[-_]", " ", unicodedata.normalize("NFKC", text).casefold()).split())


def keywords(text: str) -> frozenset[str]:
    respelled = OTHER_SPELLING.sub(lambda match: USUAL[match[0]], plain(text))
    return frozenset(stem(w) for w in re.findall(r"\w+[#+]*", respelled) if w not in FILLER)


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return re.sub(r"(?<=\w{3})(ing|ments?|ies|es|ed|e|y|s)$", "", word)
