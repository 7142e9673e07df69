"""The class's tokens. One rule makes the budget a hard bound.

Before a request is sent, the most that it can cost is charged, on disk. Only the
provider's own count, or its turning the request away, lowers that charge afterwards.
So whatever goes wrong in between, a crash included, the file never shows too little.
"""

import os
import sqlite3
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from classroom.room.limits import MAX_BUDGET
from classroom.room.refusals import Refusal

WAIT_SECONDS = 60.0  # for other requests to give back what they did not use
RETRY_SECONDS = 5

SET_UP = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS limits (
    id INTEGER PRIMARY KEY, for_class INTEGER NOT NULL, for_each INTEGER NOT NULL
);
CREATE TABLE IF NOT EXISTS learners (
    id INTEGER PRIMARY KEY, charged INTEGER NOT NULL DEFAULT 0, own_limit INTEGER
);
INSERT OR IGNORE INTO limits VALUES (1, 0, 0);
"""


@dataclass(frozen=True)
class Limits:
    """The most tokens that the whole class, and each learner, may ever use."""

    for_class: int
    for_each: int


@dataclass(eq=False)
class Reservation:
    """The tokens that are charged for one request that is under way."""

    learner_id: int
    tokens: int


class Budget:
    """Limits and charges in an SQLite file. Any thread may call any method."""

    def __init__(self, file: Path | str) -> None:
        self.database = sqlite3.connect(
            file, isolation_level=None, check_same_thread=False
        )
        self.database.executescript(SET_UP)
        self.log = Path(f"{file}-wal").absolute()  # SQLite writes each change here.
        self.changed = threading.Condition()  # Its lock guards the database too.
        self.under_way: set[Reservation] = set()

    def close(self) -> None:
        with self.changed:
            self.database.close()

    def set_limits(self, for_class: int, for_each: int) -> None:
        """Set both limits. They are totals, and what was used still counts."""
        check_limit(for_class)
        check_limit(for_each)
        with self.changed:
            self.database.execute(
                "UPDATE limits SET for_class = ?, for_each = ?", (for_class, for_each)
            )
            self.changed.notify_all()
        self.flush()

    def set_limit_of(self, learner_id: int, tokens: int) -> None:
        """Give one learner a limit in place of `for_each`. The class's still holds."""
        check_limit(tokens)
        with self.changed:
            self.database.execute(
                "INSERT INTO learners (id, own_limit) VALUES (?, ?) "
                "ON CONFLICT (id) DO UPDATE SET own_limit = excluded.own_limit",
                (learner_id, tokens),
            )
            self.changed.notify_all()
        self.flush()

    def limits(self) -> Limits:
        with self.changed:
            rows = self.database.execute("SELECT for_class, for_each FROM limits")
            return Limits(*rows.fetchone())

    def limit_of(self, learner_id: int) -> int:
        with self.changed:
            row = self.database.execute(
                "SELECT own_limit FROM learners WHERE id = ? AND own_limit NOT NULL",
                (learner_id,),
            ).fetchone()
            return int(row[0]) if row else self.limits().for_each

    def used(self) -> dict[int, int]:
        """Give the tokens of each learner's requests that have ended, by their id."""
        with self.changed:
            tokens = self.charged()
            for reservation in self.under_way:
                tokens[reservation.learner_id] -= reservation.tokens
        return dict(+tokens)

    def charged(self) -> Counter[int]:
        """Give what each learner has used, with what is reserved for them now."""
        with self.changed:
            rows = self.database.execute("SELECT id, charged FROM learners")
            return Counter(dict(rows))

    def reserve(self, learner_id: int, least: int, most: int) -> Reservation:
        """Charge `most` tokens, or all that is left if that is `least` or more.

        Requests that are under way never shrink this one, nor make its budget count as
        spent. They will give most of their tokens back, so it waits for them.
        """
        reservation = self.wait_to_reserve(learner_id, least, most)
        try:
            self.flush()
        except OSError:
            self.settle(reservation, 0)
            raise
        return reservation

    def wait_to_reserve(self, learner_id: int, least: int, most: int) -> Reservation:
        deadline = time.monotonic() + WAIT_SECONDS
        with self.changed:
            while True:
                reservation = self.try_to_reserve(learner_id, least, most)
                if reservation:
                    self.under_way.add(reservation)
                    return reservation

                seconds_left = deadline - time.monotonic()
                if seconds_left <= 0:
                    raise held_by_others()
                self.changed.wait(seconds_left)

    def try_to_reserve(
        self, learner_id: int, least: int, most: int
    ) -> Reservation | None:
        """Give a reservation, or None while others hold the tokens that it needs."""
        with self.transaction():
            own_left, class_left = self.left(learner_id, self.used())
            if class_left < least:
                raise spent("class_budget_spent", "The class's", class_left, least)
            if own_left < least:
                raise spent("budget_spent", "Your", own_left, least)

            tokens = min(most, own_left, class_left)
            if tokens > min(self.left(learner_id, self.charged())):
                return None
            self.charge(learner_id, tokens)
        return Reservation(learner_id, tokens)

    def settle(self, reservation: Reservation, tokens: int | None = None) -> None:
        """End a reservation at its real cost. With none, all of it stays charged.

        Only the first call counts.
        """
        with self.changed:
            if reservation not in self.under_way:
                return
            self.under_way.remove(reservation)
            self.changed.notify_all()

            if tokens is not None:
                # On a full disk the reservation stands, and the reply is not lost.
                with suppress(sqlite3.Error):
                    self.charge(reservation.learner_id, tokens - reservation.tokens)

    def left(self, learner_id: int, tokens: dict[int, int]) -> tuple[int, int]:
        """Give what these tokens leave of the learner's limit, and of the class's."""
        own_left = self.limit_of(learner_id) - tokens.get(learner_id, 0)
        class_left = self.limits().for_class - sum(tokens.values())
        return own_left, class_left

    def charge(self, learner_id: int, tokens: int) -> None:
        self.database.execute(
            "INSERT INTO learners (id, charged) VALUES (?, ?) "
            "ON CONFLICT (id) DO UPDATE SET charged = charged + excluded.charged",
            (learner_id, tokens),
        )

    def flush(self) -> None:
        """Wait until every change so far would outlast a power cut too.

        SQLite would wait inside our lock, and so 30 requests one after another.
        """
        with self.log.open("r+b") as log:
            os.fsync(log.fileno())

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Read and then write as one step, even if a second room has the file open."""
        with self.database:
            self.database.execute("BEGIN IMMEDIATE")
            yield


def check_limit(tokens: int) -> None:
    if not 0 <= tokens <= MAX_BUDGET:
        raise ValueError(f"A budget is a number of tokens from 0 to {MAX_BUDGET:,}.")


def spent(code: str, whose: str, left: int, needed: int) -> Refusal:
    # Not 429, which an SDK would retry.
    return Refusal(
        403,
        code,
        f"{whose} budget for the room's model has {max(left, 0):,} tokens left, and "
        f"this request needs room for {needed:,}. Ask your teacher to raise it. "
        "A shorter conversation needs less.",
    )


def held_by_others() -> Refusal:
    return Refusal(
        429,
        "room_busy",
        "The budget is not spent, but requests that are under way hold the rest of it "
        "for now. Try again in a moment.",
        retry_after=RETRY_SECONDS,
    )
