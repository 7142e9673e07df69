"""Join a room, tell it of each check, and leave. None of this touches `.env`."""

import os
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from coursekit import CoursekitError, notices
from coursekit.connection.room import api
from coursekit.connection.room import seat as seats
from coursekit.connection.room.links import Link
from coursekit.connection.room.on_disk import OnDisk, own_folder
from coursekit.connection.room.seat import Answerer, Event, Keeper, Outcome, Seat
from coursekit.support.secrets import remember_secret

SWITCH = "COURSEKIT_ROOM"  # "off" in a program that runs lessons and is no learner
GLANCE_SECONDS = 2
REMOVED = (
    "You are no longer in your teacher's room, so nothing more is sent. "
    "From the next connect(), whoever answered before you joined answers again."
)
LEFT = "You have left the room, and nothing more is sent."


def keeper() -> Keeper:
    return seats.page or OnDisk(own_folder())


def is_off() -> bool:
    return os.environ.get(SWITCH, "").strip().lower() == "off"


def current_seat() -> Seat | None:
    """Give the learner's seat, if they have one. One who was removed is told, once."""
    seat = None if is_off() else keeper().seat()
    if seat is None:
        return None

    remember_secret(seat.token)
    if not seat.is_removed:
        return seat
    if keeper().replace(seat, None):
        notices.notify(REMOVED)
    return None


def refresh(seconds: float = api.WAIT_SECONDS) -> None:
    """Ask the room for its model, and whether the seat stands. Raise if it is away."""
    seat = current_seat()
    if seat is None:
        return

    kept = keeper()
    if isinstance(kept, OnDisk):
        kept.start_sending()  # what an earlier kernel could not

    try:
        about = api.about(seat, seconds)
    except api.NotInRoom:
        kept.replace(seat, replace(seat, is_removed=True))
    else:
        kept.replace(seat, replace(seat, name=about.name, model=about.model))


def glance() -> None:
    """Refresh the seat if the room answers quickly. If not, it stays as it was."""
    with suppress(CoursekitError):
        refresh(GLANCE_SECONDS)


def join(link: Link, name: str) -> None:
    """Take a seat in this room, unless the learner has one there. Leave any other."""
    if is_off():
        raise CoursekitError(f"{SWITCH} is off in the environment, so you cannot join.")

    old = current_seat()
    if old and old.address == link.address:
        refresh()
        old = current_seat()
        if old:
            return

    new = api.join(link, name)
    # Another notebook may have joined meanwhile, and one learner has one seat.
    unused = old if keeper().replace(old, new) else new
    if unused:
        give_up(unused)


def leave() -> str:
    """Stop sending, even if the room is away. Gives a line on what was done."""
    seat = current_seat()
    if seat is None:
        return LEFT

    if not keeper().replace(seat, None):  # It has just changed.
        return leave()
    if give_up(seat):
        return LEFT
    return f"{LEFT} The room did not answer, so it does not know that."


def give_up(seat: Seat) -> bool:
    """Have the room void the token. Gives whether it has."""
    try:
        api.leave(seat)
    except CoursekitError as error:
        return isinstance(error, api.NotInRoom)
    return True


def choose_answerer(answerer: Answerer) -> None:
    """Say who answers while the learner is in the room. They stay on its board."""
    seat = current_seat()
    if seat and not keeper().replace(seat, replace(seat, answerer=answerer)):
        choose_answerer(answerer)  # The seat has just changed.


def report(exercise: str, outcome: Outcome) -> None:
    """Tell the room of a check, a hint or a solution, if the learner has joined one."""
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    try:
        seat = current_seat()
        if seat:
            keeper().send(seat, Event(exercise=exercise, outcome=outcome, at=now))
    except OSError as error:
        notices.notify(f"The room will not hear of this: {error.strerror}")
