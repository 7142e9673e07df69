"""The pieces that a reply is made of, in the order in which the model writes them."""

from dataclasses import dataclass


@dataclass
class CallStart:
    name: str


@dataclass
class Arguments:
    text: str  # a fragment of the latest call's JSON


@dataclass
class End:
    reason: str
    prompt_tokens: int
    completion_tokens: int


Piece = str | CallStart | Arguments | End
