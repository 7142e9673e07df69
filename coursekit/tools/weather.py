"""The weather now, from Open-Meteo: one request finds the place, a second reads its weather."""

import re
import unicodedata
from typing import Any, Literal

from pydantic import AliasPath, BaseModel, Field

from coursekit import errors, notices
from coursekit.tools import samples
from coursekit.tools.services import FORECAST_URL, GEOCODING_URL, fetch, samples_in_use

# The first code of each group in the WMO's table of weather codes.
SKIES = {0: "clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 51: "drizzle"}
SKIES |= {
    61: "rain",
    71: "snow",
    80: "rain showers",
    85: "snow showers",
    95: "thunderstorm",
}
COUNTRY_CODES = {"uk": "GB", "usa": "US", "uae": "AE"}
LIVE_SOURCE = "https://open-meteo.com (CC BY 4.0)"
SAMPLE_SOURCE = (
    "These figures are examples, not live weather."  # A model repeats this sentence.
)
Unit = Literal["celsius", "fahrenheit"]


class Place(BaseModel):
    name: str
    latitude: float
    longitude: float
    admin1: str = ""
    country: str = ""
    population: int = 0


class Places(BaseModel):
    results: list[Place] = []


class Reading(BaseModel):
    temperature: float = Field(validation_alias=AliasPath("current", "temperature_2m"))
    wind: float = Field(validation_alias=AliasPath("current", "wind_speed_10m"))
    code: int | None = Field(
        None, validation_alias=AliasPath("current", "weather_code")
    )


def get_current_weather(location: str, unit: Unit = "celsius") -> dict[str, Any]:
    """Get the weather now in a city.

    Args:
        location: The city, such as "Paris, France".
        unit: The unit of temperature.
    """
    if unit not in ("celsius", "fahrenheit"):
        raise errors.ToolError(f"Unknown unit '{unit}'. Use celsius or fahrenheit.")
    with (
        notices.collect()
    ):  # A sample announces itself at each request. The last one is enough.
        place = find_place(location)
    wanted = {
        "current": "temperature_2m,wind_speed_10m,weather_code",
        "temperature_unit": unit,
    }
    where = {"latitude": place.latitude, "longitude": place.longitude}
    now = fetch(FORECAST_URL, Reading, where | wanted)
    skies = [
        sky
        for first, sky in SKIES.items()
        if now.code is not None and now.code >= first
    ]
    names = dict.fromkeys([place.name, place.admin1, place.country])
    return {
        "location": ", ".join(filter(None, names)),
        "temperature": now.temperature,
        "unit": unit,
        "sky": skies[-1] if skies else "unknown",
        "wind_kmh": now.wind,
        "source": SAMPLE_SOURCE if samples_in_use() else LIVE_SOURCE,
    }


def get_current_temperature(location: str, unit: Unit = "celsius") -> dict[str, Any]:
    """Get the temperature now in a city.

    Args:
        location: The city, such as "Paris, France".
        unit: The unit of temperature.
    """
    weather = get_current_weather(location, unit)
    return {
        name: weather[name] for name in ("location", "temperature", "unit", "source")
    }


def get_current_wind_speed(location: str) -> dict[str, Any]:
    """Get the wind speed now in a city, in km/h.

    Args:
        location: The city, such as "Paris, France".
    """
    weather = get_current_weather(location)
    return {name: weather[name] for name in ("location", "wind_kmh", "source")}


def find_place(location: str) -> Place:
    errors.check_length("location", location)
    name, area, *_ = f"{unicodedata.normalize('NFKC', location)},".split(",")
    words = name.split()
    for cut in (
        [len(words)] if area.strip() else [len(words), -1, -2]
    ):  # As in "Paris Texas".
        if places := look_up(
            " ".join(words[:cut]), area.strip() or " ".join(words[cut:])
        ):
            return max(places, key=lambda place: place.population)
    if samples_in_use():
        listed = "; ".join(
            "{name}, {country}".format(**e["place"]) for e in samples.read("places")
        )
        raise errors.ToolError(
            f"The weather sample has no '{location}'. It has: {listed}."
        )
    raise errors.ToolError(
        f"No place '{location}'. Write it in English as 'City, Country'."
    )


def look_up(city: str, area: str) -> list[Place]:
    if not (re.search("[A-Za-z]", city) or samples_in_use()):
        return []  # We search the English names, and among those 北京 finds only villages.
    area = COUNTRY_CODES.get(area.replace(".", "").lower(), area)
    queries = [{"name": f"{city}, {area}" if area else city}]
    if (
        len(area) == 2
    ):  # After a comma, the service reads CA as California and never as Canada.
        queries.append({"name": city, "countryCode": area.upper()})
    return [
        p for query in queries for p in fetch(GEOCODING_URL, Places, query).results[:1]
    ]
