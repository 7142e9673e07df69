"""The room's model, as a provider."""

import httpx2

from coursekit import notices
from coursekit.connection import network, replay
from coursekit.connection.providers import KEY, MODEL, ROOM, Provider
from coursekit.connection.room.seat import Seat
from coursekit.local import models
from coursekit.support.text import printable


def provider_for(seat: Seat) -> Provider | None:
    """Give who answers in this seat, or None if the learner's own settings decide."""
    if seat.answerer == "recordings":
        return Provider("built-in")
    if seat.answerer == "own" or seat.model is None:
        return None

    label = f"Your teacher's room at {httpx2.URL(seat.address).netloc.decode()}"
    values = {KEY["openai"]: seat.token, MODEL["openai"]: printable(seat.model)}
    return Provider(ROOM, label, f"{seat.address}/v1", values=values)


def replays_first(provider: Provider) -> bool:
    """Whether the room has the built-in model, which answers one learner at a time."""
    return provider.values[MODEL["openai"]] == models.BUILT_IN


def http_client(provider: Provider) -> network.Http:
    """Give the HTTP client that reaches the room's model."""
    live = network.room_client(provider.url)
    if not replays_first(provider):
        return live
    return network.Http(transport=ReplayFirst(provider.url, live), trust_env=False)


class ReplayFirst(httpx2.BaseTransport):
    """Replays the lessons' own requests, and passes the rest on to the room."""

    def __init__(self, url: str, live: network.Http) -> None:
        self.sub_path = httpx2.URL(url).path.removesuffix("/v1")
        self.live = live

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        file = replay.file_for(request, self.sub_path)
        if not file.is_file():
            return self.live.send(request, stream=True)

        notices.notify(replay.REPLAYED)
        return replay.load(file)

    def close(self) -> None:
        self.live.close()
