"""What comes back: from one request to a model, and from a whole turn of an agent."""

from dataclasses import dataclass, field

from coursekit.support.data import Json

from .dispatch import Call


@dataclass(frozen=True)
class Usage:
    """Counts of tokens. A count is None if the server left it out of any reply."""

    input_tokens: int | None = 0
    output_tokens: int | None = 0

    def __add__(self, other: "Usage") -> "Usage":
        """Give the tokens of both together."""
        return Usage(
            input_tokens=add_counts(self.input_tokens, other.input_tokens),
            output_tokens=add_counts(self.output_tokens, other.output_tokens),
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
    """

    text: str
    calls: list[Call]
    stop_reason: str
    pending: list[Call] = field(default_factory=list)
    usage: Usage = Usage()
