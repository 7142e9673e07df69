"""A tool that makes two requests to Open-Meteo: for a place, and for its weather."""

from typing import Literal

from pydantic import BaseModel

from coursekit import notices
from coursekit.errors import ToolError
from coursekit.support.data import Json
from coursekit.tools.places import Place, find_place
from coursekit.tools.services import FORECAST_URL, fetch, samples_in_use

Unit = Literal["celsius", "fahrenheit"]

LIVE_SOURCE = "https://open-meteo.com (CC BY 4.0)"
# This is a whole sentence, so that a model can repeat it to its user.
SAMPLE_SOURCE = "These figures are examples, not live weather."

# The first code of each group in the WMO's table of weather codes.
SKIES = {
    0: "clear",
    2: "partly cloudy",
    3: "overcast",
    45: "fog",
    51: "drizzle",
    61: "rain",
    71: "snow",
    80: "rain showers",
    85: "snow showers",
    95: "thunderstorm",
}


class Reading(BaseModel):
    """The weather at one moment, under Open-Meteo's names."""

    temperature_2m: float
    wind_speed_10m: float
    weather_code: int | None = None


class Forecast(BaseModel):
    """The part of Open-Meteo's reply that we use."""

    current: Reading


def get_current_weather(location: str, unit: Unit = "celsius") -> Json:
    """Get the weather now in a city.

    Args:
        location: The city, such as "Paris, France".
        unit: The unit of temperature.
    """
    if unit not in ("celsius", "fahrenheit"):
        raise ToolError(f"Unknown unit '{unit}'. Use celsius or fahrenheit.")

    # A sample announces itself at each request. The notice for the last one is enough.
    with notices.collect():
        place = find_place(location)
    reading = read_weather(place, unit)

    return {
        "location": place.full_name(),
        "temperature": reading.temperature_2m,
        "unit": unit,
        "sky": describe_sky(reading.weather_code),
        "wind_kmh": reading.wind_speed_10m,
        "source": SAMPLE_SOURCE if samples_in_use() else LIVE_SOURCE,
    }


def get_current_temperature(location: str, unit: Unit = "celsius") -> Json:
    """Get the temperature now in a city.

    Args:
        location: The city, such as "Paris, France".
        unit: The unit of temperature.
    """
    weather = get_current_weather(location, unit)
    wanted = ("location", "temperature", "unit", "source")
    return {name: weather[name] for name in wanted}


def get_current_wind_speed(location: str) -> Json:
    """Get the wind speed now in a city, in km/h.

    Args:
        location: The city, such as "Paris, France".
    """
    weather = get_current_weather(location)
    wanted = ("location", "wind_kmh", "source")
    return {name: weather[name] for name in wanted}


def read_weather(place: Place, unit: Unit) -> Reading:
    """Ask Open-Meteo for the weather now at a place."""
    params = {
        "latitude": place.latitude,
        "longitude": place.longitude,
        "current": "temperature_2m,wind_speed_10m,weather_code",
        "temperature_unit": unit,
    }
    return fetch(FORECAST_URL, Forecast, params).current


def describe_sky(code: int | None) -> str:
    """Give the words for a weather code, such as "rain" for 63."""
    for first_code in sorted(SKIES, reverse=True):
        if code is not None and code >= first_code:
            return SKIES[first_code]
    return "unknown"
