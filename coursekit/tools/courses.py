"""The course finder's two tools. The search itself is in `course_search/`."""

import re
from collections import Counter
from difflib import get_close_matches

from coursekit.errors import ToolError, check_length
from coursekit.support.data import Json, drop_empty
from coursekit.tools.catalog import load
from coursekit.tools.course_search import notes
from coursekit.tools.course_search.index import Catalog, Course
from coursekit.tools.course_search.matching import Weights, match
from coursekit.tools.course_search.query import Query, read_query
from coursekit.tools.course_search.ranking import Ranking
from coursekit.tools.course_search.words import plain

MAX_COURSES = 3  # A model reads every word of a result while its user waits.
PAGE = re.compile(r"/modules/[\w.-]+")  # The same in every language and unit.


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
    if max_minutes and max_minutes < 0:
        raise ToolError(
            "max_minutes must be a positive number. Leave it out for no limit."
        )

    catalog, source = load()
    arguments = {"role": role, "product": product, "level": level, "topic": topic}
    query, remarks = read_query(arguments, catalog)
    if remarks and query == Query():  # Every word was left out.
        return nothing([*remarks, notes.NAME_A_SUBJECT], source)

    kept, matches = candidates(query, catalog)
    if not matches:
        return nothing([*remarks, notes.no_match(query, catalog)], source)

    if kept != query.subject:
        remarks.append(notes.part_of_subject(query.subject, kept))
        query.subject = kept

    if max_minutes:
        matches = short_enough(matches, max_minutes, catalog)
        if not matches:
            return nothing([*remarks, notes.too_long(query, max_minutes)], source)

    courses = Ranking(query, catalog).best(matches, MAX_COURSES)
    remarks += notes.loosened(query, courses)
    path = catalog.path_opened_by.get(courses[0].uid)
    return {
        "courses": [compact(course) for course in courses],
        "total_matches": len(matches),
        **drop_empty(note=" ".join(remarks), source=source),
        **drop_empty(first_step_of=path.title if path else None),
        "advice": notes.advice(courses[0]),
    }


def candidates(query: Query, catalog: Catalog) -> tuple[list[str], Weights]:
    """Give the words of the subject that were kept, and the courses to rank."""
    if query.subject:
        return match(query.subject, catalog)

    # With no subject, the role is all that there is to go on.
    matches = {}
    for number, course in enumerate(catalog.courses):
        if not query.roles or query.roles.keys() & course.roles:
            matches[number] = 1.0
    return [], matches


def short_enough(matches: Weights, max_minutes: int, catalog: Catalog) -> Weights:
    """Keep the courses that are known to take no longer than this."""
    kept = {}
    for number, weight in matches.items():
        minutes = catalog.courses[number].duration_in_minutes
        if minutes and minutes <= max_minutes:
            kept[number] = weight
    return kept


def nothing(remarks: list[str], source: str | None) -> Json:
    """Give the result that has no courses, and says why."""
    return {"courses": [], **drop_empty(note=" ".join(remarks), source=source)}


def compact(course: Course) -> Json:
    """Give the few facts that a model needs to recommend a course."""
    return {
        "title": course.title,
        "url": course.link(),
        "minutes": course.duration_in_minutes,
        "level": ", ".join(course.levels),
    }


def get_course_details(course: str) -> Json:
    """Get the details of one Microsoft Learn course.

    Args:
        course: The course's title or URL.
    """
    check_length("course", course, 400)
    catalog, source = load()
    text = course.strip(" \t\n\"'<>")
    named = courses_named(text, catalog)
    if not named:
        nearest = "; ".join(nearest_titles(text, catalog))
        if nearest:
            raise ToolError(f"No course '{text}'. The nearest titles are: {nearest}.")
        raise ToolError(f"No course '{text}'. Use search_courses to find one.")

    found = min(named, key=lambda twin: (-(twin.popularity or 0), twin.uid))
    roles = [catalog.roles.get(role, role) for role in found.roles]
    products = [catalog.products.get(product, product) for product in found.products]
    return compact(found) | drop_empty(
        summary=found.summary, roles=roles, products=products, source=source
    )


def courses_named(text: str, catalog: Catalog) -> list[Course]:
    """Give the courses that have this URL, uid or title. Two may share a title."""
    page = PAGE.search(text.lower())
    if page:
        return [course for course in catalog.courses if f"{page[0]}/" in course.url]

    title = plain(text)
    alike = [catalog.courses[number] for number in catalog.find([title], "title")]
    named = [course for course in alike if plain(course.title) == title]
    return named or [course for course in catalog.courses if course.uid == text]


def nearest_titles(text: str, catalog: Catalog) -> list[str]:
    """Give up to three titles like the text, among those that share most words."""
    shared_words: Counter[int] = Counter()
    for word in sorted(set(plain(text).split())):
        shared_words.update(sorted(catalog.find([word], "title")))

    titles = {catalog.courses[n].title for n, _ in shared_words.most_common(200)}
    return get_close_matches(text, titles)
