"""The course finder's two tools, on the Microsoft Learn catalog."""

from dataclasses import replace
from difflib import get_close_matches
from heapq import nlargest, nsmallest
from typing import Any

from coursekit.calling.schema import filled
from coursekit.tools.catalog import Catalog, Course, Module, load, page_name
from coursekit.tools.errors import ToolError, check_length
from coursekit.tools.query import Query, read_query
from coursekit.tools.ranking import fitting, rank, rarity, role_share
from coursekit.tools.words import plain, terms

MAX_COURSES = 3  # A model reads every word of a result while its user waits.


def search_courses(
    role: str | None = None,
    product: str | None = None,
    level: str | None = None,
    topic: str | None = None,
    max_minutes: int | None = None,
) -> dict[str, Any]:
    """Find out which courses there are on a subject, in the Microsoft Learn catalog.

    Args:
        role: The learner's role, such as student or developer.
        product: A product, such as Azure or Power BI.
        level: beginner, intermediate or advanced.
        topic: A subject, such as Python or security.
        max_minutes: Only if the learner gives a time limit.
    """
    if max_minutes and max_minutes < 0:
        raise ToolError("max_minutes must be a positive number. Leave it out for no limit.")
    catalog, source = load()
    arguments = {"role": role, "product": product, "level": level, "topic": topic}
    query, notes = read_query(arguments, catalog)
    query.max_minutes = max_minutes or None
    courses, remarks = search(query, catalog)
    if notes and query == Query():  # Every word was left out, so any course would be a guess.
        courses, remarks = [], ["Please name a subject, such as Python or security."]
    extras = filled(note=" ".join(notes + remarks), source=source)
    return {"courses": [compact(course.module) for course in courses], **extras}


def get_course_details(course: str) -> dict[str, Any]:
    """Get the details of one Microsoft Learn course.

    Args:
        course: The course's title or URL.
    """
    check_length("course", course, 400)
    catalog, source = load()
    text = course.strip(" \t\n\"'<>")
    if not (module := catalog.by_name.get(plain(page_name(text)).rstrip("."))):
        raise ToolError(f"No course '{text}'. {other_titles(text, catalog)}")
    roles = [catalog.roles.get(role, role) for role in module.roles]
    products = [catalog.products.get(product, product) for product in module.products]
    extras = filled(summary=module.summary, roles=roles, products=products, source=source)
    return {**compact(module), **extras}


def other_titles(text: str, catalog: Catalog) -> str:
    wanted, its_terms = plain(text).rstrip("."), terms(text)
    # Comparing spellings is slow, so compare only the titles that share most of its words.
    likely = set(nlargest(200, catalog.courses, key=lambda c: len(c.fields["title"] & its_terms)))
    titles = {plain(c.module.title): c.module.title for c in catalog.courses if c in likely}
    close = [title for title in titles if wanted and wanted in title][:3]
    options = "; ".join(titles[title] for title in close or get_close_matches(wanted, titles))
    return f"The nearest titles are: {options}." if options else "Use search_courses to find one."


def compact(module: Module) -> dict[str, Any]:
    link = {"title": module.title, "url": module.url.partition("?")[0]}
    return {**link, "minutes": module.duration_in_minutes, "level": ", ".join(module.levels)}


def search(query: Query, catalog: Catalog) -> tuple[list[Course], list[str]]:
    """The best courses, and a sentence for each way in which they fall short of the query."""
    # A word that no course has is never dropped: "Google Cloud" does not mean any cloud.
    if not query.subject.keys() <= catalog.courses_with.keys():
        return [], [f"I found no {Query(query.subject)}."]
    covered = covered_part(query, catalog)
    courses = nsmallest(MAX_COURSES, fitting(covered, catalog), lambda c: rank(c, covered, catalog))
    if not courses:
        return [], [f"I found no {query}.", what_to_loosen(covered, catalog)]
    remarks = []
    if covered != query:
        remarks.append(f"I found no {Query(query.subject)}, only {Query(covered.subject)}.")
    if query.roles and not all(role_share(course, query) for course in courses):
        remarks.append(f"Not all of these are labelled for {query.audience()}.")
    return courses, remarks


def covered_part(query: Query, catalog: Catalog) -> Query:
    """The query with as much of its subject as any one course has."""

    def worth(part: frozenset[str]) -> tuple[int, float, list[str]]:
        return len(part), round(sum(rarity(term, catalog) for term in part), 6), sorted(part)

    most = max({course.terms.intersection(query.subject) for course in catalog.courses}, key=worth)
    subject = {term: word for term, word in query.subject.items() if term in most}
    return replace(query, subject=subject)


def what_to_loosen(query: Query, catalog: Catalog) -> str:
    looser = {
        "Try another level.": replace(query, levels=[]),
        "Try a longer time limit.": replace(query, max_minutes=None),
        "Try another level and a longer time limit.": replace(query, levels=[], max_minutes=None),
    }
    helpful = (advice for advice, other in looser.items() if fitting(other, catalog))
    return next(helpful, "Try a subject in place of the role.")
