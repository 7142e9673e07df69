"""How the tools reach an outside service: live, or through its saved sample.

`samples_in_use` is the rule that decides, and `fetch` is what a tool calls.
"""

import json
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from io import BytesIO
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

import requests
from pydantic import TypeAdapter, ValidationError
from requests.adapters import HTTPAdapter, Retry

from coursekit import settings
from coursekit.errors import ToolError
from coursekit.support.call_ids import replayed_calls, running_call_id
from coursekit.support.data import Json
from coursekit.tools import samples

Shape = TypeVar("Shape")


class Service(NamedTuple):
    """An outside service that a tool asks."""

    name: str
    sample: Callable[[dict[str, str]], tuple[int, object]]  # query to status and body
    test_query: str  # a small one that the live service should answer


CATALOG_URL = "https://learn.microsoft.com/api/catalog/"
GEOCODING_URL = "https://geocoding-api.open-meteo.com/v1/search"
FORECAST_URL = "https://api.open-meteo.com/v1/forecast"
WIKIPEDIA_URL = "https://en.wikipedia.org/w/api.php"
SERVICES = {
    CATALOG_URL: Service("Microsoft Learn catalog", samples.catalog, "type=levels"),
    GEOCODING_URL: Service("Open-Meteo places", samples.geocoding, "name=Oslo"),
    FORECAST_URL: Service(
        "Open-Meteo weather", samples.forecast, "latitude=59.9&longitude=10.8"
    ),
    WIKIPEDIA_URL: Service(
        "Wikipedia", samples.wikipedia, "action=query&format=json&origin=*"
    ),
}

ADVICE = ". Try again later, or set COURSEKIT_OFFLINE=1 in .env to use samples."
LOOPBACK = ("localhost", "127.0.0.1", "::1")
TIMEOUT = (5.0, 20.0)  # Seconds to connect, and seconds of silence after that.
ONCE_MORE = Retry(
    total=1,
    read=False,
    status_forcelist=(502, 503, 504),
    raise_on_status=False,
    respect_retry_after_header=False,  # It can ask for an hour, and a learner waits.
)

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
    """Whether samples were asked for, by `use_samples()` or by COURSEKIT_OFFLINE."""
    if asked_for_samples.get():
        return True
    setting = settings.option("COURSEKIT_OFFLINE") or "0"
    return setting.lower() not in ("0", "false", "no", "off")


def samples_in_use() -> bool:
    """Whether samples were asked for, or the running call is a replayed one.

    The recording after a replayed call fits only the sample's result. `Agent` and
    `run_call` say which call is running. A function that you call yourself has no
    call id, so it gets samples only when you ask.
    """
    return offline() or running_call_id.get() in replayed_calls.get()


class Session(requests.Session):
    """A session with a time limit, which answers from samples while `sampled()`."""

    def __init__(self, sampled: Callable[[], bool]) -> None:
        """Make a session that asks `sampled` afresh for each request."""
        super().__init__()
        self.sampled = sampled
        self.headers["User-Agent"] = user_agent("a notebook course, run by a learner")
        for scheme in ("http://", "https://"):
            self.mount(scheme, HTTPAdapter(max_retries=ONCE_MORE))

    def prepare_request(self, request: requests.Request) -> requests.PreparedRequest:
        """Apply the settings for the catalog's address and for Wikipedia's contact."""
        moved_to = settings.option("COURSEKIT_CATALOG_URL")
        if moved_to and not self.sampled():
            request.url = str(request.url).replace(CATALOG_URL, moved_to, 1)

        # Wikimedia wants a way to reach whoever runs the program. Only they know one.
        contact = settings.option("COURSEKIT_CONTACT")
        if contact and request.url == WIKIPEDIA_URL:
            request.headers["User-Agent"] = user_agent(quote(contact, safe="@:/+%"))

        return super().prepare_request(request)

    def send(
        self, request: requests.PreparedRequest, **options: Any
    ) -> requests.Response:
        """Give the sample's response, or send the request with a time limit."""
        url = str(request.url)
        address = url.partition("?")[0]
        service = SERVICES.get(address) or SERVICES.get(f"{address}/")
        if service and self.sampled():
            return sample_response(service, url)

        if offline() and urlsplit(url).hostname not in LOOPBACK:
            raise requests.ConnectionError(
                "That URL has no sample. Is COURSEKIT_OFFLINE on?"
            )

        options["timeout"] = options.get("timeout") or TIMEOUT
        return super().send(request, **options)


def user_agent(about: str) -> str:
    """Give the header that tells a service who is asking."""
    return f"coursekit/0.1 ({about})"


def sample_response(service: Service, url: str) -> requests.Response:
    """Give the sample's answer to this URL, as if the service had sent it."""
    query = dict(parse_qsl(urlsplit(url).query))
    status, body = service.sample(query)

    response = requests.Response()
    response.url = url
    response.status_code = status
    response.raw = BytesIO(json.dumps(body).encode())
    response.headers["X-Sample-Date"] = samples.DATE
    return response


session = Session(samples_in_use)
live_session = Session(offline)
sample_session = Session(lambda: True)


def fetch(url: str, shape: type[Shape], params: Json | str) -> Shape:
    """Give a service's JSON reply in this shape, or raise a ToolError that says why."""
    try:
        response = session.get(url, params=params)
        if response.ok:
            return TypeAdapter(shape).validate_json(response.content)
        cause = f"answered with HTTP {response.status_code}"
    except requests.RequestException:
        cause = "could not be reached, or did not answer in time"
    except ValidationError:
        cause = "sent a reply that is not JSON, or has an unexpected shape"

    name, _, _ = SERVICES[url]
    raise ToolError(f"{name} {cause}{ADVICE}")


def check_services() -> dict[str, str | None]:
    """Map each service's name to its fault, or to None. Offline, nothing is asked."""
    if offline():
        return {}

    asked = {}
    with ThreadPoolExecutor() as pool:  # With no network, one wait and not four.
        for url, (name, _, test_query) in SERVICES.items():
            asked[name] = pool.submit(fault_of, url, test_query)
    return {name: future.result() for name, future in asked.items()}


def fault_of(url: str, query: str) -> str | None:
    """Say why a service does not answer this query, or give None if it does."""
    try:
        fetch(url, dict, query)
    except Exception as error:  # A bad proxy setting, for one, is no ToolError.
        return str(error)
    return None
