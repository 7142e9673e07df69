"""The weather now, from Open-Meteo: one request finds the place, a second reads its weather."""

import unicodedata
from typing import Any, Literal

from pydantic import BaseModel

from coursekit.notices import collect
from coursekit.tools import samples, web
from coursekit.tools.errors import ToolError, check_length

# The first code of each group in the WMO's table of weather codes.
SKIES = {0: "clear", 2: "partly cloudy", 3: "overcast", 45: "fog", 51: "drizzle", 61: "rain"}
SKIES |= {71: "snow", 80: "rain showers", 85: "snow showers", 95: "thunderstorm"}
# Open-Meteo finds a name only in the language that is asked for, so we go by its script.
LANGUAGES = {"CJK": "zh ja", "HIRAGANA": "ja", "KATAKANA": "ja", "HANGUL": "ko", "THAI": "th"}
LANGUAGES |= {"CYRILLIC": "ru uk", "ARABIC": "ar", "GREEK": "el", "DEVANAGARI": "hi"}
COUNTRY_CODES = {"uk": "GB", "usa": "US", "uae": "AE"}
LIVE_SOURCE = "https://open-meteo.com (CC BY 4.0)"
# A whole sentence, because a model repeats it to the user.
SAMPLE_SOURCE = "These figures are examples, not live weather."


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
    temperature_2m: float
    wind_speed_10m: float
    weather_code: int | None = None


class Forecast(BaseModel):
    current: Reading


def get_current_weather(
    location: str, unit: Literal["celsius", "fahrenheit"] = "celsius"
) -> dict[str, Any]:
    """Get the weather now in a city.

    Args:
        location: The city, such as "Paris, France".
        unit: The unit of temperature.
    """
    if unit not in ("celsius", "fahrenheit"):
        raise ToolError(f"Unknown unit '{unit}'. Use celsius or fahrenheit.")
    with collect():  # A sample announces itself at each request; the last one below is enough.
        place = find_place(location)
    now = web.fetch_or_explain(
        "Open-Meteo",
        web.FORECAST_URL,
        Forecast,
        latitude=place.latitude,
        longitude=place.longitude,
        current="temperature_2m,wind_speed_10m,weather_code",
        temperature_unit=unit,
    ).current
    return {
        "location": full_name(place),
        "temperature": now.temperature_2m,
        "unit": unit,
        "sky": sky(now.weather_code),
        "wind_kmh": now.wind_speed_10m,
        "source": SAMPLE_SOURCE if web.samples_in_use() else LIVE_SOURCE,
    }


def get_current_temperature(
    location: str, unit: Literal["celsius", "fahrenheit"] = "celsius"
) -> dict[str, Any]:
    """Get the temperature now in a city.

    Args:
        location: The city, such as "Paris, France".
        unit: The unit of temperature.
    """
    weather = get_current_weather(location, unit)
    return {name: weather[name] for name in ("location", "temperature", "unit", "source")}


def get_current_wind_speed(location: str) -> dict[str, Any]:
    """Get the wind speed now in a city, in km/h.

    Args:
        location: The city, such as "Paris, France".
    """
    weather = get_current_weather(location)
    return {name: weather[name] for name in ("location", "wind_kmh", "source")}


def find_place(location: str) -> Place:
    check_length("location", location)
    for city, area in readings_of(location):
        if places := look_up(city, COUNTRY_CODES.get(area.replace(".", "").lower(), area)):
            return max(places, key=lambda place: place.population)
    if web.samples_in_use():
        known = (Place(**entry["place"]) for entry in samples.read("places"))
        listed = "; ".join(f"{place.name}, {place.country}" for place in known)
        raise ToolError(f"The weather sample has no '{location}'. It has: {listed}.")
    raise ToolError(f"No place '{location}' was found. Write it in English as 'City, Country'.")


def readings_of(location: str) -> list[tuple[str, str]]:
    """Ways to split a location into a city and its area: "Paris Texas" lacks its comma."""
    city, area, *_ = f"{unicodedata.normalize('NFKC', location)},".split(",")
    words = city.split()
    splits = [(" ".join(words[:-n]), " ".join(words[-n:])) for n in (1, 2) if not area.strip()]
    return [split for split in [(" ".join(words), area.strip()), *splits] if split[0]]


def look_up(city: str, area: str) -> list[Place]:
    """The service's first choice in each language that the name may be in."""
    script = unicodedata.name(city[0], "?").split()[0]
    tries = [(city, language) for language in LANGUAGES.get(script, "en").split()]
    if script == "CJK":
        tries.append((f"{city}市", "zh"))  # The capital is listed as 北京市; 北京 finds villages.
    places = []
    for name, language in tries:
        query = {"name": f"{name}, {area}" if area else name, "language": language, "count": 1}
        places += web.fetch_or_explain("Open-Meteo", web.GEOCODING_URL, Places, **query).results[:1]
    return places


def full_name(place: Place) -> str:
    return ", ".join(filter(None, dict.fromkeys([place.name, place.admin1, place.country])))


def sky(code: int | None) -> str:
    groups = [name for first, name in SKIES.items() if code is not None and code >= first]
    return groups[-1] if groups else "unknown"
