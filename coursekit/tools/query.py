"""Read a search as a model words it ("teacher", "advanced Python"), and say how it was read."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from coursekit.tools.catalog import Catalog
from coursekit.tools.errors import ToolError, check_length
from coursekit.tools.words import LISTS, WORD, keywords, plain, stem, terms

LEVELS = {level: " ".join(words) for level, words in LISTS["levels"].items()}
TYPO = 0.8  # How alike two spellings must be for one to pass as the other.


@dataclass
class Query:
    subject: dict[str, str] = field(default_factory=dict)  # From a term to the word for it.
    levels: list[str] = field(default_factory=list)
    roles: dict[str, str] = field(default_factory=dict)  # From id to name.
    max_minutes: int | None = None

    def add(self, other: "Query") -> None:
        self.subject |= other.subject
        self.levels += [level for level in other.levels if level not in self.levels]
        self.roles |= other.roles

    def audience(self) -> str:
        return f"the {' or '.join(dict.fromkeys(self.roles.values()))} role"

    def __str__(self) -> str:
        """Such as "advanced courses on 'GitHub' for the Developer role"."""
        subject = " ".join(self.subject.values())
        parts = [
            " or ".join(self.levels),
            "courses",
            f"on '{subject}'" if subject else "",
            f"for {self.audience()}" if self.roles else "",
            f"within a {self.max_minutes}-minute limit" if self.max_minutes else "",
        ]
        return " ".join(filter(None, parts))


def read_query(arguments: dict[str, str | None], catalog: Catalog) -> tuple[Query, list[str]]:
    """The query, and a note that quotes each argument that was not taken word for word."""
    readers = {"role": read_role, "product": read_topic, "level": read_level, "topic": read_topic}
    query, notes = Query(), []
    for name, text in arguments.items():
        check_length(name, text or "")
        bare = plain(text or "").removesuffix(f" {name}s").removesuffix(f" {name}")  # "any level"
        if not text or bare in LISTS["no_preference"]:
            continue
        part = readers[name](text, catalog)
        query.add(part)
        if part == Query():
            notes.append(f"I left '{text}' out of the search.")
        elif not is_word_for_word(name, text, part):
            notes.append(f"I took '{text}' to mean {part}.")
    return query, notes


def is_word_for_word(name: str, text: str, part: Query) -> bool:
    used = {"role": part.roles.values(), "level": part.levels}.get(name, part.subject.values())
    return WORD.findall(plain(text)) == WORD.findall(plain(" ".join(used)))


def read_topic(text: str, catalog: Catalog) -> Query:
    """Words that name a level or a role are read as that. The others are the subject."""
    words = {stem(word): word for word in (mend(word, catalog) for word in keywords(text))}
    levels = [level for level, names in LEVELS.items() if not terms(names).isdisjoint(words)]
    roles = roles_named(frozenset(words), catalog)
    taken = terms(" ".join([*LEVELS.values(), *roles.values()]))
    return Query({term: word for term, word in words.items() if term not in taken}, levels, roles)


def read_level(text: str, catalog: Catalog) -> Query:
    if not (levels := read_topic(text, catalog).levels):
        raise ToolError(f"Unknown level '{text}'. Use beginner, intermediate or advanced.")
    return Query(levels=levels)


def read_role(text: str, catalog: Catalog) -> Query:
    """A whole role ("senior developer") or a part of one ("analyst"), but never a subject."""
    reading = read_topic(text, catalog)
    rest, wording = reading.subject.keys(), " ".join(reading.subject.values())
    partly = {id: wording for id, name in catalog.roles.items() if rest and rest <= terms(name)}
    return Query(levels=reading.levels, roles=reading.roles or partly)


def roles_named(said: frozenset[str], catalog: Catalog) -> dict[str, str]:
    """The longest names win: a database administrator is not just any administrator."""
    named = {id: terms(name) for id, name in catalog.roles.items() if terms(name) <= said}
    longest = [id for id in named if not any(named[id] < other for other in named.values())]
    return {id: catalog.roles[id] for id in longest}


def mend(word: str, catalog: Catalog) -> str:
    """Mend a typo only into a name. Among all words, "baking" would become "banking"."""
    if stem(word) in catalog.courses_with:
        return word
    names = " ".join([*catalog.products.values(), *catalog.roles.values(), *LEVELS.values()])
    typed = word.casefold()  # A typo seldom changes the first letter.
    known = {name.casefold(): name for name in keywords(names) if name.casefold()[0] == typed[0]}
    close = get_close_matches(typed, known, n=1, cutoff=TYPO)
    return known[close[0]] if close else word
