"""Stand-ins for the services: each takes a query and replies in its service's own shape."""

import json
import re
from datetime import UTC, datetime
from html import escape
from importlib.resources import files
from math import dist
from typing import Any

NOW = datetime(2026, 12, 31, 12, tzinfo=UTC)
DATE = NOW.date().isoformat()

Query = dict[str, str]
Reply = tuple[int, dict[str, Any]]  # An HTTP status and a JSON body.


def read(name: str) -> Any:
    return json.loads(files(__name__).joinpath(f"{name}.json").read_bytes())


def catalog(query: Query) -> Reply:
    """Like the Catalog API, this matches literal tags: `azure` does not find `azure-devops`."""
    sample = read("catalog")
    types = query["type"].split(",") if "type" in query else list(sample)
    if not set(types) <= set(sample):
        message = f"The sample has only these types: {', '.join(sample)}."
        return 400, {"ErrorCode": "BadRequest", "Message": message}

    def passes(module: dict[str, Any], name: str) -> bool:
        tags = [module["uid"]] if name == "uid" else module.get(f"{name}s", [])
        return name not in query or any(wanted in tags for wanted in query[name].split(","))

    filters = ("uid", "level", "role", "product", "subject")
    sample["modules"] = [m for m in sample["modules"] if all(passes(m, f) for f in filters)]
    return 200, {name: sample[name] for name in types}


def geocoding(query: Query) -> Reply:
    name, area, *_ = (part.strip().casefold() for part in f"{query.get('name', '')},".split(","))

    def matches(entry: dict[str, Any]) -> bool:
        place = entry["place"]
        names = [place["name"], *entry["other_names"]]
        areas = ["", place["admin1"], place["country"], place["country_code"], entry["region_code"]]
        if query.get("countryCode", place["country_code"]) != place["country_code"]:
            return False
        return name in map(str.casefold, names) and area in map(str.casefold, areas)

    results = [entry["place"] for entry in read("places") if matches(entry)]
    return 200, {"results": results[: int(query.get("count", 10))]} if results else {}


def forecast(query: Query) -> Reply:
    here = float(query.get("latitude", "nan")), float(query.get("longitude", "nan"))
    for entry in read("places"):
        if dist(here, (entry["place"]["latitude"], entry["place"]["longitude"])) < 0.2:
            current = {"time": NOW.strftime("%Y-%m-%dT%H:%M"), "interval": 900, **entry["made_up"]}
            units = {"temperature_2m": "°C", "wind_speed_10m": "km/h", "weather_code": "wmo code"}
            if query.get("temperature_unit") == "fahrenheit":
                current["temperature_2m"] = round(current["temperature_2m"] * 1.8 + 32, 1)
                units["temperature_2m"] = "°F"
            return 200, {"current_units": units, "current": current}
    return 400, {"error": True, "reason": "The sample has no place at those coordinates."}


def wikipedia(query: Query) -> Reply:
    words = set(re.findall(r"\w+", query.get("srsearch", "").casefold()))
    hits = [
        {"ns": 0, "title": article["title"], "snippet": escape(article["snippet"])}
        for article in read("articles")
        if any(words.issuperset(phrase.split()) for phrase in article["found_by"])
    ]
    shown = hits[: int(query.get("srlimit", 10))]
    return 200, {"query": {"searchinfo": {"totalhits": len(hits)}, "search": shown}}
