"""Ask each service one small question, for `coursekit doctor`."""

from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from coursekit.tools import catalog, weather, wikipedia
from coursekit.tools.services import CATALOG_URL, fetch, offline


def check_services() -> dict[str, str | None]:
    """For each service, None if it answers live, else the cause. Offline, nothing is asked."""
    if offline():
        return {}
    tags = {"type": "roles,products"}
    with ThreadPoolExecutor(4) as pool:  # With no network, one wait and not four.
        asked: dict[str, Future[Any]] = {
            "Microsoft Learn catalog": pool.submit(fetch, CATALOG_URL, catalog.Tags, tags),
            "Open-Meteo places": pool.submit(weather.look_up, "Oslo", ""),
            "Open-Meteo weather": pool.submit(weather.reading_at, 59.9, 10.8, "celsius"),
            "Wikipedia": pool.submit(wikipedia.search_web, "Oslo"),
        }
    errors = {name: future.exception() for name, future in asked.items()}
    return {name: getattr(e, "cause", str(e)) if e else None for name, e in errors.items()}
