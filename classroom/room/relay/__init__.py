"""A live model for the room: learners' requests, passed on to the teacher's provider.

Start at `Relay.answer`, in `routes.py`. A request meets the other files in this order:

    traffic.py    how many requests may come, at once and in a second
    asking.py     reads a request, and works out the most that it can cost
    fields.py     what a request may hold
    budget.py     reserves that cost, and later settles to the provider's count
    upstream.py   sends it to the provider
    replies.py    passes the reply on, whole or streamed
    failures.py   says what failed, without a word about the teacher's account
"""

from classroom.room.relay.asking import MAX_BODY_BYTES
from classroom.room.relay.budget import Budget, Limits
from classroom.room.relay.routes import Relay
from classroom.room.relay.traffic import MAX_AT_ONCE

__all__ = ["MAX_AT_ONCE", "MAX_BODY_BYTES", "Budget", "Limits", "Relay"]
