"""Ask each service one small question, for `coursekit doctor`."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic import BaseModel

from coursekit.tools import web
from coursekit.tools.catalog import Taxonomy
from coursekit.tools.search import Search
from coursekit.tools.weather import Forecast, Places


def check_services() -> dict[str, str | None]:
    """For each service, None if it answers live, else the cause. Offline, nothing is asked."""
    if web.offline():
        return {}
    place = {"latitude": 59.9, "longitude": 10.8, "current": "temperature_2m,wind_speed_10m"}
    search = {"action": "query", "list": "search", "format": "json", "srsearch": "Oslo"}
    questions: dict[str, tuple[str, type[BaseModel], dict[str, Any]]] = {
        "Microsoft Learn catalog": (web.CATALOG_URL, Taxonomy, {"type": "roles,products"}),
        "Open-Meteo places": (web.GEOCODING_URL, Places, {"name": "Oslo"}),
        "Open-Meteo weather": (web.FORECAST_URL, Forecast, place),
        "Wikipedia": (web.WIKIPEDIA_URL, Search, search),
    }
    with ThreadPoolExecutor(len(questions)) as pool:  # With no network, one wait and not four.
        return dict(zip(questions, pool.map(lambda q: fault(*q), questions.values()), strict=True))


def fault(url: str, shape: type[BaseModel], params: dict[str, Any]) -> str | None:
    try:
        with web.Session() as session:
            web.fetch(session, url, shape, **params)
    except web.ServiceError as error:
        return str(error)
    return None
