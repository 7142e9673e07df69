"""How much the room takes. classroom/room.md states the same figures."""

import threading
from time import monotonic

MAX_LEARNERS = 500
MAX_ON_BOARD = 2_000  # with those who have left
MAX_NAME_CHARACTERS = 40
MAX_REQUEST_BYTES = 64_000  # The relay has a limit of its own.
MAX_EVENTS_AT_ONCE = 200
MAX_EVENTS_EACH = 10_000  # So a learner's file stays within what `report` reads.
MAX_EXERCISES_EACH = 200
MAX_BUDGET = 10**12  # tokens. Sums of these still fit SQLite's integers.

REQUESTS_AT_FIRST = 100
REQUESTS_A_SECOND = 5
MODEL_REQUESTS_A_SECOND = 2


class Pace:
    """One learner's allowance of requests, which refills as time passes.

    It goes by learner and not by address, as a whole class may be behind one proxy.
    """

    def __init__(self, at_first: int, a_second: int) -> None:
        self.at_first = at_first
        self.a_second = a_second
        self.left = float(at_first)
        self.counted_at = monotonic()
        self.lock = threading.Lock()

    def allows_another(self) -> bool:
        with self.lock:
            now = monotonic()
            earned = (now - self.counted_at) * self.a_second
            self.left = min(self.left + earned, self.at_first)
            self.counted_at = now
            if self.left < 1:
                return False

            self.left -= 1
            return True
