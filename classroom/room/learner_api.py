"""What a learner's browser or notebook asks of the room: to join, tell and leave."""

from flask import Blueprint, redirect, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from classroom.room.learner import Event, Learner
from classroom.room.limits import MAX_EVENTS_AT_ONCE, REQUESTS_A_SECOND
from classroom.room.refusals import Refusal, read_body
from classroom.room.relay import Relay
from classroom.room.room import Room, is_same
from classroom.room.site_files import Site

WRONG_CODE = (
    "This link is not this room's. It may be mistyped, or from an earlier class. "
    "Ask your teacher for the link."
)


class Joining(BaseModel):
    name: str


class Events(BaseModel):
    events: list[Event]


def asking_learner(room: Room) -> Learner:
    """Give the learner whose token came with this request, or refuse it."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    learner = room.holder_of(token.strip()) if scheme.lower() == "bearer" else None
    if learner is None:
        message = "You are not in this room. Open its link to join."
        raise Refusal(401, "not_in_room", message)

    if not learner.pace.allows_another():
        message = f"The room takes {REQUESTS_A_SECOND} requests a second from each."
        raise Refusal(429, "too_fast", f"{message} Wait a moment.", retry_after=1)
    return learner


def learner_api(room: Room, site: Site, relay: Relay) -> Blueprint:
    api = Blueprint("learner", __name__)

    def is_our_code(code: str) -> bool:
        # A link that ends a sentence often takes the punctuation with it.
        return is_same(code.strip(" .,;:!?)>").lower(), room.settings.code.lower())

    def about(learner: Learner) -> dict[str, str | None]:
        return {"name": learner.member.name, "model": relay.model}

    @api.get("/join/<code>")
    def join_page(code: str) -> ResponseReturnValue:
        if not is_our_code(code):
            return render_template("join.html", fault=WRONG_CODE), 404
        return render_template("join.html", first_lesson=site.lessons()[0].address)

    @api.get("/join/<code>/")
    def join_page_with_slash(code: str) -> ResponseReturnValue:
        return redirect(f"../{room.settings.code if is_our_code(code) else 'unknown'}")

    @api.post("/join/<code>")
    @api.post("/join/<code>/")
    def join(code: str) -> ResponseReturnValue:
        if not is_our_code(code):
            raise Refusal(404, "wrong_code", WRONG_CODE)

        learner, token = room.admit(read_body(Joining).name)
        return {"token": token, **about(learner)}, 201

    @api.get("/api/me")
    def me() -> ResponseReturnValue:
        return about(asking_learner(room))

    @api.delete("/api/me")
    def leave() -> ResponseReturnValue:
        asking_learner(room).set_status("left")
        return "", 204

    @api.post("/api/events")
    def events() -> ResponseReturnValue:
        learner = asking_learner(room)
        sent = read_body(Events).events
        if len(sent) > MAX_EVENTS_AT_ONCE:
            message = f"A request may have at most {MAX_EVENTS_AT_ONCE} events."
            raise Refusal(413, "too_large", message)

        learner.store(sent)
        return about(learner)

    return api
