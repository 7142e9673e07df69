"""How many requests may come, at once and in a second."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from classroom.room.limits import MODEL_REQUESTS_A_SECOND, REQUESTS_AT_FIRST, Pace
from classroom.room.refusals import Refusal

MAX_AT_ONCE = 64
MAX_AT_ONCE_EACH = 4
RETRY_SECONDS = 5


class Traffic:
    """Counts requests, so that one learner's loop cannot hold up the others."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.under_way: Counter[int] = Counter()
        self.paces: dict[int, Pace] = {}

    @contextmanager
    def place_for(self, learner_id: int) -> Iterator[None]:
        """Hold a place for one request, or refuse it at once."""
        with self.lock:
            self.check_at_once(learner_id)
            self.check_pace(learner_id)
            self.under_way[learner_id] += 1
        try:
            yield
        finally:
            with self.lock:
                self.under_way[learner_id] -= 1

    def check_at_once(self, learner_id: int) -> None:
        if self.under_way[learner_id] >= MAX_AT_ONCE_EACH:
            raise Refusal(
                429,
                "too_many_requests",
                f"You have {MAX_AT_ONCE_EACH} requests under way, which is the most "
                "that the room takes from one learner. Wait for one to end.",
                retry_after=RETRY_SECONDS,
            )
        if self.under_way.total() >= MAX_AT_ONCE:
            raise Refusal(
                429,
                "room_busy",
                f"The room is answering {MAX_AT_ONCE} requests, which is the most "
                "that it takes at once. Try again in a moment.",
                retry_after=RETRY_SECONDS,
            )

    def check_pace(self, learner_id: int) -> None:
        if learner_id not in self.paces:
            self.paces[learner_id] = Pace(REQUESTS_AT_FIRST, MODEL_REQUESTS_A_SECOND)

        if not self.paces[learner_id].allows_another():
            raise Refusal(
                429,
                "too_many_requests",
                f"The room's model takes {MODEL_REQUESTS_A_SECOND} requests a second "
                "from each learner. Does your code have an endless loop?",
                retry_after=RETRY_SECONDS,
            )
