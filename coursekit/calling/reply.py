"""What comes back: from one request to a model, and from a whole turn of an agent."""

from dataclasses import dataclass, field
from typing import Any

from coursekit.support.data import Json

from .dispatch import Call


@dataclass(frozen=True)
class Usage:
    """Counts of tokens. The first two are None if any reply left them out."""

    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cached_tokens: int = 0  # the part of the input that was read from a cache
    reasoning_tokens: int = 0  # the part of the output that was not shown

    def __add__(self, other: "Usage") -> "Usage":
        """Give the tokens of both together."""
        return Usage(
            input_tokens=add_counts(self.input_tokens, other.input_tokens),
            output_tokens=add_counts(self.output_tokens, other.output_tokens),
            cached_tokens=self.cached_tokens + other.cached_tokens,
            reasoning_tokens=self.reasoning_tokens + other.reasoning_tokens,
        )


def add_counts(first: int | None, second: int | None) -> int | None:
    """Give the sum, or None if either count is unknown."""
    if first is None or second is None:
        return None
    return first + second


@dataclass(frozen=True)
class Completion:
    """What one request gave, in the server's own form.

    Servers have many words for `finish_reason`. Each becomes one of our stop reasons.
    """

    message: Json
    finish_reason: str
    usage: Usage


@dataclass(frozen=True)
class Reply:
    """The model's last words, the calls on the way there, and why the turn stopped.

    `stop_reason` is "stop" when the model has answered, "approval" when the calls in
    `pending` wait for a person, and "max_steps" when it was still calling tools. For
    a reply that did not finish, it is "length" (the token limit), "content_filter",
    "refusal", or "cut_off" (the connection ended early).

    `output` is the answer as an object, if one was asked for. If the model could not
    make it fit, `stop_reason` is "invalid_output".
    """

    text: str
    calls: list[Call]
    stop_reason: str
    pending: list[Call] = field(default_factory=list)
    usage: Usage = Usage()
    output: Any = None
