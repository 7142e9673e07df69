"""The requests that a learner makes of a room, apart from those for its model."""

import httpx2
import openai
from pydantic import BaseModel, Field

from coursekit import CoursekitError
from coursekit.connection import network
from coursekit.connection.explain import UNTRUSTED, fit_to_show, is_untrusted
from coursekit.connection.room.links import Link
from coursekit.connection.room.seat import Event, Seat
from coursekit.support.secrets import remember_secret

WAIT_SECONDS = 10


class RoomAway(CoursekitError):
    """Nothing answered, or something that is not the room."""

    def __init__(self, url: str) -> None:
        super().__init__(
            f"{room_at(url)} does not answer. Check that your teacher has it running, "
            "and that you are on the same network."
        )


class RoomRefused(CoursekitError):
    """The room answered, and its message says why it will not."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(fit_to_show(message))
        self.status = status


class NotInRoom(RoomRefused):
    """The token is void."""


class About(BaseModel):
    """What the room says of a learner. Only the reply to joining has a token."""

    name: str
    model: str | None
    token: str = Field("", pattern=r"^[!-~]*$", repr=False)


class Fault(BaseModel):
    message: str
    code: str | None


class Refusal(BaseModel):
    error: Fault


def join(link: Link, name: str) -> Seat:
    about = about_in(ask("POST", str(link), body={"name": name}))
    if not about.token:
        raise RoomAway(link.address)
    remember_secret(about.token)
    return Seat(link.address, about.token, about.name, about.model)


def about(seat: Seat, seconds: float = WAIT_SECONDS) -> About:
    return about_in(ask("GET", f"{seat.address}/api/me", seat.token, seconds=seconds))


def send(seat: Seat, events: list[Event]) -> None:
    """Return only once the room has stored these events."""
    about_in(ask("POST", f"{seat.address}/api/events", seat.token, {"events": events}))


def leave(seat: Seat) -> None:
    ask("DELETE", f"{seat.address}/api/me", seat.token)


def ask(
    method: str,
    url: str,
    token: str = "",
    body: object = None,
    seconds: float = WAIT_SECONDS,
) -> httpx2.Response:
    """Give the reply to a request that succeeded, or raise why it did not."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with network.room_client(url) as http:
            response = http.request(
                method, url, headers=headers, json=body, timeout=seconds
            )
    except (httpx2.HTTPError, openai.APIError) as error:
        if is_untrusted(error):
            raise CoursekitError(f"{room_at(url)} {UNTRUSTED}") from None
        raise RoomAway(url) from None
    if response.is_success:
        return response

    try:
        fault = Refusal.model_validate_json(response.content).error
    except ValueError:  # a proxy's page
        raise RoomAway(url) from None
    if fault.code == "not_in_room":
        raise NotInRoom(response.status_code, fault.message)
    raise RoomRefused(response.status_code, fault.message)


def room_at(url: str) -> str:
    return f"The room at {httpx2.URL(url).netloc.decode()}"


def about_in(response: httpx2.Response) -> About:
    try:
        return About.model_validate_json(response.content)
    except ValueError:  # a network's login page
        raise RoomAway(str(response.url)) from None
