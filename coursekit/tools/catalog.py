"""Fetch the Microsoft Learn catalog. Its API has no text search, so we take all of it."""

import sqlite3
import time
from collections import Counter
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cache, lru_cache
from pathlib import Path
from statistics import fmean

import requests
from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from coursekit.notices import notify
from coursekit.settings import home, option
from coursekit.tools import samples, web
from coursekit.tools.words import terms

ON_DISK_FOR = timedelta(days=1)
IN_MEMORY_SECONDS = 600


class Module(BaseModel):
    uid: str
    title: str
    url: str
    levels: list[str]
    roles: list[str]
    products: list[str]
    subjects: list[str] | None = None
    summary: str | None = None
    duration_in_minutes: int | None = None
    popularity: float | None = None


class Modules(BaseModel):
    modules: list[OnErrorOmit[Module]] = Field(min_length=1)  # One odd entry spoils nothing.


class Tag(BaseModel):
    id: str
    name: str
    children: list["Tag"] | None = None


class Taxonomy(BaseModel):
    roles: list[Tag] = Field(min_length=1)
    products: list[Tag] = Field(min_length=1)
    subjects: list[Tag] = []


@dataclass(frozen=True)
class Course:
    """A module, with the terms that it can be found by."""

    module: Module
    fields: dict[str, frozenset[str]]  # The terms of its title, products, subjects and summary.
    terms: frozenset[str]  # All of those together.


@dataclass(frozen=True)
class Catalog:
    courses: list[Course]
    roles: dict[str, str]  # From id to name.
    products: dict[str, str]
    courses_with: Counter[str]  # How many courses have each term.
    mean_length: dict[str, float]  # Of each field, in terms.
    source: str | None = None  # Set unless this is the live catalog.


def load() -> Catalog:
    """The live catalog if we may and can have it, else the sample."""
    if web.samples_in_use():
        web.announce_sample(web.CATALOG_URL)
        return sample()
    period = time.monotonic() // IN_MEMORY_SECONDS
    outcome = live(option("COURSEKIT_CATALOG_URL") or web.CATALOG_URL, home(), period)
    if isinstance(outcome, Catalog):
        return outcome
    notify(f"The Microsoft Learn catalog {outcome}. Using the sample dated {samples.DATE}")
    return replace(sample(), source=f"{sample().source}; the live catalog failed")


@cache
def sample() -> Catalog:
    data = samples.read("catalog")
    return replace(index(Modules(**data), Taxonomy(**data)), source=f"sample of {samples.DATE}")


@lru_cache(maxsize=1)
def live(url: str, folder: Path, period: float) -> Catalog | str:
    """The catalog, or why not. Either is kept for the period, so a dead API costs one wait."""
    path = folder / "catalog.sqlite"
    try:
        with cached_session(path) as session:
            taxonomy = web.fetch(session, url, Taxonomy, type="roles,products,subjects")
            return index(web.fetch(session, url, Modules, type="modules"), taxonomy)
    except web.ServiceError as error:
        return str(error)
    except (sqlite3.Error, OSError):
        return f"cannot be saved in {path} (delete that file, or set COURSEKIT_HOME)"


def cached_session(path: Path) -> requests.Session:
    from requests_cache import CacheMixin  # Slow to import, and the sample does not need it.

    class CachedSession(CacheMixin, web.Session):
        pass

    return CachedSession(path, expire_after=ON_DISK_FOR, filter_fn=is_catalog_reply)


def is_catalog_reply(response: requests.Response) -> bool:
    shape = Modules if "type=modules" in response.url else Taxonomy
    try:
        shape.model_validate_json(response.content)
    except ValidationError:
        return False
    return True


def index(modules: Modules, taxonomy: Taxonomy) -> Catalog:
    roles, products, subjects = map(names, (taxonomy.roles, taxonomy.products, taxonomy.subjects))
    parents = {child.id: tag.id for tag in taxonomy.products for child in tag.children or []}
    tag_terms = cache(terms)  # Thousands of modules share the same tags.

    def course(module: Module) -> Course:
        tagged = [*module.products, *(parents[id] for id in module.products if id in parents)]
        fields = {
            "title": terms(module.title),
            "products": tag_terms(", ".join(products.get(id, id) for id in tagged)),
            "subjects": tag_terms(", ".join(subjects.get(id, id) for id in module.subjects or [])),
            "summary": terms(module.summary or ""),
        }
        return Course(module, fields, frozenset().union(*fields.values()))

    courses = [course(module) for module in modules.modules]
    courses_with = Counter(term for course in courses for term in course.terms)
    mean_length = {name: fmean(len(c.fields[name]) for c in courses) for name in courses[0].fields}
    return Catalog(courses, roles, products, courses_with, mean_length)


def names(tags: list[Tag]) -> dict[str, str]:
    return {tag.id: tag.name for top in tags for tag in (top, *(top.children or []))}
