"""Fetch the Microsoft Learn catalog. Its API has no text search, so we take all of it."""

import re
import time
from collections import Counter
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from statistics import fmean
from zlib import crc32

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from coursekit.notices import notify
from coursekit.settings import home, option
from coursekit.tools import samples
from coursekit.tools.errors import ServiceError
from coursekit.tools.services import CATALOG_URL, announce_sample, fetch, samples_in_use
from coursekit.tools.words import plain, terms

ON_DISK_SECONDS, IN_MEMORY_SECONDS = 86_400, 600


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


class Tag(BaseModel):
    id: str
    name: str
    children: list["Tag"] | None = None


class Tags(BaseModel):
    roles: list[Tag] = Field(min_length=1)
    products: list[Tag] = Field(min_length=1)
    subjects: list[Tag] = []


class Listing(Tags):
    modules: list[OnErrorOmit[Module]] = Field(min_length=1)  # One odd entry spoils nothing.


class Course:
    """A module, with the terms that it can be found by."""

    def __init__(self, module: Module, **fields: frozenset[str]) -> None:
        self.module, self.fields, self.terms = module, fields, frozenset().union(*fields.values())


class Catalog:
    def __init__(self, listing: Listing) -> None:
        self.roles, self.products = names(listing.roles), names(listing.products)
        subjects = names(listing.subjects)
        parents = {child.id: tag.id for tag in listing.products for child in tag.children or []}
        tag_terms = cache(terms)  # Thousands of modules share the same tags.

        def course(m: Module) -> Course:
            tagged = [*m.products, *(parents[id] for id in m.products if id in parents)]
            return Course(
                m,
                title=terms(m.title),
                products=tag_terms(", ".join(self.products.get(id, id) for id in tagged)),
                subjects=tag_terms(", ".join(subjects.get(id, id) for id in m.subjects or [])),
                summary=terms(m.summary or ""),
            )

        self.courses = courses = [course(module) for module in listing.modules]
        self.courses_with = Counter(term for course in courses for term in course.terms)
        self.mean_length = {f: fmean(len(c.fields[f]) for c in courses) for f in courses[0].fields}

    @cached_property
    def by_name(self) -> dict[str, Module]:
        """Each module under its title, uid and page. A shared name goes to the most popular."""
        modules = sorted((c.module for c in self.courses), key=lambda m: -(m.popularity or 0))
        pairs = ((name, m) for m in modules[::-1] for name in (m.title, m.uid, page_name(m.url)))
        return {plain(name).rstrip("."): module for name, module in pairs}


def names(tags: list[Tag]) -> dict[str, str]:
    return {tag.id: tag.name for top in tags for tag in (top, *(top.children or []))}


def page_name(url: str) -> str:
    """The part of a module's URL that stays the same in every language and on every unit."""
    match = re.search(r"/modules/[\w.-]+", url.lower())
    return match[0] if match else url


def load() -> tuple[Catalog, str | None]:
    """The live catalog if we may and can have it. Else the sample, with words that say so."""
    if samples_in_use():
        announce_sample(CATALOG_URL)
        return sample(), f"sample of {samples.DATE}"
    address = option("COURSEKIT_CATALOG_URL") or CATALOG_URL
    path = home() / f"catalog-{crc32(address.encode()):x}.json"
    if isinstance(outcome := live(path, time.monotonic() // IN_MEMORY_SECONDS), Catalog):
        return outcome, None
    notify(f"The Microsoft Learn catalog {outcome}. Using the sample dated {samples.DATE}")
    return sample(), f"sample of {samples.DATE}; the live catalog failed"


@cache
def sample() -> Catalog:
    return Catalog(Listing(**samples.read("catalog")))


@lru_cache(maxsize=1)
def live(path: Path, period: float) -> Catalog | str:
    """The catalog, or why not. Either is kept for the period, so a dead API costs one wait."""
    with suppress(OSError, ValidationError):
        if time.time() - path.stat().st_mtime < ON_DISK_SECONDS:
            return Catalog(Listing.model_validate_json(path.read_bytes()))
    try:
        listing = fetch(CATALOG_URL, Listing, {"type": "modules,roles,products,subjects"})
    except ServiceError as error:
        return error.cause
    with suppress(OSError):  # The copy only saves a download.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(listing.model_dump_json(), "utf-8")
    return Catalog(listing)
