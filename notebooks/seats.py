"""Lesson 16: bookings that last, and belong to someone. They are rows in SQLite.

Each method is a tool. Bind `student` in code, so that the model cannot choose it.
"""

import sqlite3
from contextlib import closing

from coursekit.calling import acts

# The count and the booking are one statement, so two students cannot get the last seat.
BOOK = """
    INSERT OR IGNORE INTO bookings SELECT :student, :code
    WHERE (SELECT count(*) FROM bookings WHERE code = :code) < :seats
"""


class Seats:
    """Who has a seat in which class. `classes` is the timetable, with nobody booked."""

    def __init__(self, file, classes):
        self.file = file
        self.classes = {found["code"]: dict(found) for found in classes}
        self.change(
            "CREATE TABLE IF NOT EXISTS bookings "
            "(student, code, PRIMARY KEY (student, code))"
        )

    def find_classes(self, subject: str):
        """Find the classes on a subject, with the seats that are left in each."""
        taken = dict(self.read("SELECT code, count(*) FROM bookings GROUP BY code"))
        matches = []
        for code, found in self.classes.items():
            if found["subject"].lower() == subject.lower():
                left = max(found["seats"] - taken.get(code, 0), 0)
                matches.append({**found, "seats": left})
        return matches or {"note": "Nothing was found."}

    @acts
    def book_seat(self, student, code: str):
        """Book a seat in a class."""
        found = self.classes.get(code)
        if found is None:
            raise ValueError(f"There is no class with the code {code}.")

        if self.change(BOOK, student=student, code=code, seats=found["seats"]):
            return {"booked": code, "day": found["day"]}
        if code in self.my_bookings(student)["bookings"]:
            raise ValueError(f"You already have a seat in {code}.")
        raise ValueError(f"The class {code} is full.")

    @acts
    def cancel_seat(self, student, code: str):
        """Cancel the student's seat in a class.

        Args:
            code: The class's code, such as PY101.
        """
        delete = "DELETE FROM bookings WHERE code = :code AND student = :student"
        if not self.change(delete, student=student, code=code):
            raise ValueError(f"You have no seat in {code}.")
        return {"cancelled": code}

    def my_bookings(self, student):
        """List the classes in which the student has a seat."""
        select = "SELECT code FROM bookings WHERE student = :student ORDER BY code"
        return {"bookings": [code for (code,) in self.read(select, student=student)]}

    def read(self, statement, **values):
        """Run a statement, and give its rows."""
        with closing(sqlite3.connect(self.file)) as database:
            return database.execute(statement, values).fetchall()

    def change(self, statement, **values):
        """Run and save a statement, and give the number of rows that it changed."""
        with closing(sqlite3.connect(self.file, isolation_level=None)) as database:
            return database.execute(statement, values).rowcount
