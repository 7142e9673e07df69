"""Lesson 16: whose record it is, a ticket that counts once, and a limit per user."""

import sqlite3
from contextlib import closing, suppress
from typing import Any

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.support.data import Function


def bookings() -> sqlite3.Connection:
    """Give a database in which Noah, student 7, has two bookings and Maya has one."""
    database = sqlite3.connect(":memory:", isolation_level=None)
    create = "CREATE TABLE bookings (id INTEGER PRIMARY KEY, student_id INTEGER)"
    database.execute(create)
    database.execute("INSERT INTO bookings VALUES (1, 7), (2, 7), (3, 42)")
    return database


def booking_ids(database: sqlite3.Connection) -> list[int]:
    rows = database.execute("SELECT id FROM bookings ORDER BY id")
    return [row[0] for row in rows]


def verify_cancel_booking(cancel: Function) -> None:
    cases = [  # the student, the booking, and the bookings that should be left
        (7, 1, [2, 3], "Noah and one of his two bookings"),
        (7, 3, [1, 2, 3], "Noah and Maya's booking"),
        (42, 3, [1, 2], "Maya and her own booking"),
        (7, 99, [1, 2, 3], "Noah and a booking that does not exist"),
    ]
    for student, booking, left, given in cases:
        with closing(bookings()) as database:
            result = run(cancel, database, student, booking, given=given, returns=bool)
            found = booking_ids(database)
        if found != left:
            raise Mistake(
                f"Given {given}, the bookings {found} are left, and {left} should be. "
                "Delete a row only if both its id and its student_id are right."
            )

        is_cancelled = len(left) < 3
        if result != is_cancelled:
            raise Mistake(
                f"Given {given}, it gave {result}, and it should give {is_cancelled}."
            )

    for trick in ("0 OR id = 3 OR 0", "0' OR id = 3 OR '0"):
        with closing(bookings()) as database:
            with suppress(Exception):  # To refuse such an id is right too.
                cancel(database, 7, trick)
            if 3 not in booking_ids(database):
                raise Mistake(
                    f"Noah cancelled Maya's booking with the id {trick!r}. "
                    "Pass each value with a ?."
                )


exercise_1 = Exercise(
    verify_cancel_booking,
    given="""
def cancel_booking(database, student_id, booking_id):
    cursor = database.execute("DELETE FROM bookings WHERE id = ?", [booking_id])
    return cursor.rowcount == 1
""",
    hint_text="student_id is bound, but nothing uses it. Add a second condition, with "
    "AND.",
    solution_code="""
def cancel_booking(database, student_id, booking_id):
    delete = "DELETE FROM bookings WHERE id = ? AND student_id = ?"
    return database.execute(delete, [booking_id, student_id]).rowcount == 1
""",
    success="Another's booking now looks like no booking, so the tool does not even "
    "reveal it.",
)


class Chats(sqlite3.Connection):
    """With `has_rival`, another request uses Noah's ticket just before an UPDATE."""

    has_rival = False

    def execute(self, statement: str, values: Any = (), /) -> sqlite3.Cursor:
        if self.has_rival and "UPDATE" in statement.upper() and not self.in_transaction:
            super().execute("UPDATE chats SET ticket = 'rival' WHERE user = 'Noah'")
            self.has_rival = False
        return super().execute(statement, values)


def chats() -> Chats:
    """Give a database in which Noah has the ticket n1, and Maya has m1."""
    database = sqlite3.connect(":memory:", isolation_level=None, factory=Chats)
    database.execute("CREATE TABLE chats (user TEXT PRIMARY KEY, messages, ticket)")
    database.execute("INSERT INTO chats VALUES ('Noah', '[]', 'n1')")
    database.execute("INSERT INTO chats VALUES ('Maya', '[]', 'm1')")
    return database


def noahs_ticket(database: Chats) -> object:
    row = database.execute("SELECT ticket FROM chats WHERE user = 'Noah'").fetchone()
    return row[0]


def verify_claim(claim: Function) -> None:
    steps = [
        ("Maya", "n1", False, "Maya with Noah's ticket"),
        ("Noah", "x' OR 'a' = 'a", False, "Noah with a made-up ticket"),
        ("Noah", "n1", True, "Noah with his ticket"),
        ("Noah", "n1", False, "Noah with the same ticket again"),
        ("Maya", "m1", True, "Maya with her ticket, after Noah used his"),
    ]
    with closing(chats()) as database:
        for user, ticket, gives, given in steps:
            expect(claim, database, user, ticket, gives=gives, given=given)

        second = noahs_ticket(database)
        given = "Noah with his next ticket"
        expect(claim, database, "Noah", second, gives=True, given=given)

        third = noahs_ticket(database)
        if third in ("n1", second):
            raise Mistake("A used ticket came back. Make a new one.")

        database.has_rival = True
        won = run(claim, database, "Noah", third, given="two requests at once")
        rival_won = not database.has_rival
        if won and rival_won:
            raise Mistake(
                "Another request used the ticket between your SELECT and your UPDATE, "
                "and both got True. Test the ticket in the UPDATE's own WHERE."
            )


exercise_2 = Exercise(
    verify_claim,
    hint_text="UPDATE chats SET ticket = ? WHERE ... needs two conditions. The "
    "cursor's rowcount says how many rows it changed.",
    solution_code="""
def claim(database, user, ticket):
    update = "UPDATE chats SET ticket = ? WHERE user = ? AND ticket = ?"
    cursor = database.execute(update, [secrets.token_hex(), user, ticket])
    return cursor.rowcount == 1
""",
    success="The test and the change are one statement, so nothing can come between "
    "them.",
)


def verify_may_ask(may_ask: Function) -> None:
    steps = [
        ("Noah", 30, True, "It is his first question."),
        ("Noah", 40, True, "It is his second question."),
        ("Noah", 50, True, "It is his third question, and three are allowed."),
        ("Noah", 55, False, "He asked at 30, 40 and 50. Did you keep those in times?"),
        ("Maya", 56, True, "Each user has a limit of their own."),
        ("Noah", 70, False, "30, 40 and 50 are all in the last 60 seconds."),
        ("Noah", 95, True, "30 is too old, and refused ones do not count."),
        ("Noah", 96, False, "He asked at 40, 50 and 95."),
        ("Noah", 500, True, "His other questions are too old to count."),
    ]
    times: dict[str, list[float]] = {}
    for user, now, gives, why in steps:
        given = f"{user} at {now} seconds"
        expect(may_ask, times, user, now, gives=gives, why=why, given=given)


exercise_3 = Exercise(
    verify_may_ask,
    hint_text="Keep only this user's times from the last 60 seconds. If three are "
    "left, refuse. If not, add now to them.",
    solution_code="""
def may_ask(times, user, now):
    recent = [time for time in times.get(user, []) if now - time < 60]
    allowed = len(recent) < 3
    times[user] = [*recent, now] if allowed else recent
    return allowed
""",
    success="In the app, this goes inside the user's lock, with time.monotonic() as "
    "now.",
)
