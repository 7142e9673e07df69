"""Fetch the Microsoft Learn catalog. Its API has no text search, so take all of it."""

import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from zlib import crc32

from pydantic import ValidationError

from coursekit import notices, settings
from coursekit.errors import ToolError
from coursekit.tools import samples, services
from coursekit.tools.course_search.index import Catalog, Listing

KINDS = {"type": "modules,learningPaths,roles,products,subjects"}
ON_DISK_SECONDS = 86_400
IN_MEMORY_SECONDS = 600


def load() -> tuple[Catalog, str | None]:
    """Give the live catalog and None, or else the sample and words that say so."""
    if services.samples_in_use():
        samples.announce()
        return sample(), f"sample of {samples.DATE}"

    period = time.monotonic() // IN_MEMORY_SECONDS
    outcome = live(saved_copy(), period)
    if isinstance(outcome, Catalog):
        return outcome, None

    notices.notify(f"{outcome}. Using the sample dated {samples.DATE}")
    return sample(), f"sample of {samples.DATE}; the live catalog failed"


@cache
def sample() -> Catalog:
    """Give the part of the catalog that comes with the course."""
    text = (samples.FOLDER / "catalog.json").read_bytes()
    return Catalog(Listing.model_validate_json(text))


def saved_copy() -> Path:
    """Name the file for this request, so that another's reply is never read for it."""
    address = settings.option("COURSEKIT_CATALOG_URL") or services.CATALOG_URL
    request = f"{address}?type={KINDS['type']}"
    return settings.home() / f"catalog-{crc32(request.encode()):x}.json"


@lru_cache(maxsize=1)
def live(copy: Path, period: float) -> Catalog | str:
    """Give the live catalog, or the reason why it failed.

    Either is remembered until `period` changes, so a dead API costs one wait.
    """
    with suppress(OSError, ValidationError):
        if time.time() - copy.stat().st_mtime < ON_DISK_SECONDS:
            return Catalog(Listing.model_validate_json(copy.read_bytes()))

    try:
        listing = services.fetch(services.CATALOG_URL, Listing, KINDS)
    except ToolError as error:
        return str(error).removesuffix(services.ADVICE)

    with suppress(OSError):  # The copy only saves a download.
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(listing.model_dump_json(), "utf-8")
    return Catalog(listing)
