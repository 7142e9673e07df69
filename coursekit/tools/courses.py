"""The course finder's two tools. They read a search as a model words it, and say how."""

import re
import tomllib
from difflib import get_close_matches
from heapq import nlargest, nsmallest
from math import prod
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from coursekit.errors import ToolError, check_length
from coursekit.support.data import Json, drop_empty
from coursekit.tools.catalog import Catalog, Course, load

MAX_COURSES = 3  # A model reads every word of a result while its user waits.
LISTS = tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))
OTHER_NAMES: dict[str, list[str]] = LISTS["other_names"]
LEVELS = ("beginner", "intermediate", "advanced")


class Query(NamedTuple):
    subject: list[str]
    levels: list[str] = []
    roles: dict[str, str] = {}  # From id to name.

    def __str__(self) -> str:
        """Such as "advanced courses on 'GitHub' for the Developer role"."""
        subject = f" on '{' '.join(self.subject)}'" if self.subject else ""
        audience = (
            f" for the {' or '.join(self.roles.values())} role" if self.roles else ""
        )
        return f"{' or '.join(self.levels)} courses{subject}{audience}".lstrip()


def search_courses(
    role: str | None = None,
    product: str | None = None,
    level: str | None = None,
    topic: str | None = None,
    max_minutes: int | None = None,
) -> Json:
    """Find out which courses there are on a subject, in the Microsoft Learn catalog.

    Args:
        role: The learner's role, such as student or developer.
        product: A product, such as Azure or Power BI.
        level: beginner, intermediate or advanced.
        topic: A subject, such as Python or security.
        max_minutes: Only if the learner gives a time limit.
    """
    catalog, source = load()
    query, notes = read_query(
        catalog, role=role, product=product, level=level, topic=topic
    )
    courses, remarks = search(query, max_minutes, catalog)
    if notes and not any(
        query
    ):  # Every word was left out, so any course would be a guess.
        courses, remarks = [], ["Please name a subject, such as Python or security."]
    extras = drop_empty(note=" ".join(notes + remarks), source=source)
    return {"courses": list(map(compact, courses)), **extras}


def get_course_details(course: str) -> Json:
    """Get the details of one Microsoft Learn course.

    Args:
        course: The course's title or URL.
    """
    check_length("course", course, 400)
    (catalog, source), text = load(), course.strip(" \t\n\"'<>")
    page = re.search(
        r"/modules/[\w.-]+", text.lower()
    )  # the same in each language and unit
    scores = catalog.scores(*plain(text).split())
    alike = [catalog.courses[n] for n in nlargest(200, scores, key=scores.__getitem__)]
    named = [
        c for c in catalog.courses if c.uid == text or (page and f"{page[0]}/" in c.url)
    ]
    if not (named := named or [c for c in alike if plain(c.title) == plain(text)]):
        near = "; ".join(get_close_matches(text, dict.fromkeys(c.title for c in alike)))
        advice = (
            f"The nearest titles are: {near}."
            if near
            else "Use search_courses to find one."
        )
        raise ToolError(f"No course '{text}'. {advice}")
    found = max(named, key=lambda c: c.popularity or 0)
    roles = [catalog.roles.get(role, role) for role in found.roles]
    products = [catalog.products.get(product, product) for product in found.products]
    extras = drop_empty(
        summary=found.summary, roles=roles, products=products, source=source
    )
    return compact(found) | extras


def compact(course: Course) -> Json:
    link = {"title": course.title, "url": course.url.partition("?")[0]}
    return {
        **link,
        "minutes": course.duration_in_minutes,
        "level": ", ".join(course.levels),
    }


def search(
    query: Query, limit: int | None, catalog: Catalog
) -> tuple[list[Course], list[str]]:
    """The best courses, and a sentence for each way in which they fall short of the query."""
    scores = {
        word: catalog.scores(word, *OTHER_NAMES.get(word, [])) for word in query.subject
    }
    if not all(
        scores.values()
    ):  # Such a word is never dropped: "Google Cloud" is not any cloud.
        return [], [f"I found no {Query(query.subject)}."]
    # Keep as many of the words as any one course has.
    parts = (
        [word for word in scores if n in scores[word]]
        for n in range(len(catalog.courses))
    )
    kept = max(parts, key=lambda part: (len(" ".join(part).split()), part))
    ranked = []
    for n, course in enumerate(catalog.courses):
        if all(n in scores[word] for word in kept) and fits(course, query, limit):
            score = (sum(scores[word][n] for word in kept) or 1) * merit(course, query)
            ranked.append(
                (-float(f"{score:.6g}"), course.uid, n)
            )  # Systems differ in last digits.
    if not (
        courses := [catalog.courses[n] for *_, n in nsmallest(MAX_COURSES, ranked)]
    ):
        looser = ["another level"] * bool(query.levels) + [
            "a longer time limit"
        ] * bool(limit)
        within = f" within a {limit}-minute limit" if limit else ""
        return [], [
            f"I found no {query}{within}.",
            f"Try {' or '.join(looser) or 'a topic'}.",
        ]
    partly = f"I found no {Query(query.subject)}, only {Query(kept)}."
    remarks = [] if kept == query.subject else [partly]
    if query.roles and not all(query.roles.keys() & course.roles for course in courses):
        remarks.append(
            f"Not all of these are labelled as {Query([], roles=query.roles)}."
        )
    return courses, remarks


