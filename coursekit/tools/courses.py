"""The course finder's two tools, on the Microsoft Learn catalog."""

import re
from difflib import get_close_matches
from typing import Any

from coursekit.tools.catalog import Catalog, Module, load
from coursekit.tools.errors import ToolError, check_length
from coursekit.tools.ranking import best, failed_filters
from coursekit.tools.request import Request, other_subjects, read_request
from coursekit.tools.words import plain


def search_courses(
    role: str | None = None,
    product: str | None = None,
    level: str | None = None,
    topic: str | None = None,
    max_minutes: int | None = None,
) -> dict[str, Any]:
    """Find Microsoft Learn courses.

    Args:
        role: The learner's role, such as student or developer.
        product: A product, such as Azure or Power BI.
        level: beginner, intermediate or advanced.
        topic: A subject, such as Python or security.
        max_minutes: The longest duration, in minutes.
    """
    catalog = load()
    request = read_request(catalog, role, product, level, topic, max_minutes)
    modules = [course.module for course in best(request, catalog)]
    notes = request.notes if modules else [what_to_loosen(request, topic or "", catalog)]
    extras = {"note": " ".join(notes), "source": catalog.source}
    return {"courses": [compact(module) for module in modules], **filled(extras)}


def get_course_details(course: str) -> dict[str, Any]:
    """Get the details of one Microsoft Learn course.

    Args:
        course: The course's title or URL.
    """
    check_length("course", course, 400)
    catalog = load()
    module = find(course.strip(" \t\n\"'<>"), [c.module for c in catalog.courses])
    extras = {
        "summary": module.summary,
        "roles": [catalog.roles.get(role, role) for role in module.roles],
        "products": [catalog.products.get(product, product) for product in module.products],
        "source": catalog.source,
    }
    return {**compact(module), **filled(extras)}


def compact(module: Module) -> dict[str, Any]:
    return {
        "title": module.title,
        "url": module.url.partition("?")[0],
        "minutes": module.duration_in_minutes,
        "level": ", ".join(module.levels),
    }


def filled(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}


def what_to_loosen(request: Request, topic: str, catalog: Catalog) -> str:
    failures = {tuple(failed_filters(course, request, catalog)) for course in catalog.courses}
    if not request.product and all("topic" in failed for failed in failures):
        return f"No course covers '{topic}'. Change the topic. {other_subjects(topic, catalog)}"
    # The filters are listed least important first, so ties give up the level before the topic.
    fewest = min(failures, key=lambda failed: ("topic" in failed, len(failed), failed))
    return f"No course matches. Search again without {' and '.join(fewest)}."


def find(text: str, modules: list[Module]) -> Module:
    wanted = plain(text).rstrip(".")
    name = page_name(text)
    exact = [m for m in modules if wanted in (plain(m.title), plain(m.uid))]
    exact = exact or [m for m in modules if name and name == page_name(m.url)]
    if exact:
        return max(exact, key=lambda module: module.popularity or 0)
    titles = {plain(module.title): module.title for module in modules}
    close = [title for title in titles if wanted and wanted in title][:3]
    close = close or get_close_matches(wanted, titles)
    options = "; ".join(titles[title] for title in close)
    advice = f"The nearest titles are: {options}." if close else "Use search_courses to find one."
    raise ToolError(f"No course '{text}'. {advice}")


def page_name(url: str) -> str | None:
    """The part of a module's URL that stays the same in every language and on every unit."""
    match = re.search(r"/modules/([\w.-]+)", url.lower())
    return match[1] if match else None
