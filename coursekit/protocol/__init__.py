"""What OpenAI accepts in a request. The local server and the scripted clients refuse the rest."""

from collections.abc import Callable
from functools import partial

from .chat import (
    Json,
    PromptRequest,
    Refusal,
    Request,
    in_asked_form,
    parse,
    read_request,
    too_long,
)
from .responses import as_responses_body, read_responses_request

READERS: dict[str, Callable[[bytes], Request | PromptRequest]] = {
    "/v1/chat/completions": read_request,
    "/v1/responses": read_responses_request,
    "/v1/completions": partial(parse, PromptRequest),
}

__all__ = [
    "READERS",
    "Json",
    "PromptRequest",
    "Refusal",
    "Request",
    "as_responses_body",
    "in_asked_form",
    "read_request",
    "too_long",
]