def fits(course: Course, query: Query, limit: int | None) -> bool:
    short_enough = not limit or (course.duration_in_minutes or limit + 1) <= limit
    at_level = not query.levels or {*query.levels} & {*course.levels}
    # Beside a subject the role only ranks, because many good first courses lack the student tag.
    for_role = not query.roles or query.subject or query.roles.keys() & course.roles
    return bool(short_enough and at_level and for_role)


def merit(course: Course, query: Query) -> float:
    """A course for this role or this product alone fits better than one that lists twelve."""
    role_share = len(query.roles.keys() & course.roles) / max(len(course.roles), 1)
    only_this_product = course.products == [
        "-".join(query.subject).lower().replace(" ", "-")
    ]
    merits = [
        3 * role_share,
        only_this_product,
        "beginner" in course.levels,
        course.popularity,
    ]
    return prod(1 + (merit or 0) for merit in merits)


def read_query(catalog: Catalog, **arguments: str | None) -> tuple[Query, list[str]]:
    """The query, and a note that quotes each argument that was not taken word for word."""
    all_words, notes = [], []
    for name, text in arguments.items():
        check_length(name, text := text or "")
        if (
            plain(text).removesuffix(f" {name}s").removesuffix(f" {name}")
            in LISTS["no_preference"]
        ):
            continue
        words = keywords(text, catalog)
        if name == "level" and not (
            words := [word for word in words if word in LEVELS]
        ):
            raise ToolError(
                f"Unknown level '{text}'. Use beginner, intermediate or advanced."
            )
        if (
            name == "role"
        ):  # It may be a part of one ("analyst"), but is never a subject.
            roles = [
                role
                for role in catalog.roles.values()
                if plain(text) in plain(role).split()
            ]
            words = [
                word for word in words if word in (*LEVELS, *catalog.roles.values())
            ] or roles
        part = sort_words(words, catalog)
        as_given = {"role": part.roles.values(), "level": part.levels}.get(
            name, part.subject
        )
        if plain(text) != plain(" ".join(as_given)):
            left_out = f"I left '{text}' out of the search."
            notes.append(f"I took '{text}' to mean {part}." if words else left_out)
        all_words += words
    return sort_words(list(dict.fromkeys(all_words)), catalog), notes


def sort_words(words: list[str], catalog: Catalog) -> Query:
    roles = {id: name for id, name in catalog.roles.items() if name in words}
    subject = [word for word in words if word not in (*LEVELS, *roles.values())]
    return Query(subject, [word for word in words if word in LEVELS], roles)


def keywords(text: str, catalog: Catalog) -> list[str]:
    """The words that carry the meaning, each under its usual name. The longest name wins."""
    usual = {plain(name): name for name in [*OTHER_NAMES, *catalog.roles.values()]}
    usual |= {other: name for name, others in OTHER_NAMES.items() for other in others}
    names = "|".join(map(re.escape, sorted(usual, key=len, reverse=True)))
    found = re.findall(rf"(?i)({names})s?(?![\w#+])|(\w[\w'#+]*)", tidy(text))
    words = (usual.get(name.casefold(), name or word) for name, word in found)
    return [
        mend(word, catalog) for word in words if word.casefold() not in LISTS["filler"]
    ]


def mend(word: str, catalog: Catalog) -> str:
    """Mend a typo only into a name. Among all words, "baking" would become "banking"."""
    names = [
        *" ".join(catalog.products.values()).split(),
        *catalog.roles.values(),
        *LEVELS,
    ]
    known = {
        name.casefold(): name
        for name in names
        if name[0].casefold() == word[0].casefold()
    }
    close = (
        []
        if catalog.scores(word)
        else get_close_matches(word.casefold(), known, cutoff=0.8)
    )
    return known[close[0]] if close and word not in OTHER_NAMES else word


def plain(text: str) -> str:
    return tidy(text).casefold()


def tidy(text: str) -> str:
    """Text without the differences of width, apostrophes, hyphens, spacing and a full stop."""
    return " ".join(
        re.sub(r"[-_]|\.$", " ", normalize("NFKC", text)).replace("’", "'").split()
    )
