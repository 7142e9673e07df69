"""Lesson 16: one saved conversation for each user. It knows nothing of the web."""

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
UNSURE = json.dumps(
    {"error": "The server stopped while this ran. It may have taken effect."}
)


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
        """Start a turn, and give the agent's reply."""
        agent, _ = self.load(user)
        if agent.messages and agent.messages[-1]["role"] == "user":
            # That question got no reply, and may be what the model's server refused.
            agent.messages.pop()

        def save_progress(call):
            self.save(user, agent.messages)

        try:
            return agent.ask(question, on_call=save_progress)
        finally:  # also when a request to the model fails
            self.save(user, agent.messages)

    def resume(self, user, allowed=None):
        """Go on after a failure or, with True or False, answer the calls that wait."""
        agent, _ = self.load(user)
        decisions = {}
        if allowed is not None:
            decisions = {call.id: allowed for call in agent.pending}

        def save_progress(call=None):
            # If the power fails inside an approved call, it must not be waiting after
            # the restart. So it is saved with a result just before it starts.
            messages = list(agent.messages)
            call_id = next_call_id(messages)
            if decisions.get(call_id):
                unsure = {"role": "tool", "tool_call_id": call_id, "content": UNSURE}
                messages.append(unsure)
            self.save(user, messages)

        save_progress()
        try:
            return agent.resume(decisions or None, on_call=save_progress)
        finally:
            self.save(user, agent.messages)


def next_call_id(messages):
    """Give the id of the first call that has no result yet, or None."""
    answered = {message.get("tool_call_id") for message in messages}
    for message in messages:
        for call in message.get("tool_calls") or []:
            if call["id"] not in answered:
                return call["id"]
    return None
