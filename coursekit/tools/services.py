"""The outside services, and sessions that reach them live or answer from their samples."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter, Retry

from coursekit.notices import notify
from coursekit.recorded_calls import a_recording_waits
from coursekit.settings import option
from coursekit.tools import samples
from coursekit.tools.errors import ServiceError

CATALOG_URL = "https://learn.microsoft.com/api/catalog/"
GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
WIKIPEDIA_URL = "https://en.wikipedia.org/w/api.php"
SERVICES = {  # Each one's name, its stand-in, and what the learner is told of that.
    CATALOG_URL: ("The catalog", samples.catalog, "a sample of the Microsoft Learn catalog"),
    GEOCODING_URL: ("Open-Meteo", samples.geocoding, "a sample with made-up weather"),
    FORECAST_URL: ("Open-Meteo", samples.forecast, "a sample with made-up weather"),
    WIKIPEDIA_URL: ("Wikipedia", samples.wikipedia, "a search sample written for this course"),
}
TIMEOUT = (5.0, 20.0)  # Seconds to connect, and seconds of silence after that.
ONCE_MORE = Retry(1, read=False, status_forcelist=(502, 503, 504), raise_on_status=False)
ONCE_MORE.respect_retry_after_header = False  # It can ask for an hour, and a learner is waiting.
Shape = TypeVar("Shape", bound=BaseModel)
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
    setting = (option("COURSEKIT_OFFLINE") or "0").lower()
    return asked_for_samples.get() or setting not in ("0", "false", "no", "off")


def samples_in_use() -> bool:
    return a_recording_waits() or offline()


def announce_sample(url: str) -> None:
    notify(f"Not live: {SERVICES[url][2]}, dated {samples.DATE}")


class Session(requests.Session):
    """Times out, names itself, and answers from the samples while `sampled()` is true."""

    def __init__(self, sampled: Callable[[], bool]) -> None:
        super().__init__()
        self.sampled = sampled
        self.headers["User-Agent"] = "coursekit/0.1 (a notebook course, run by a learner)"
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=ONCE_MORE))

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        if (moved_to := option("COURSEKIT_CATALOG_URL")) and not self.sampled():
            request.url = str(request.url).replace(CATALOG_URL, moved_to, 1)
        return super().prepare_request(request)

    def send(self, request: Any, **options: Any) -> requests.Response:
        address = request.url.partition("?")[0].rstrip("/")
        service = next((url for url in SERVICES if url.rstrip("/") == address), None)
        if service and self.sampled():
            return sample_response(service, request.url)
        if offline() and urlsplit(address).hostname not in ("localhost", "127.0.0.1", "::1"):
            raise requests.ConnectionError("That URL has no sample. Is COURSEKIT_OFFLINE on?")
        options["timeout"] = options.get("timeout") or TIMEOUT
        return super().send(request, **options)


session = Session(samples_in_use)
live_session = Session(offline)
sample_session = Session(lambda: True)


def sample_response(service: str, url: str) -> requests.Response:
    announce_sample(service)
    response = requests.Response()
    response.status_code, body = SERVICES[service][1](dict(parse_qsl(urlsplit(url).query)))
    response.url, response.raw = url, BytesIO(json.dumps(body).encode())
    response.headers.update({"Content-Type": "application/json", "X-Sample-Date": samples.DATE})
    return response


def fetch(url: str, shape: type[Shape], params: Any, headers: Any = None) -> Shape:
    """GET a JSON reply of the given shape, or raise a ServiceError with a short cause."""
    try:
        response = session.get(url, params=params, headers=headers)
        if response.ok:
            return shape.model_validate_json(response.content)
        cause = f"answered with HTTP {response.status_code}"
    except requests.Timeout:
        cause = "did not answer in time"
    except requests.RequestException:
        cause = "could not be reached"
    except ValidationError as error:
        is_json = error.errors()[0]["type"] != "json_invalid"
        cause = "sent JSON of an unexpected shape" if is_json else "sent a reply that is not JSON"
    advice = "Try again later, or set COURSEKIT_OFFLINE=1 in .env to use samples."
    raise ServiceError(f"{SERVICES[url][0]} {cause}. {advice}", cause)
