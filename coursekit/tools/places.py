"""From a place as a model writes it to a point on the map, for the weather tools."""

import re
import unicodedata

from pydantic import BaseModel

from coursekit.errors import ToolError, check_length
from coursekit.tools import samples
from coursekit.tools.services import GEOCODING_URL, fetch, samples_in_use

# Short names that people use, and that are not the country's code.
COUNTRY_CODES = {"uk": "GB", "usa": "US", "uae": "AE"}


class Place(BaseModel):
    """A place as Open-Meteo gives it. `admin1` is its state or region."""

    name: str
    latitude: float
    longitude: float
    admin1: str = ""
    country: str = ""
    population: int = 0

    def full_name(self) -> str:
        """Give the city, region and country, with no name twice."""
        names = []
        for name in (self.name, self.admin1, self.country):
            if name and name not in names:
                names.append(name)
        return ", ".join(names)


class Places(BaseModel):
    """Open-Meteo's reply. It leaves `results` out when it finds nothing."""

    results: list[Place] = []


def find_place(location: str) -> Place:
    """Give the place that a location names. Of two, it is the one with more people."""
    check_length("location", location)
    for city, area in ways_to_read(location):
        places = look_up(city, area)
        if places:
            return max(places, key=lambda place: place.population)

    if samples_in_use():
        known = "; ".join(sample_names())
        raise ToolError(f"The weather sample has no '{location}'. It has: {known}.")
    raise ToolError(f"No place '{location}'. Write it in English as 'City, Country'.")


def ways_to_read(location: str) -> list[tuple[str, str]]:
    """List the pairs of a city and its area that a location may mean, best first."""
    location = unicodedata.normalize("NFKC", location)  # A wide comma becomes a comma.
    name, _, rest = location.partition(",")
    words = name.split()
    area = rest.split(",")[0].strip()

    ways = [(" ".join(words), area)]
    if not area:
        # The last word or two may be the area, as in "Paris Texas".
        for cut in (-1, -2):
            ways.append((" ".join(words[:cut]), " ".join(words[cut:])))
    return ways


def look_up(city: str, area: str) -> list[Place]:
    """Ask Open-Meteo for its best match for each meaning of the area."""
    # The service searches English names, and among those 北京 finds only villages.
    if not re.search("[A-Za-z]", city) and not samples_in_use():
        return []

    short_name = area.replace(".", "").lower()
    area = COUNTRY_CODES.get(short_name, area)
    queries = [{"name": f"{city}, {area}" if area else city}]
    if len(area) == 2:
        # After a comma, the service reads CA as California and never as Canada.
        queries.append({"name": city, "countryCode": area.upper()})

    places = []
    for query in queries:
        found = fetch(GEOCODING_URL, Places, query).results
        if found:
            places.append(found[0])
    return places


def sample_names() -> list[str]:
    """List the sample's places, each as "City, Country"."""
    places = [entry["place"] for entry in samples.read("places")]
    return [f"{place['name']}, {place['country']}" for place in places]
