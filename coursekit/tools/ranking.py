"""Choose the courses that fit a query, and put the best first."""

from math import log, prod

from coursekit.tools.catalog import Catalog, Course
from coursekit.tools.query import Query

K1, B = 1.2, 0.75  # BM25's usual constants.
FIELD_WEIGHTS = {"title": 3, "products": 1, "subjects": 1, "summary": 1}
ROLE_WEIGHT = 3  # The user asked for the role, so it outweighs the merits that we only assume.


def fitting(query: Query, catalog: Catalog) -> list[Course]:
    return [course for course in catalog.courses if fits(course, query)]


def fits(course: Course, query: Query) -> bool:
    if not query.subject.keys() <= course.terms:
        return False
    minutes = course.module.duration_in_minutes
    short_enough = not query.max_minutes or (minutes is not None and minutes <= query.max_minutes)
    at_level = not query.levels or any(level in query.levels for level in course.module.levels)
    # Beside a subject the role only ranks, because many good first courses lack the student tag.
    for_role = not query.roles or bool(query.subject) or role_share(course, query) > 0
    return short_enough and at_level and for_role


def role_share(course: Course, query: Query) -> float:
    """A course for this role alone fits it better than a course for twelve roles."""
    roles = course.module.roles
    return sum(role in query.roles for role in roles) / max(len(roles), 1)


def rank(course: Course, query: Query, catalog: Catalog) -> tuple[float, int, str]:
    """A key that sorts the best course first."""
    relevance = sum(bm25(term, course, catalog) for term in query.subject) or 1
    only_this_product = bool(query.subject) and course.fields["products"] == query.subject.keys()
    merits = [
        ROLE_WEIGHT * role_share(course, query),
        only_this_product,
        "beginner" in course.module.levels,
        course.module.popularity or 0,
    ]
    # Systems differ in a logarithm's last digit, and the order must not.
    score = round(relevance * prod(1 + merit for merit in merits), 6)
    return -score, len(course.fields["title"]), course.module.uid


def bm25(term: str, course: Course, catalog: Catalog) -> float:
    """A term counts for more when it is rare, and when the field that has it is short."""
    total = 0.0
    for name, field in course.fields.items():
        if term in field:
            length = len(field) / catalog.mean_length[name]
            total += FIELD_WEIGHTS[name] * (K1 + 1) / (1 + K1 * (1 - B + B * length))
    return total * rarity(term, catalog)


def rarity(term: str, catalog: Catalog) -> float:
    having = catalog.courses_with[term]
    return log(1 + (len(catalog.courses) - having + 0.5) / (having + 0.5))
