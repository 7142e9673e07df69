"""`connect()`, and how its `openai` client differs from the SDK's own."""

import os
from collections.abc import Iterator
from typing import Any, ClassVar, TypeVar, get_args

import openai

from coursekit import CoursekitError, notices
from coursekit.connection import choosing, entra, network
from coursekit.connection.explain import explained
from coursekit.connection.providers import KEY, OPENAI_URL, ROOM, Provider, signs_in
from coursekit.connection.room import joining
from coursekit.connection.room import model as room_model
from coursekit.local import models
from coursekit.support.call_ids import replayed_calls
from coursekit.support.data import Json
from coursekit.support.secrets import remember_secret

Chunk = TypeVar("Chunk")

NO_REASONING = (
    'This model takes tools only with reasoning_effort="none", so that was added.'
)


def connect(provider: str | None = None) -> tuple[openai.OpenAI, str]:
    """Give an `openai` client and the model's name, and print who will answer.

    By default that is the model of a room that you have joined, and else the settings
    decide. `provider` may be "azure", "openai", "local" (never replay), "recorded"
    (never generate) or "built-in" (replay, else generate).
    """
    note = choosing.passed_over_note()
    if note and provider != "recorded":  # The recordings need no settings.
        notices.notify(note)

    if provider:
        chosen = choosing.choose(provider)
    else:
        joining.glance()  # The teacher may have turned the room's model on, or off.
        chosen = choosing.choose_for_learner()
    introduction = choosing.introduce(chosen)
    client = make_client(chosen)

    print(introduction)
    if chosen.kind in ("built-in", "local"):
        news = models.news()
        if news:
            print(news)
    return client, choosing.model_name(chosen)


class Client(openai.OpenAI):
    """Takes nothing from the shell, explains errors, and gets tools past reasoning."""

    provider: ClassVar[Provider]
    needs_no_reasoning: ClassVar[set[str]]  # names of models

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        remember_secret(self.api_key)

        # Where these were not given, the SDK has taken the shell's.
        self.organization = options.get("organization")
        self.project = options.get("project")
        self.admin_api_key = options.get("admin_api_key")

    @property
    def default_headers(self) -> dict[str, Any]:
        """The SDK's headers, without those that it took from the shell."""
        headers = dict(super().default_headers)
        for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines():
            name = line.partition(":")[0].strip()
            headers.pop(name, None)
        return headers

    def request(self, *arguments: Any, stream_cls: Any = None, **options: Any) -> Any:
        """Send a request. If it fails, raise an error that gives the remedy."""
        replayed_calls.set(frozenset())
        if stream_cls:
            stream_cls = Stream[get_args(stream_cls)]  # type: ignore[misc]
        try:
            return super().request(*arguments, stream_cls=stream_cls, **options)
        except CoursekitError:
            raise
        except openai.OpenAIError as error:
            raise explained(error, self.provider) from error.__cause__

    def post(self, path: str, *, body: Any = None, **options: Any) -> Any:
        """Post a request. If a model that reasons refuses tools, turn reasoning off."""
        if path != "/chat/completions" or not may_turn_off_reasoning(body):
            return super().post(path, body=body, **options)

        if body["model"] not in self.needs_no_reasoning:
            try:
                return super().post(path, body=body, **options)
            except openai.BadRequestError as error:
                if "reasoning_effort" not in str(error.body):
                    raise
            self.needs_no_reasoning.add(body["model"])
            notices.notify(NO_REASONING)

        body = {"reasoning_effort": "none", **body}
        return super().post(path, body=body, **options)


def may_turn_off_reasoning(body: Json) -> bool:
    """Whether a request offers tools, and has no effort that the learner chose."""
    offers_tools = bool(body.get("tools") or body.get("functions"))
    return offers_tools and "reasoning_effort" not in body


class Stream(openai.Stream[Chunk]):
    """Explains errors after a reply has begun, and skips events that hold no data."""

    def __init__(self, *, client: Client, **parts: Any) -> None:
        super().__init__(client=client, **parts)
        self.client = client

    def __iter__(self) -> Iterator[Chunk]:
        return self

    def __next__(self) -> Chunk:
        try:
            return super().__next__()
        except openai.APIError as error:
            raise explained(error, self.client.provider) from error.__cause__
        except ValueError as cause:  # half a character, or half a JSON object
            broken = openai.APIConnectionError(request=self.response.request)
            broken.__cause__ = cause
            raise explained(broken, self.client.provider) from cause

    def _iter_events(self) -> Iterator[Any]:
        # The SDK would give no chunks and no error for a reply that came whole.
        if network.is_read_whole(self.response):
            raise openai.APIResponseValidationError(self.response, None)
        # And it would fail on an event that only keeps the connection alive.
        return (event for event in super()._iter_events() if event.data.strip())


def make_client(provider: Provider) -> openai.OpenAI:
    """Give a client for this provider, and print nothing."""
    if provider.kind == "azure":
        options = azure_options(provider)
    else:
        options = openai_options(provider)

    bases: tuple[type, ...] = (Client,)
    if "api_version" in options:
        bases = (Client, openai.AzureOpenAI)

    if provider.kind == ROOM:
        http_client = room_model.http_client(provider)
    else:
        http_client = network.http_client(provider)

    # A class of its own, because `with_options()` copies a client by calling its class.
    attributes = {"provider": provider, "needs_no_reasoning": set()}
    client_class: type[Client] = type(bases[-1].__name__, bases, attributes)
    return client_class(
        http_client=http_client,
        timeout=network.timeout_for(provider),
        max_retries=0 if provider.is_local else 2,
        on_retry=announce_wait,
        **options,
    )


def openai_options(provider: Provider) -> dict[str, Any]:
    """Give the SDK's options for OpenAI, a compatible server or the built-in model."""
    # Given no key, the SDK would take the shell's.
    key = provider.values.get(KEY["openai"], "no-key")
    options: dict[str, Any] = {"base_url": provider.url, "api_key": key}
    if provider.url == OPENAI_URL:
        options["organization"] = provider.values.get("OPENAI_ORG_ID")
        options["project"] = provider.values.get("OPENAI_PROJECT_ID")
    return options


def azure_options(provider: Provider) -> dict[str, Any]:
    """Give the SDK's options for Azure's v1 route, or for a dated one."""
    values = provider.values
    version = values.get("AZURE_OPENAI_API_VERSION", "v1")
    if version == "v1":
        key = entra.token_provider("ai") if signs_in(values) else values[KEY["azure"]]
        return {"base_url": f"{provider.url}/openai/v1", "api_key": key}

    route = {"azure_endpoint": provider.url, "api_version": version}
    if signs_in(values):
        tokens = entra.token_provider("cognitiveservices")
        return {**route, "azure_ad_token_provider": tokens}
    return {**route, "api_key": values[KEY["azure"]]}


def announce_wait(retry: openai.RetryEvent) -> None:
    seconds = retry.planned_delay
    if seconds > 2:
        notices.notify(f"The server is busy. Trying again in {seconds:.0f} seconds.")
