"""Choose the courses that fit a request, and put the best advice first."""

import re
from collections.abc import Set
from heapq import nsmallest

from coursekit.tools.catalog import Catalog, Course
from coursekit.tools.request import Request
from coursekit.tools.words import keywords

FIRST_STEP = re.compile(r"\b(intro\w*|describe|get started|fundamentals|basics|first)\b", re.I)
# A product's first lessons often name its field and not the product.
FIELDS = {"azure": "cloud computing", "dotnet": "C#", "github": "Git"}
JOB_WORDS = keywords("engineer developer manager specialist user owner solution service")


def failed_filters(course: Course, request: Request, catalog: Catalog) -> list[str]:
    """Beside a subject, the role only ranks: the best first courses lack the student tag."""
    module = course.module
    products = {*module.products, *(catalog.parents.get(p) for p in module.products)}
    minutes, limit = module.duration_in_minutes, request.max_minutes
    has_subject = bool(request.product or request.words)
    passes = {
        "level": not request.levels or not request.levels.isdisjoint(module.levels),
        "max_minutes": not limit or (minutes is not None and minutes <= limit),
        "product": not request.product or request.product in products,
        "role": not request.roles or has_subject or not request.roles.isdisjoint(module.roles),
        "topic": len(request.words & course.all_words) >= request.words_needed,
    }
    return [name for name, passed in passes.items() if not passed]


def best(request: Request, catalog: Catalog, count: int = 5) -> list[Course]:
    product = request.product or ""
    subject = request.words | keywords(catalog.products.get(product, ""))
    if not request.words:
        subject |= keywords(FIELDS.get(product, ""))
    trade = keywords(", ".join(request.roles)) - JOB_WORDS  # "security", of "security-engineer"

    def order(course: Course) -> tuple[float, str]:
        return -round(score(course, request, subject, trade), 6), course.module.uid

    fitting = (c for c in catalog.courses if not failed_filters(c, request, catalog))
    return nsmallest(count, fitting, key=order)


def score(course: Course, request: Request, subject: Set[str], trade: Set[str]) -> float:
    """Each signal is between 0 and 1; the number before it is its weight."""
    module = course.module
    starting = not request.levels or "beginner" in request.levels
    return (
        3 * share(request.words, course.title_words)
        + 2 * share(request.words, course.label_words)
        # "Introduction to Python" is all about Python; "Copilot with Python" only half.
        + 2 * share(course.title_words, subject)
        + 1 * bool(course.title_words & subject)
        + 2 * share(frozenset(module.products), {request.product})
        + role_weight(request) * role_fit(module.roles, request.roles)
        + 2 * bool(course.title_words & trade)
        + 1 * (starting and "beginner" in module.levels)
        + 1 * (starting and bool(FIRST_STEP.search(module.title)))
        + 2 * (module.popularity or 0)
    )


def role_weight(request: Request) -> float:
    # A job says what someone needs from a subject. Being a student does not.
    return 0.25 if request.roles == {"student"} else 4


def role_fit(roles: list[str], wanted: set[str]) -> float:
    """A course for this role alone fits better than a course for twelve roles."""
    return 0 if wanted.isdisjoint(roles) else 0.75 + 0.25 * share(frozenset(roles), wanted)


def share(these: frozenset[str], among: Set[str | None]) -> float:
    return len(these & among) / len(these) if these else 0
