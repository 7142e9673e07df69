"""The room's /v1: to a learner's client, a provider like any other."""

import sqlite3
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import httpx2
import openai
from flask import Blueprint, Response, jsonify

from classroom.room.refusals import Refusal, read_bytes
from classroom.room.relay import asking
from classroom.room.relay.budget import Budget, Reservation
from classroom.room.relay.failures import Failures, cost_nothing
from classroom.room.relay.fields import CHAT, RESPONSES
from classroom.room.relay.replies import EVENT_STREAM, Reply
from classroom.room.relay.traffic import Traffic
from classroom.room.relay.upstream import Upstream
from coursekit import CoursekitError
from coursekit.connection import network

# Near a budget's end a reply gets what is left, if that is at least this many tokens.
SMALLEST_CAP = 1_024
# Without the second, nginx would hold a stream back until its buffer is full.
STREAM_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


class Relay:
    """Passes requests on within a budget. It reads the teacher's settings once."""

    def __init__(self, budget: Budget, learner_id: Callable[[], int]) -> None:
        self.budget = budget
        self.learner_id = learner_id
        self.traffic = Traffic()

        self.upstream: Upstream | None = None
        self.obstacle = ""
        try:
            self.upstream = Upstream()
        except CoursekitError as error:
            self.obstacle = str(error)

        self.blueprint = Blueprint("relay", __name__)
        self.blueprint.register_error_handler(Refusal, Refusal.as_response)
        self.blueprint.get("/models")(self.list_models)
        for path in (CHAT, RESPONSES):
            self.blueprint.post(path, defaults={"path": path})(self.answer)
        other_methods = ["GET", "POST", "DELETE"]
        self.blueprint.route("/<path:_>", methods=other_methods)(self.refuse_the_rest)

    @property
    def model(self) -> str | None:
        """The name of the room's model, or None with no provider or no budget."""
        limits = self.budget.limits()
        if self.upstream and limits.for_class and limits.for_each:
            return self.upstream.model
        return None

    def describe(self) -> str:
        """Give a line for the teacher: who answers, or why nobody does."""
        if self.upstream is None:
            return f"The room has no live model. {self.obstacle}"
        if self.model is None:
            return (
                "The room has no live model until you give a budget, for the class and "
                f"for each learner. Then: {self.upstream.introduction}"
            )
        return self.upstream.introduction

    def list_models(self) -> Response:
        self.learner_id()
        entry = {"id": self.model, "object": "model", "created": 0, "owned_by": "room"}
        return jsonify(object="list", data=[entry] if entry["id"] else [])

    def refuse_the_rest(self, _: str) -> Response:
        self.learner_id()
        routes = f"POST /v1{CHAT}, POST /v1{RESPONSES} and GET /v1/models"
        raise Refusal(404, "not_allowed", f"The room offers only {routes}.")

    def answer(self, path: str) -> Response:
        """Check a request, reserve its cost, send it, and pass the reply on."""
        learner_id = self.learner_id()
        upstream = self.upstream
        if upstream is None or self.model is None:
            message = "The room offers no live model now. Ask your teacher."
            raise Refusal(403, "no_model", message)

        with ExitStack() as held:
            held.enter_context(self.traffic.place_for(learner_id))
            sent = read_bytes(asking.MAX_BODY_BYTES, asking.too_large())
            question = asking.read_question(path, sent)

            reservation = self.reserve(learner_id, question, upstream)
            held.callback(self.budget.settle, reservation)

            response = self.send(question, reservation, upstream)
            held.callback(response.close)

            settle = partial(self.settle, reservation, upstream.failures)
            reply = Reply(question, upstream.model, upstream.failures, settle)
            if not question.is_streamed or network.is_read_whole(response):
                return Response(reply.whole(response), mimetype="application/json")

            events = reply.events(response)
            stream = Response(events, headers=STREAM_HEADERS, mimetype=EVENT_STREAM)
            # All of it is held until the stream ends, or the learner leaves.
            stream.call_on_close(held.pop_all().close)
            return stream

    def reserve(
        self, learner_id: int, question: asking.Question, upstream: Upstream
    ) -> Reservation:
        cap = upstream.cap_for(question)
        least = question.most_input_tokens + min(cap, SMALLEST_CAP)
        most = question.most_input_tokens + cap
        try:
            return self.budget.reserve(learner_id, least, most)
        except (sqlite3.Error, OSError) as error:
            cause = f"The budget's file cannot be written: {error}"
            raise upstream.failures.refused_the_teacher(cause) from None

    def send(
        self, question: asking.Question, reservation: Reservation, upstream: Upstream
    ) -> httpx2.Response:
        cap = reservation.tokens - question.most_input_tokens
        try:
            return upstream.send(question, cap)
        except (openai.OpenAIError, httpx2.HTTPError) as error:
            if cost_nothing(error):
                self.budget.settle(reservation, 0)
            raise upstream.failures.refusal_for(error) from None

    def settle(
        self, reservation: Reservation, failures: Failures, tokens: int | None
    ) -> None:
        """Charge a reply's count, and warn if the provider went past the bound."""
        self.budget.settle(reservation, tokens)
        if tokens is not None and tokens > reservation.tokens:
            failures.tell_teacher(
                "overrun",
                f"The room's model counted {tokens:,} tokens for a request that should "
                f"cost at most {reservation.tokens:,}. They are all charged, but with "
                "this provider the last requests can go past a budget.",
            )
