"""The outside services, and sessions that reach them live or answer from their samples."""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

import requests
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter, Retry

from coursekit import errors, settings
from coursekit.support.call_ids import replayed_calls, running_call_id
from coursekit.tools import samples

CATALOG_URL = "https://learn.microsoft.com/api/catalog/"
GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
WIKIPEDIA_URL = "https://en.wikipedia.org/w/api.php"
SERVICES = {  # Each one's name, its stand-in, and a small query that it should answer.
    CATALOG_URL: ("Microsoft Learn catalog", samples.catalog, "type=levels"),
    GEOCODING_URL: ("Open-Meteo places", samples.geocoding, "name=Oslo"),
    FORECAST_URL: (
        "Open-Meteo weather",
        samples.forecast,
        "latitude=59.9&longitude=10.8",
    ),
    WIKIPEDIA_URL: ("Wikipedia", samples.wikipedia, "action=query&format=json"),
}
ADVICE = ". Try again later, or set COURSEKIT_OFFLINE=1 in .env to use samples."
TIMEOUT = (5.0, 20.0)  # Seconds to connect, and seconds of silence after that.
ONCE_MORE = Retry(
    1, read=False, status_forcelist=(502, 503, 504), raise_on_status=False
)
ONCE_MORE.respect_retry_after_header = (
    False  # It can ask for an hour, and a learner is waiting.
)
Shape = TypeVar("Shape")
asked_for_samples = ContextVar("asked_for_samples", default=False)


@contextmanager
def use_samples() -> Iterator[None]:
    """Inside this block the tools answer from their samples, and call no service."""
    token = asked_for_samples.set(True)
    try:
        yield
    finally:
        asked_for_samples.reset(token)


def offline() -> bool:
    setting = (settings.option("COURSEKIT_OFFLINE") or "0").lower()
    return asked_for_samples.get() or setting not in ("0", "false", "no", "off")


def samples_in_use() -> bool:
    """A call that is run by hand has no id, so it may be any of the replayed ones."""
    call_id, replayed = running_call_id.get(), replayed_calls.get()
    return (call_id in replayed if call_id else bool(replayed)) or offline()


class Session(requests.Session):
    """Times out, names itself, and answers from the samples while `sampled()` is true."""

    def __init__(self, sampled: Callable[[], bool]) -> None:
        super().__init__()
        self.sampled = sampled
        self.headers["User-Agent"] = (
            "coursekit/0.1 (a notebook course, run by a learner)"
        )
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=ONCE_MORE))

    def prepare_request(self, request: Any) -> requests.PreparedRequest:
        if (
            moved_to := settings.option("COURSEKIT_CATALOG_URL")
        ) and not self.sampled():
            request.url = request.url.replace(CATALOG_URL, moved_to, 1)
        # Wikimedia wants a way to reach whoever runs the program, so only its user can give one.
        if request.url == WIKIPEDIA_URL and (
            contact := settings.option("COURSEKIT_CONTACT")
        ):
            request.headers["User-Agent"] = (
                f"coursekit/0.1 ({quote(contact, safe='@:/+%')})"
            )
        return super().prepare_request(request)

    def send(self, request: Any, **options: Any) -> requests.Response:
        address, _, query = request.url.partition("?")
        service = SERVICES.get(address) or SERVICES.get(f"{address}/")
        if service and self.sampled():
            response = requests.Response()
            response.status_code, body = service[1](dict(parse_qsl(query)))
            response.url, response.raw = request.url, BytesIO(json.dumps(body).encode())
            response.headers["X-Sample-Date"] = samples.DATE
            return response
        if offline() and urlsplit(address).hostname not in (
            "localhost",
            "127.0.0.1",
            "::1",
        ):
            raise requests.ConnectionError(
                "That URL has no sample. Is COURSEKIT_OFFLINE on?"
            )
        options["timeout"] = options.get("timeout") or TIMEOUT
        return super().send(request, **options)


session = Session(samples_in_use)
live_session = Session(offline)
sample_session = Session(lambda: True)


def fetch(url: str, shape: type[Shape], params: Any) -> Shape:
    try:
        if (response := session.get(url, params=params)).ok:
            return TypeAdapter(shape).validate_json(response.content)
        cause = f"answered with HTTP {response.status_code}"
    except requests.RequestException:
        cause = "could not be reached, or did not answer in time"
    except ValidationError:
        cause = "sent a reply that is not JSON, or has an unexpected shape"
    raise errors.ToolError(f"{SERVICES[url][0]} {cause}{ADVICE}")


def check_services() -> dict[str, str | None]:
    """For each service, None if it answers live, else the fault. Offline, nothing is asked."""
    services = {} if offline() else SERVICES
    with ThreadPoolExecutor(4) as pool:  # With no network, one wait and not four.
        asked = {
            name: pool.submit(fetch, url, dict, q)
            for url, (name, _, q) in services.items()
        }
    return {
        name: str(future.exception() or "") or None for name, future in asked.items()
    }
