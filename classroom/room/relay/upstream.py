"""The teacher's provider, and the form in which it takes a request."""

import re
from collections.abc import Callable

import httpx2
import openai

from classroom.room.relay.asking import Question
from classroom.room.relay.failures import Failures, cost_nothing
from classroom.room.relay.fields import RESPONSES
from coursekit import CoursekitError
from coursekit.connection import choosing, network, replay
from coursekit.connection.client import make_client
from coursekit.connection.providers import OPENAI_URL, Provider
from coursekit.local import models, translate
from coursekit.support.data import Json
from coursekit.support.quirks import without
from coursekit.support.sdk import COUNT_TOKENS

# A reply's cap covers a model's reasoning too, which can be far longer than its words.
USUAL_CAP = 4_096
LARGEST_CAP = 16_384

Mend = Callable[[Json], Json]


class LiveTransport(httpx2.BaseTransport):
    """Asks the built-in model once: it never replays, and never tries again."""

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        return replay.generate(request)


class Upstream:
    """Whoever `connect()` would ask. Making one raises if nobody can answer live."""

    def __init__(self) -> None:
        self.provider = live_provider()
        self.model = choosing.model_name(self.provider)
        self.introduction = choosing.introduce(self.provider)
        self.failures = Failures(self.provider)
        self.mends: frozenset[Mend] = frozenset()  # that this provider has needed

        self.client = make_client(self.provider).with_options(max_retries=0)
        if self.provider.is_local:
            live = network.Http(transport=LiveTransport(), trust_env=False)
            self.client = self.client.with_options(http_client=live)

    def cap_for(self, question: Question) -> int:
        """Give the most tokens that the reply may have, if the budget allows."""
        if self.provider.is_local:  # The whole class waits while it writes.
            return min(question.asked_cap or translate.MAX_TOKENS, translate.MAX_TOKENS)
        return min(question.asked_cap or USUAL_CAP, LARGEST_CAP)

    def send(self, question: Question, cap: int) -> httpx2.Response:
        """Give the provider's response, with a stream still unread, or raise.

        It asks again only after a free refusal of a field that the room itself added.
        """
        mends = self.mends
        while True:
            body = self.body_for(question, cap)
            for mend in mends:
                body = mend(body)

            try:
                response = self.post(question.path, body)
            except openai.APIStatusError as error:
                needed = mend_for(error)
                if needed is None or needed(body) == body or needed in mends:
                    raise
                mends |= {needed}
            else:
                # Only now, so that no learner's bad request changes it for the class.
                self.mends |= mends
                return response

    def body_for(self, question: Question, cap: int) -> Json:
        """Give the learner's request with the room's model and its cap."""
        body = {**question.body, "model": self.model}
        if question.path == RESPONSES:
            return {**body, "max_output_tokens": cap, "store": False}

        if question.is_streamed:
            options = body.get("stream_options", {}) | COUNT_TOKENS["stream_options"]
            body["stream_options"] = options

        # OpenAI's reasoning models refuse the older name. Ollama and DeepSeek ignore
        # the newer one, which would leave the reply with no cap.
        if self.provider.kind == "azure" or self.provider.url == OPENAI_URL:
            return {**body, "max_completion_tokens": cap}
        return {**body, "max_tokens": cap}

    def post(self, path: str, body: Json) -> httpx2.Response:
        # The SDK's own `post`. Ours may turn reasoning off, which each learner's
        # client does for itself, and tells them.
        response: httpx2.Response = openai.OpenAI.post(
            self.client,
            path,
            body=body,
            cast_to=httpx2.Response,
            stream=bool(body.get("stream")),
        )
        return response


def live_provider() -> Provider:
    """Give the provider in the teacher's settings, or else the built-in model."""
    provider = choosing.choose()
    if provider.kind == "recorded":
        raise CoursekitError(f"{choosing.CHOICE} is set to recorded.")
    if not provider.is_local:
        return provider

    obstacle = models.obstacle()
    if obstacle:
        raise CoursekitError(f"No provider is set in .env. {obstacle}")
    return Provider("local")


def mend_for(error: openai.APIStatusError) -> Mend | None:
    """Give the change that a provider asks for in what the room added, if it does."""
    if error.status_code not in (400, 422) or not cost_nothing(error):
        return None

    said = str(error.body)
    if re.search(r"'max_tokens\W+ is not supported.*max_completion_tokens", said):
        return with_newer_cap  # OpenAI's models, behind another address
    if re.search(r"Unrecognized request argument.*max_completion_tokens", said):
        return with_older_cap  # Azure's older API versions
    if "stream_options" in said:
        return without_stream_options
    return None


def with_newer_cap(body: Json) -> Json:
    return renamed(body, "max_tokens", "max_completion_tokens")


def with_older_cap(body: Json) -> Json:
    return renamed(body, "max_completion_tokens", "max_tokens")


def without_stream_options(body: Json) -> Json:
    return without(body, "stream_options")


def renamed(body: Json, old: str, new: str) -> Json:
    return {new if name == old else name: value for name, value in body.items()}
