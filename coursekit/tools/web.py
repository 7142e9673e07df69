"""HTTP for the tools: sessions that time out, name themselves, and can answer from samples."""

import json
from collections.abc import Callable
from io import BytesIO
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import requests
from pydantic import BaseModel, ValidationError
from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse, Retry

from coursekit.calling.dispatch import running_call_id
from coursekit.notices import notify
from coursekit.recorded_calls import awaited
from coursekit.settings import option
from coursekit.tools import samples
from coursekit.tools.errors import ToolError

CATALOG_URL = "https://learn.microsoft.com/api/catalog/"
GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
WIKIPEDIA_URL = "https://en.wikipedia.org/w/api.php"

TIMEOUT = (5.0, 20.0)  # Seconds to connect, and seconds of silence after that.
USER_AGENT = "coursekit/0.1 (a notebook course on function calling, run by a learner)"
SAMPLE_HEADER = "X-Sample-Date"
SAMPLES = {
    CATALOG_URL: (samples.catalog, "a sample of the Microsoft Learn catalog"),
    GEOCODING_URL: (samples.geocoding, "a sample with made-up weather"),
    FORECAST_URL: (samples.forecast, "a sample with made-up weather"),
    WIKIPEDIA_URL: (samples.wikipedia, "a search sample written for this course"),
}

Shape = TypeVar("Shape", bound=BaseModel)


class ServiceError(Exception):
    """A service gave no usable reply. The message is the cause, to follow its name."""


def offline() -> bool:
    return (option("COURSEKIT_OFFLINE") or "0").lower() not in ("0", "false", "no", "off")


def samples_in_use() -> bool:
    """A recorded reply fits only the tool result that it was recorded with: the sample's."""
    call_id = running_call_id.get()  # None when a learner runs the call by hand
    return offline() or (call_id in awaited.get() if call_id else bool(awaited.get()))


def announce_sample(url: str) -> None:
    notify(f"Not live: {SAMPLES[url][1]}, dated {samples.DATE}")


def is_at(url: str, service_url: str) -> bool:
    return url.partition("?")[0].rstrip("/") == service_url.rstrip("/")


class SampleAdapter(HTTPAdapter):
    """Answers for a known service from its sample while `use_samples()` is true."""

    def __init__(self, use_samples: Callable[[], bool]) -> None:
        once_more = Retry(1, read=False, status_forcelist=(502, 503, 504), raise_on_status=False)
        # A Retry-After header can ask for an hour, and a learner is waiting.
        super().__init__(max_retries=once_more.new(respect_retry_after_header=False))
        self.use_samples = use_samples

    def send(self, request: Any, *args: Any, **options: Any) -> requests.Response:
        service = next((url for url in SAMPLES if is_at(request.url, url)), None)
        if service and self.use_samples():
            return self.sample_response(request, service)
        if offline() and urlsplit(request.url).hostname not in ("localhost", "127.0.0.1", "::1"):
            raise requests.ConnectionError("COURSEKIT_OFFLINE is on and that URL has no sample.")
        options["timeout"] = options.get("timeout") or TIMEOUT
        return super().send(request, *args, **options)

    def sample_response(self, request: Any, service: str) -> requests.Response:
        announce_sample(service)
        reply_to, _ = SAMPLES[service]
        status, body = reply_to(dict(parse_qsl(urlsplit(request.url).query)))
        headers = {"Content-Type": "application/json", SAMPLE_HEADER: samples.DATE}
        raw = HTTPResponse(
            BytesIO(json.dumps(body).encode()), headers, status, preload_content=False
        )
        return self.build_response(request, raw)


class Session(requests.Session):
    def __init__(self, use_samples: Callable[[], bool] = offline) -> None:
        super().__init__()
        self.use_samples = use_samples
        self.headers["User-Agent"] = USER_AGENT
        for scheme in ("http://", "https://"):
            self.mount(scheme, SampleAdapter(use_samples))

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        url, moved_to = str(request.url), option("COURSEKIT_CATALOG_URL")
        if moved_to and is_at(url, CATALOG_URL) and not self.use_samples():
            request.url = moved_to + "".join(url.partition("?")[1:])
        return super().prepare_request(request)


session = Session(samples_in_use)
live_session = Session(offline)
sample_session = Session(lambda: True)


def fetch(using: requests.Session, url: str, shape: type[Shape], **params: Any) -> Shape:
    """GET a JSON reply of the given shape, or raise ServiceError with a short cause."""
    try:
        response = using.get(url, params=params)
    except requests.Timeout as error:
        raise ServiceError("did not answer in time") from error
    except requests.RequestException as error:
        raise ServiceError("could not be reached") from error
    if not response.ok:
        raise ServiceError(f"answered with HTTP {response.status_code}")
    try:
        return shape.model_validate_json(response.content)
    except ValidationError as error:
        is_json = error.errors()[0]["type"] != "json_invalid"
        cause = "sent JSON of an unexpected shape" if is_json else "sent a reply that is not JSON"
        raise ServiceError(cause) from error


def fetch_or_explain(service: str, url: str, shape: type[Shape], **params: Any) -> Shape:
    """For a tool that must not fall back to its sample, since old weather is a wrong answer."""
    try:
        return fetch(session, url, shape, **params)
    except ServiceError as error:
        advice = "Try again later, or set COURSEKIT_OFFLINE=1 in .env to use samples."
        raise ToolError(f"{service} {error}. {advice}") from error
