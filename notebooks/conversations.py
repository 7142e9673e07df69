"""Lesson 16: one saved conversation for each user. This file knows nothing of the web."""

import json
import secrets
import sqlite3
from contextlib import closing
from functools import partial

from coursekit import Agent
from coursekit.tools import get_completed, send_email

USERS = {  # made up
    "Noah": {"number": 7, "address": "noah@example.com"},
    "Maya": {"number": 42, "address": "maya@example.com"},
}
SYSTEM = "You help a student with their courses. Answer briefly."
UNSURE = json.dumps({"error": "The server stopped while this ran. It may have taken effect."})


def tools_for(user):
    """The model neither sees nor can set what is bound here."""
    return [
        partial(get_completed, student_id=USERS[user]["number"]),
        partial(send_email, to=USERS[user]["address"]),
    ]


class Conversations:
    """Hold the user's lock from `claim` or `load` until the last `save`."""

    def __init__(self, client, model, file):
        self.client, self.model, self.file = client, model, file
        self.sql("CREATE TABLE IF NOT EXISTS chats (user TEXT PRIMARY KEY, messages, ticket)")

    def sql(self, statement, *values):
        """Run and commit one statement. It gets its own connection, so any thread may call this."""
        with closing(sqlite3.connect(self.file, isolation_level=None)) as database:
            return database.execute(statement, values).fetchall()

    def load(self, user):
        """The user's agent, and the ticket that their next form must bring."""
        self.sql("INSERT OR IGNORE INTO chats VALUES (?, '[]', ?)", user, secrets.token_hex())
        [(saved, ticket)] = self.sql("SELECT messages, ticket FROM chats WHERE user = ?", user)
        options = {"system": SYSTEM, "messages": json.loads(saved), "approve": "later"}
        return Agent(self.client, self.model, tools_for(user), **options), ticket

    def save(self, user, messages):
        self.sql("UPDATE chats SET messages = ? WHERE user = ?", json.dumps(messages), user)

    def claim(self, user, ticket):
        """Use up a ticket. Only the first request that brings it gets True."""
        update = "UPDATE chats SET ticket = ? WHERE user = ? AND ticket = ? RETURNING user"
        return bool(self.sql(update, secrets.token_hex(), user, ticket))

    def ask(self, user, question):
        agent, _ = self.load(user)
        try:
            return agent.ask(question, on_call=lambda call: self.save(user, agent.messages))
        finally:  # also when a request to the model fails
            self.save(user, agent.messages)

    def resume(self, user, allowed=None):
        """Go on after a failure or, with True or False, answer the calls that wait."""
        agent, _ = self.load(user)
        decisions = {} if allowed is None else {call.id: allowed for call in agent.pending}

        def save_progress(_call=None):
            # If the power fails inside a tool, that call must not be waiting after the restart.
            ids = [call.id for call in agent.pending if decisions.get(call.id)]
            unsure = [{"role": "tool", "tool_call_id": id, "content": UNSURE} for id in ids]
            self.save(user, agent.messages + unsure)

        save_progress()
        try:
            return agent.resume(decisions or None, on_call=save_progress)
        finally:
            self.save(user, agent.messages)
