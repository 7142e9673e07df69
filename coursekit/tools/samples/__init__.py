"""Stand-ins for the services. Each takes a query, and replies as its service would."""

import json
import re
from datetime import UTC, datetime
from html import escape
from math import dist
from pathlib import Path
from typing import Any

from coursekit.notices import notify
from coursekit.support.data import Json

NOW = datetime(2026, 12, 31, 12, tzinfo=UTC)
DATE = NOW.date().isoformat()
FOLDER = Path(__file__).parent

Reply = tuple[int, Json]  # An HTTP status and a body.


def read(name: str) -> Any:
    """Give a fresh copy of one sample's data."""
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def announce(what: str = "a sample of the Microsoft Learn catalog") -> None:
    """Tell the learner that a sample answered."""
    notify(f"Not live: {what}, dated {DATE}")


def catalog(query: dict[str, str]) -> Reply:
    """Stand in for the Catalog API."""
    announce()
    sample = read("catalog")
    kinds = query["type"].split(",") if "type" in query else list(sample)
    if not set(kinds) <= set(sample):
        message = f"The sample has: {', '.join(sample)}."
        return 400, {"ErrorCode": "BadRequest", "Message": message}

    for kind in ("modules", "learningPaths"):
        sample[kind] = [entry for entry in sample[kind] if passes(entry, query)]
    return 200, {kind: sample[kind] for kind in kinds}


def passes(entry: Json, query: dict[str, str]) -> bool:
    """Apply the API's filters. A tag is literal: `azure` misses `azure-devops`."""
    for name in query.keys() & {"uid", "level", "role", "product", "subject"}:
        values = [entry["uid"]] if name == "uid" else entry.get(f"{name}s", [])
        if set(query[name].split(",")).isdisjoint(values):
            return False
    return True


def geocoding(query: dict[str, str]) -> Reply:
    """Stand in for Open-Meteo's search of places."""
    announce("a sample with made-up weather")
    name, _, rest = query.get("name", "").partition(",")
    area = query.get("countryCode", rest.partition(",")[0])

    results = []
    for entry in read("places"):
        place = entry["place"]
        names = [place["name"], *entry["other_names"]]
        regions = [place["admin1"], entry["region_code"]]
        countries = [place["country"], place["country_code"]]
        if is_among(name, names) and is_among(area, ["", *regions, *countries]):
            results.append(place)

    if not results:
        return 200, {}  # The service leaves an empty list out.
    return 200, {"results": results[: int(query.get("count", 10))]}


def is_among(text: str, names: list[str]) -> bool:
    """Tell whether a text is one of the names, in upper or lower case."""
    return text.strip().casefold() in [name.casefold() for name in names]


def forecast(query: dict[str, str]) -> Reply:
    """Stand in for Open-Meteo's weather."""
    announce("a sample with made-up weather")
    here = [float(query.get(axis, "nan")) for axis in ("latitude", "longitude")]
    for entry in read("places"):
        there = [entry["place"]["latitude"], entry["place"]["longitude"]]
        if dist(here, there) < 0.2:
            return 200, {"current": reading(entry, query.get("temperature_unit"))}

    reason = "The sample has no place at those coordinates."
    return 400, {"error": True, "reason": reason}


def reading(entry: Json, unit: str | None) -> Json:
    """Give a place's made-up weather, in the unit that was asked for."""
    current = {"time": f"{NOW:%Y-%m-%dT%H:%M}", **entry["made_up"]}
    if unit == "fahrenheit":
        current["temperature_2m"] = round(current["temperature_2m"] * 1.8 + 32, 1)
    return current


def wikipedia(query: dict[str, str]) -> Reply:
    """Stand in for Wikipedia's search."""
    announce("a search sample written for this course")
    words = set(re.findall(r"\w+", query.get("srsearch", "").casefold()))
    hits = []
    for article in read("articles"):
        if any(set(phrase.split()) <= words for phrase in article["found_by"]):
            snippet = escape(article["snippet"])
            hits.append({"title": article["title"], "snippet": snippet})
    return 200, {"query": {"search": hits[: int(query.get("srlimit", 10))]}}
