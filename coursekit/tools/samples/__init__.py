"""Stand-ins for the services: each takes a query and replies in its service's own shape."""

import json
import re
from datetime import UTC, datetime
from html import escape
from math import dist
from pathlib import Path
from typing import Any

from coursekit.notices import notify

NOW = datetime(2026, 12, 31, 12, tzinfo=UTC)
DATE = NOW.date().isoformat()
FOLDER = Path(__file__).parent
Reply = tuple[int, dict[str, Any]]  # An HTTP status and a JSON body.


def read(name: str) -> Any:
    return json.loads((FOLDER / f"{name}.json").read_bytes())


def announce(what: str = "a sample of the Microsoft Learn catalog") -> None:
    notify(f"Not live: {what}, dated {DATE}")


def catalog(query: dict[str, str]) -> Reply:
    """Like the Catalog API, this matches literal tags: `azure` does not find `azure-devops`."""
    announce()
    sample = read("catalog")
    types = query["type"].split(",") if "type" in query else list(sample)
    if not set(types) <= set(sample):
        return 400, {
            "ErrorCode": "BadRequest",
            "Message": f"The sample has: {', '.join(sample)}.",
        }
    for name in query.keys() & {"uid", "level", "role", "product", "subject"}:
        wanted, key, modules = (
            set(query[name].split(",")),
            f"{name}s",
            sample["modules"],
        )
        sample["modules"] = [
            m for m in modules if wanted & {m["uid"], *(m.get(key) or [])}
        ]
    return 200, {name: sample[name] for name in types}


def geocoding(query: dict[str, str]) -> Reply:
    announce("a sample with made-up weather")
    name, area, *_ = (
        part.strip().casefold() for part in f"{query.get('name', '')},".split(",")
    )
    area, results = query.get("countryCode", area).casefold(), []
    for entry in read("places"):
        place = entry["place"]
        names = [place["name"], *entry["other_names"]]
        areas = [
            "",
            place["admin1"],
            place["country"],
            place["country_code"],
            entry["region_code"],
        ]
        if name in map(str.casefold, names) and area in map(str.casefold, areas):
            results.append(place)
    return 200, {"results": results[: int(query.get("count", 10))]} if results else {}


def forecast(query: dict[str, str]) -> Reply:
    announce("a sample with made-up weather")
    here = float(query.get("latitude", "nan")), float(query.get("longitude", "nan"))
    for entry in read("places"):
        if dist(here, (entry["place"]["latitude"], entry["place"]["longitude"])) < 0.2:
            current = {"time": f"{NOW:%Y-%m-%dT%H:%M}", **entry["made_up"]}
            if query.get("temperature_unit") == "fahrenheit":
                current["temperature_2m"] = round(
                    current["temperature_2m"] * 1.8 + 32, 1
                )
            return 200, {"current": current}
    return 400, {
        "error": True,
        "reason": "The sample has no place at those coordinates.",
    }


def wikipedia(query: dict[str, str]) -> Reply:
    announce("a search sample written for this course")
    words = set(re.findall(r"\w+", query.get("srsearch", "").casefold()))
    found = [
        a for a in read("articles") if any(words >= {*p.split()} for p in a["found_by"])
    ]
    hits = [{"title": a["title"], "snippet": escape(a["snippet"])} for a in found]
    return 200, {"query": {"search": hits[: int(query.get("srlimit", 10))]}}
