"""Lesson 16: one turn of a saved conversation, which is saved as it goes."""

import sys
from concurrent.futures import wait
from functools import partial
from threading import Lock
from time import monotonic

from openai import OpenAIError

from coursekit.calling import history
from coursekit.course.replays import can_only_replay
from coursekit.support.threads import start_thread

TIME_LIMIT = 120  # seconds


class OutOfTimeError(OpenAIError):
    """The model or a tool was still working at the turn's time limit."""


class Turn:
    """Runs a user's agent once. Meanwhile, other requests can read how far it is."""

    def __init__(self, chats, user, limit=TIME_LIMIT):
        self.chats = chats
        self.user = user
        self.limit = limit
        self.started = monotonic()

        self.text = ""  # what the model has written since the last save
        self.running = None  # the id of the call that runs now
        self.is_over = False
        self.saving = Lock()

        self.agent, _ = chats.load(user)
        # A recording is there at once, and fits only a request with no `stream`.
        self.agent.stream = not can_only_replay(self.agent.client)

    def ask(self, question):
        """Save the question, and then ask it. Give the agent's reply."""
        messages = self.agent.messages
        if messages and messages[-1]["role"] == "user":
            # That question got no reply, and may be what the model's server refused.
            messages.pop()
        for call in history.unanswered(messages):
            messages.append(history.no_result(call, history.MOVED_ON))

        messages.append({"role": "user", "content": question})
        self.save()
        return self.resume()

    def resume(self, allowed=None):
        """Go on after a failure or, with True or False, answer the calls that wait."""
        decisions = None
        if allowed is not None and self.agent.pending:
            decisions = {call.id: allowed for call in self.agent.pending}

        if sys.platform == "emscripten":  # The browser edition has no threads.
            return self.run(decisions)

        future = start_thread(partial(self.run, decisions))
        wait([future], self.limit)
        if future.done():
            return future.result()

        # Python cannot stop a thread. But this one can no longer save or start a call.
        with self.saving:
            self.is_over = True
        raise OutOfTimeError(f"No answer in {self.limit} s. --limit allows more.")

    def run(self, decisions):
        try:
            return self.agent.resume(
                decisions,
                on_text=self.on_text,
                on_call_start=self.on_call_start,
                on_call=lambda call: self.save(),
            )
        finally:  # also when a request to the model fails
            self.save()

    def on_text(self, text):
        self.stop_if_over()
        self.text += text

    def on_call_start(self, call):
        # For now, the call's result says that it may have taken effect. So if the
        # power fails while it runs, it does not run again after the restart.
        self.save(running=call.id)

    def save(self, running=None):
        with self.saving:
            self.stop_if_over()
            self.text = ""
            self.running = running
            self.chats.save(self.user, self.agent.messages)

    def stop_if_over(self):
        if self.is_over:
            raise OutOfTimeError("The turn is over.")

    def seconds(self):
        return int(monotonic() - self.started)
