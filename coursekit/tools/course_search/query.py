"""Read a model's arguments as a subject, levels and roles, and say how."""

import re
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import lru_cache

from coursekit.errors import ToolError, check_length
from coursekit.tools.course_search.index import Catalog
from coursekit.tools.course_search.words import (
    EXAMS,
    NO_PREFERENCE,
    OTHER_NAMES,
    SEARCH_FILLER,
    plain,
    spellings,
    split,
)

LEVELS = ["beginner", "intermediate", "advanced"]
LONGEST_NAME = 4  # words
MAKER_AND_WORD = re.compile(r"(Azure|Microsoft) \w+")
LOOSE_EXAM_CODE = re.compile(r"(ai|az|dp|gh|mb|md|ms|pl|sc)(\d{3,})")


@dataclass
class Query:
    """What a learner is looking for."""

    subject: list[str] = field(default_factory=list)
    levels: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # From id to name.

    def lowest_level(self) -> str:
        """Give the lowest level asked for. With none, it is safest to start low."""
        return min(self.levels, key=LEVELS.index, default="beginner")

    def __str__(self) -> str:
        """Give words such as "advanced courses on 'GitHub' for the Developer role"."""
        text = "courses"
        if self.levels:
            text = f"{' or '.join(self.levels)} {text}"
        if self.subject:
            text += f" on '{' '.join(self.subject)}'"
        if self.roles:
            text += f" for the {' or '.join(self.roles.values())} role"
        return text


def read_query(
    arguments: dict[str, str | None], catalog: Catalog
) -> tuple[Query, list[str]]:
    """Give the query, and a note on each argument that was not taken word for word."""
    all_words = []
    notes = []
    for name, text in arguments.items():
        check_length(name, text or "")
        if not text or means_no_preference(name, text):
            continue

        words = read_argument(name, text, catalog)
        all_words += words
        if not words:
            notes.append(f"I left '{text}' out of the search.")
        elif not is_as_given(name, text, words, catalog):
            notes.append(f"I took '{text}' to mean {as_query(words, catalog)}.")

    return as_query(all_words, catalog), notes


def means_no_preference(name: str, text: str) -> bool:
    """Tell whether an argument is such as "any", "none" or "all levels"."""
    words = (
        text.strip(" .\n").lower().removesuffix(f" {name}s").removesuffix(f" {name}")
    )
    return words in NO_PREFERENCE


def read_argument(name: str, text: str, catalog: Catalog) -> list[str]:
    """Give an argument's keywords. A level or a role keeps only those that it knows."""
    words = keywords(text, catalog)
    if name == "level":
        levels = [word for word in words if word in LEVELS]
        if not levels:
            raise ToolError(
                f"Unknown level '{text}'. Use beginner, intermediate or advanced."
            )
        return levels

    if name == "role":
        roles = catalog.roles.values()
        named = [word for word in words if word in LEVELS or catalog.is_name(word)]
        # A word such as "analyst" is a part of several roles.
        return named or [role for role in roles if plain(text) in plain(role).split()]

    return words


def is_as_given(name: str, text: str, words: list[str], catalog: Catalog) -> bool:
    """Tell whether every word was kept, and as what its argument is for."""
    query = as_query(words, catalog)
    if name == "role":
        return plain(text) == plain(" ".join(query.roles.values()))
    if name == "level":
        return plain(text) == plain(" ".join(query.levels))

    subject = plain(" ".join(query.subject))
    return plain(text) in (subject, f"{subject}s")  # A plural is the same subject.


def as_query(words: list[str], catalog: Catalog) -> Query:
    """Sort keywords into levels, roles and the rest, which is the subject."""
    role_ids = {name: role_id for role_id, name in catalog.roles.items()}
    query = Query()
    for word in dict.fromkeys(words):
        if word in LEVELS:
            query.levels.append(word)
        elif word in role_ids:
            query.roles[role_ids[word]] = word
        else:
            query.subject.append(word)
    return query


def keywords(text: str, catalog: Catalog) -> list[str]:
    """Give the words that carry the meaning, each under its usual name."""
    names = known_names(catalog)
    words = [mend_typo(word, catalog) for word in split(text)]
    found = []
    while words:
        keyword, length = first_keyword(words, names)
        words = words[length:]
        if keyword in EXAMS and not names_exam(keyword, catalog):
            keyword = EXAMS[keyword]
        if keyword.lower() not in SEARCH_FILLER:
            found.append(keyword)
    return found


def names_exam(code: str, catalog: Catalog) -> bool:
    """Tell whether some course's title or path has an exam's code."""
    phrases = [plain(code)]
    return bool(catalog.find(phrases, "title") or catalog.find(phrases, "path"))


def first_keyword(words: list[str], names: dict[str, str]) -> tuple[str, int]:
    """Give the longest name that the words begin with, and how many words it takes."""
    for length in range(min(len(words), LONGEST_NAME), 0, -1):
        joined = "".join(words[:length]).lower()
        name = names.get(joined) or names.get(joined.removesuffix("s"))
        if name:
            return name, length

        code = LOOSE_EXAM_CODE.fullmatch(joined)
        if code:
            return f"{code[1].upper()}-{code[2]}", length

    return words[0], 1


@lru_cache(maxsize=1)
def known_names(catalog: Catalog) -> dict[str, str]:
    """Map each name to the usual one. With no spaces, "PowerBI" meets "Power BI"."""
    names = {}
    for name in [*catalog.products.values(), *catalog.roles.values()]:
        # "Azure DevOps" is best read as two words, since a title may have only one.
        if not MAKER_AND_WORD.fullmatch(name):
            names[without_spaces(name)] = name
    for usual, others in OTHER_NAMES.items():
        for name in others:
            names[without_spaces(name)] = usual
    for usual in OTHER_NAMES:
        names[without_spaces(usual)] = usual
    return names


def without_spaces(name: str) -> str:
    """Give a name as `known_names` has it."""
    return plain(name).replace(" ", "")


def mend_typo(word: str, catalog: Catalog) -> str:
    """Mend a typo only into a name. Among all words, "baking" would be "banking"."""
    lower = word.lower()
    if len(word) < 5 or lower in SEARCH_FILLER or lower in known_names(catalog):
        return word
    if catalog.has(spellings(word)):
        return word

    known = words_of_names(catalog)
    same_start = [other for other in known if other[0] == lower[0]]
    all_but_one_letter = (len(word) - 1) / len(word)
    nearest = get_close_matches(lower, same_start, n=1, cutoff=all_but_one_letter)
    return known[nearest[0]] if nearest else word


@lru_cache(maxsize=1)
def words_of_names(catalog: Catalog) -> dict[str, str]:
    """Map each word of each name, in lower case, to that word as it is written."""
    names = [*catalog.products.values(), *catalog.roles.values()]
    for usual, others in OTHER_NAMES.items():
        names += [usual, *others]
    return {word.lower(): word for word in split(" ".join(names))}
