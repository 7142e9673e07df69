"""How many requests may come, at once and in a minute."""

import math
import threading
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager

from classroom.room.relay.refusals import Refused

MAX_AT_ONCE = 64
MAX_AT_ONCE_EACH = 4
MAX_A_MINUTE_EACH = 120
RETRY_SECONDS = 5


class Traffic:
    """Counts requests, so that one learner's loop cannot hold up the others."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.under_way: Counter[int] = Counter()
        self.starts: defaultdict[int, deque[float]] = defaultdict(deque)

    @contextmanager
    def place_for(self, learner_id: int) -> Iterator[None]:
        """Hold a place for one request, or refuse it at once."""
        with self.lock:
            self.check_at_once(learner_id)
            self.count_start(learner_id)
            self.under_way[learner_id] += 1
        try:
            yield
        finally:
            with self.lock:
                self.under_way[learner_id] -= 1

    def check_at_once(self, learner_id: int) -> None:
        if self.under_way[learner_id] >= MAX_AT_ONCE_EACH:
            raise Refused(
                429,
                "too_many_requests",
                f"You have {MAX_AT_ONCE_EACH} requests under way, which is the most "
                "that the room takes from one learner. Wait for one to end.",
                retry_after=RETRY_SECONDS,
            )
        if self.under_way.total() >= MAX_AT_ONCE:
            raise Refused(
                429,
                "room_busy",
                f"The room is answering {MAX_AT_ONCE} requests, which is the most "
                "that it takes at once. Try again in a moment.",
                retry_after=RETRY_SECONDS,
            )

    def count_start(self, learner_id: int) -> None:
        """Note that a request starts now, unless this minute has had its share."""
        now = time.monotonic()
        starts = self.starts[learner_id]
        while starts and starts[0] <= now - 60:
            starts.popleft()

        if len(starts) >= MAX_A_MINUTE_EACH:
            raise Refused(
                429,
                "too_many_requests",
                f"You sent {MAX_A_MINUTE_EACH} requests in a minute, which is the most "
                "that the room takes. Does your code have an endless loop?",
                retry_after=math.ceil(starts[0] + 60 - now),
            )
        starts.append(now)
