"""Fetch the Microsoft Learn catalog. Its API has no text search, so we take all of it."""

import re
import sqlite3
import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

from pydantic import BaseModel, Field, OnErrorOmit, ValidationError

from coursekit import errors, notices, settings
from coursekit.tools import samples, services

KINDS = {"type": "modules,roles,products,subjects"}
INDEX = """CREATE VIRTUAL TABLE words USING fts5(
    text, course UNINDEXED, weight UNINDEXED, tokenize="porter unicode61 tokenchars '#+'")"""
ON_DISK_SECONDS, IN_MEMORY_SECONDS = 86_400, 600


class Course(BaseModel):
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
    children: list["Tag"] | None = []


class Listing(BaseModel):
    modules: list[OnErrorOmit[Course]] = Field(
        min_length=1
    )  # One odd entry spoils nothing.
    roles: list[Tag] = Field(min_length=1)
    products: list[Tag] = Field(min_length=1)
    subjects: list[Tag] = []


class Catalog:
    """The courses, with SQLite's full-text index of them. There "securing" finds "security"."""

    def __init__(self, listing: Listing) -> None:
        self.courses, self.roles = listing.modules, names(listing.roles)
        self.products, tags = (
            names(listing.products),
            names(listing.products + listing.subjects),
        )
        for top in listing.products:  # A product includes those under it.
            tags |= {
                child.id: f"{child.name}, {top.name}" for child in top.children or []
            }
        self.index = sqlite3.connect(
            ":memory:", check_same_thread=False, cached_statements=0
        )
        self.index.execute(INDEX)
        for n, c in enumerate(
            self.courses
        ):  # A row for each field, since BM25 weighs its length.
            tagged = ", ".join(
                tags.get(id, id) for id in c.products + (c.subjects or [])
            )
            rows = [(c.title, n, 3), (tagged, n, 1), (c.summary, n, 1)]
            self.index.executemany(
                "INSERT INTO words VALUES (?, ?, ?)", [r for r in rows if r[0]]
            )

    def scores(self, *phrases: str) -> dict[int, float]:
        """The BM25 score of each course that has any of these phrases, by its place in the list."""
        quoted = " OR ".join(
            '"{}"'.format(re.sub(r"[^\w#+]", " ", words)) for words in phrases
        )
        query = "SELECT course, sum(-rank * weight) FROM words(?) GROUP BY course"
        return dict(self.index.execute(query, [quoted or '""']))


def names(tags: list[Tag]) -> dict[str, str]:
    return {tag.id: tag.name for top in tags for tag in (top, *(top.children or []))}


def load() -> tuple[Catalog, str | None]:
    """The live catalog if we may and can have it. Else the sample, with words that say so."""
    if services.samples_in_use():
        samples.announce()
        return sample(), f"sample of {samples.DATE}"
    address = settings.option("COURSEKIT_CATALOG_URL") or services.CATALOG_URL
    path = settings.home() / f"catalog-{crc32(address.encode()):x}.json"
    if isinstance(
        outcome := live(path, time.monotonic() // IN_MEMORY_SECONDS), Catalog
    ):
        return outcome, None
    notices.notify(f"{outcome}. Using the sample dated {samples.DATE}")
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
        listing = services.fetch(services.CATALOG_URL, Listing, KINDS)
    except errors.ToolError as error:
        return str(error).removesuffix(services.ADVICE)
    with suppress(OSError):  # The copy only saves a download.
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(listing.model_dump_json(), "utf-8")
    return Catalog(listing)
