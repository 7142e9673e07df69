"""A learner's place in a room, and all that is ever sent from it."""

from dataclasses import dataclass, field
from typing import Literal, Protocol, TypedDict

Outcome = Literal["passed", "failed", "hint", "solution"]
# Who answers the learner's requests. "own" is whoever their own settings name.
Answerer = Literal["room", "recordings", "own"]


@dataclass(frozen=True)
class Seat:
    address: str  # the join link, without /join/CODE
    token: str = field(repr=False)
    name: str
    model: str | None  # None while the room offers none
    answerer: Answerer = "room"
    is_removed: bool = False  # and the learner has not been told yet


class Event(TypedDict):
    exercise: str  # such as "03.2"
    outcome: Outcome
    at: str


class Keeper(Protocol):
    """Keeps the seat for all of a learner's notebooks, and delivers their events."""

    def seat(self) -> Seat | None:
        """Give the seat, if there is one."""

    def replace(self, old: Seat | None, new: Seat | None) -> bool:
        """Keep `new` if the seat is still `old`, and give whether it was."""

    def send(self, seat: Seat, event: Event) -> None:
        """See that the room gets this event, now or later. It does not wait."""

    def can_reach(self, address: str) -> bool:
        """Whether a request from here can reach a room at this address."""


page: Keeper | None = None  # The browser edition sets this as each kernel starts.
