"""Find the courses on a subject, and weigh how surely each is about it."""

from collections import defaultdict
from collections.abc import Sequence
from math import prod

from coursekit.tools.course_search.index import Catalog, Place
from coursekit.tools.course_search.words import spellings

Weights = dict[int, float]  # From a course's number to a weight of at most 1.

# A word's weight, by where the course has it. The surest place is last.
PLACES: dict[Place, float] = {"summary": 0.05, "tags": 0.25, "path": 0.5, "title": 1.0}
ONLY_PRODUCT = 1.0  # A course on Azure alone need not say "Azure" in its title.
IN_PASSING = PLACES["tags"]  # Up to this weight, a course only mentions the word.


def match(subject: list[str], catalog: Catalog) -> tuple[list[str], Weights]:
    """Give the words of the subject that were kept, and the courses that have them.

    If no course has every word, keep as many as one course has. But a word that no
    course has is never dropped, since "Google Cloud" is not just any cloud.
    """
    if not all(catalog.has(spellings(word)) for word in subject):
        return [], {}

    by_word = {word: weigh(word, catalog) for word in subject}

    # Group the courses by the words that they have.
    groups: dict[tuple[str, ...], Weights] = defaultdict(dict)
    for number in about_any(by_word):
        words = tuple([word for word in subject if number in by_word[word]])
        groups[words][number] = prod([by_word[word][number] for word in words])

    usable = [words for words in groups if says_enough(words, subject, catalog)]
    if not usable:
        return [], {}

    kept = max(usable, key=lambda words: (length(words), names(words, catalog), words))
    return list(kept), groups[kept]


def weigh(word: str, catalog: Catalog) -> Weights:
    """Give the courses that have a word, each with the weight of its surest place."""
    phrases = spellings(word)
    weights: Weights = {}
    for place, weight in PLACES.items():
        weights.update(dict.fromkeys(catalog.find(phrases, place), weight))
    weights.update(dict.fromkeys(catalog.on_one_product(phrases), ONLY_PRODUCT))
    return weights


def about_any(by_word: dict[str, Weights]) -> set[int]:
    """Give the courses that do more than mention at least one of the words."""
    numbers: set[int] = set()
    for weights in by_word.values():
        numbers.update(number for number in weights if weights[number] > IN_PASSING)
    return numbers


def says_enough(words: Sequence[str], subject: list[str], catalog: Catalog) -> bool:
    """Tell whether these words can stand for the subject: "first" is no "first aid"."""
    is_most = length(words) > length(subject) / 2
    return is_most or names(words, catalog) > 0


def names(words: Sequence[str], catalog: Catalog) -> int:
    """Count the words that name a known subject or product."""
    return sum(catalog.is_name(word) for word in words)


def length(words: Sequence[str]) -> int:
    """Count the words, and each word of a name such as "Power BI"."""
    return len(" ".join(words).split())
