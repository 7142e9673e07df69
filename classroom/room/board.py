"""The teacher's board: its page, what it shows, and what its buttons do.

The private link holds the secret after a `#`. The page takes it out of the address bar,
and swaps it for a cookie that no script can read.
"""

import gzip
from datetime import UTC, datetime
from io import BytesIO

import segno
from flask import Blueprint, Response, jsonify, redirect, render_template, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel

from classroom.room.amounts import tokens
from classroom.room.learner import Learner
from classroom.room.overview import overview
from classroom.room.refusals import Refusal, read_body
from classroom.room.relay import Budget, Relay
from classroom.room.room import Room, is_same
from classroom.room.site_files import Site

NEEDS_NO_COOKIE = ("board.page", "board.page_without_slash", "board.enter")
NOT_THE_TEACHER = "Open the board by its private link, which the room's terminal shows."


class Entering(BaseModel):
    secret: str


class Door(BaseModel):
    is_open: bool


class ClassBudget(BaseModel):
    for_class: str
    for_each: str


class OwnBudget(BaseModel):
    limit: str


def board(room: Room, site: Site, relay: Relay, budget: Budget, link: str) -> Blueprint:
    """Give the board's routes. `link` is the join link, which the board can show."""
    routes = Blueprint("board", __name__)
    # Two rooms on one computer share their cookies, whatever their ports.
    cookie = f"board-{room.settings.code}"

    def require_secret(given: str) -> None:
        if not is_same(given, room.settings.board_secret):
            raise Refusal(403, "not_the_teacher", NOT_THE_TEACHER)

    def learner_with(learner_id: int) -> Learner:
        if learner_id not in room.by_id:
            raise Refusal(404, "no_such_learner", "The room has no such learner.")
        return room.by_id[learner_id]

    @routes.before_request
    def only_for_the_teacher() -> None:
        if request.endpoint not in NEEDS_NO_COOKIE:
            require_secret(request.cookies.get(cookie, ""))

    @routes.get("/board")
    def page_without_slash() -> ResponseReturnValue:
        return redirect("board/")

    @routes.get("/board/")
    def page() -> ResponseReturnValue:
        return render_template("board.html")

    @routes.post("/board/enter")
    def enter() -> ResponseReturnValue:
        require_secret(read_body(Entering).secret)
        response = Response(status=204)
        response.set_cookie(
            cookie,
            room.settings.board_secret,
            path=None,  # The browser then takes the board's own, under any sub-path.
            httponly=True,
            samesite="Strict",
            secure=(request.origin or "").startswith("https:"),
        )
        return response

    @routes.get("/board/state")
    def state() -> ResponseReturnValue:
        learners = room.learners()
        limits = budget.limits()
        used = budget.used()
        ids = [learner.member.id for learner in learners]
        response = jsonify(
            **overview(learners, site.lessons(), datetime.now(UTC)),
            link=link,
            is_open=room.settings.is_open,
            model=relay.model,
            who_answers=relay.describe(),
            budget={
                "for_class": limits.for_class,
                "for_each": limits.for_each,
                "used_by_class": sum(used.values()),
                "used": used,
                "limits": {each: budget.limit_of(each) for each in ids},
            },
        )
        return compressed(response)

    @routes.get("/board/qr.svg")
    def qr_code() -> ResponseReturnValue:
        picture = BytesIO()
        segno.make_qr(link).save(picture, kind="svg", omitsize=True, light="white")
        return Response(picture.getvalue(), mimetype="image/svg+xml")

    @routes.put("/board/door")
    def set_door() -> ResponseReturnValue:
        room.change(is_open=read_body(Door).is_open)
        return "", 204

    @routes.put("/board/budget")
    def set_budget() -> ResponseReturnValue:
        wanted = read_body(ClassBudget)
        budget.set_limits(amount(wanted.for_class), amount(wanted.for_each))
        return "", 204

    @routes.put("/board/learners/<int:learner_id>/budget")
    def set_own_budget(learner_id: int) -> ResponseReturnValue:
        learner = learner_with(learner_id)
        budget.set_limit_of(learner.member.id, amount(read_body(OwnBudget).limit))
        return "", 204

    @routes.delete("/board/learners/<int:learner_id>")
    def remove(learner_id: int) -> ResponseReturnValue:
        learner_with(learner_id).set_status("removed")
        return "", 204

    return routes


def amount(typed: str) -> int:
    try:
        return tokens(typed)
    except ValueError as error:
        raise Refusal(400, "bad_amount", str(error)) from None


def compressed(response: Response) -> Response:
    """The state of a large class is sent each second, and shrinks to a tenth."""
    if request.accept_encodings["gzip"] > 0:
        response.set_data(gzip.compress(response.get_data(), compresslevel=1))
        response.content_encoding = "gzip"
    return response
