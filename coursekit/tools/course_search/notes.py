"""The sentences of a result. A small model repeats them, so each suits its user too."""

from coursekit.tools.course_search.index import Catalog, Course
from coursekit.tools.course_search.query import Query
from coursekit.tools.course_search.words import EXAM_CODE, spellings

NAME_A_SUBJECT = "Please name a subject, such as Python or security."


def advice(course: Course) -> str:
    """Name the course to start with. A model may drop a link that is not last."""
    return f"Start with '{course.title}' at {course.link()}"


def no_match(query: Query, catalog: Catalog) -> str:
    """Say that nothing fits, and what to try if a word is new to the catalog."""
    if not query.subject:
        return f"I found no {Query(roles=query.roles)}. {NAME_A_SUBJECT}"

    text = f"I found no {Query(query.subject)}."
    unknown = [word for word in query.subject if not catalog.has(spellings(word))]
    if any(EXAM_CODE.fullmatch(word) for word in unknown):
        return f"{text} Try the subject of that exam."
    if not all(word.isascii() for word in unknown):
        return f"{text} The catalog is in English, so search again in English."
    if unknown == query.subject:
        return f"{text} Try another subject, in English."
    if unknown:
        return f"{text} Try it without '{' '.join(unknown)}', in English."
    return text


def part_of_subject(subject: list[str], kept: list[str]) -> str:
    """Say which words the courses have, when none has them all."""
    return f"I found no {Query(subject)}, only {Query(kept)}."


def too_long(query: Query, max_minutes: int) -> str:
    """Say that the time limit alone ruled every course out."""
    return (
        f"I found no {query} within a {max_minutes}-minute limit. "
        "Try a longer time limit."
    )


def loosened(query: Query, courses: list[Course]) -> list[str]:
    """Name the level or the role that was asked for, if some course lacks it."""
    remarks = []
    at_level = [course for course in courses if set(query.levels) & set(course.levels)]
    if query.levels and at_level != courses:
        how_many = "Not all of these are" if at_level else "These are not"
        remarks.append(f"{how_many} {Query(levels=query.levels)}.")

    if not all(set(query.roles) <= set(course.roles) for course in courses):
        remarks.append(f"Not all of these are labelled as {Query(roles=query.roles)}.")
    return remarks
