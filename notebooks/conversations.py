"""Lesson 16: one saved conversation for each user. It knows nothing of the web."""

import json
import secrets
import sqlite3
from contextlib import closing
from functools import partial

from turns import Turn

from coursekit import Agent
from coursekit.tools import get_completed, send_email

USERS = {  # made up
    "Noah": {"number": 7, "address": "noah@example.com"},
    "Maya": {"number": 42, "address": "maya@example.com"},
}
SYSTEM = "You help a student with their courses. Answer briefly."


def tools_for(user):
    """Give a user's tools. The model can neither see nor set what is bound here."""
    return [
        partial(get_completed, student_id=USERS[user]["number"]),
        partial(send_email, to=USERS[user]["address"]),
    ]


class Conversations:
    """Every user's messages, in an SQLite file.

    Hold the user's lock from `claim` or `load` until the last `save`.
    """

    def __init__(self, client, model, file):
        self.client = client
        self.model = model
        self.file = file
        self.sql(
            "CREATE TABLE IF NOT EXISTS chats (user TEXT PRIMARY KEY, messages, ticket)"
        )

    def connect(self):
        """Open the file for a `with` block, in which each statement is saved at once.

        Nothing shares the connection, so any thread may call this.
        """
        return closing(sqlite3.connect(self.file, isolation_level=None))

    def sql(self, statement, *values):
        """Run one statement, and give its rows."""
        with self.connect() as database:
            return database.execute(statement, values).fetchall()

    def load(self, user):
        """Give the user's agent, and the ticket that their next form must bring."""
        add_if_new = "INSERT OR IGNORE INTO chats VALUES (?, '[]', ?)"
        self.sql(add_if_new, user, secrets.token_hex())

        select = "SELECT messages, ticket FROM chats WHERE user = ?"
        [(saved, ticket)] = self.sql(select, user)
        agent = Agent(
            self.client,
            self.model,
            tools_for(user),
            system=SYSTEM,
            messages=json.loads(saved),
            approve="later",
        )
        return agent, ticket

    def save(self, user, messages):
        """Replace the user's messages."""
        update = "UPDATE chats SET messages = ? WHERE user = ?"
        self.sql(update, json.dumps(messages), user)

    def claim(self, user, ticket):
        """Use up a ticket. Only the first request that brings it gets True."""
        update = "UPDATE chats SET ticket = ? WHERE user = ? AND ticket = ?"
        with self.connect() as database:
            cursor = database.execute(update, [secrets.token_hex(), user, ticket])
            return cursor.rowcount == 1

    def ask(self, user, question):
        """Ask a question with no page that watches, and give the agent's reply."""
        return Turn(self, user).ask(question)

    def resume(self, user, allowed=None):
        """Go on with a turn in the same way. `allowed` answers the calls that wait."""
        return Turn(self, user).resume(allowed)
