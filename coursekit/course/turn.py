"""One question to an agent, drawn as it happens, with a pause for each call that needs approval."""

import json
import threading
import time
from collections.abc import Callable
from html import escape
from queue import SimpleQueue

import ipywidgets as ui
import openai

from coursekit.calling import Agent, Call, Reply
from coursekit.course.display import AMBER, RED, Json, card, code, plain, show, spelled_out
from coursekit.errors import CoursekitError
from coursekit.notices import collect

REDRAW_SECONDS = 0.1  # a fast model writes more fragments than a browser can draw
WAITING = "Waiting for the model…"


def button(label: str, action: Callable[[], object], width: str = "auto") -> ui.Button:
    widget = ui.Button(description=label, tooltip=label, layout={"width": width})
    widget.on_click(lambda _: action())
    return widget


class Turn:
    def __init__(self, agent: Agent, question: str, review: Callable[[Reply], list[str]]) -> None:
        self.agent, self.question, self.review = agent, question, review
        self.doubts: list[str] = []  # what `review` has against the answer
        self.messages: list[Json] = [{"role": "user", "content": question}]
        self.error: str | None = None
        self.pending: Call | None = None  # the call that waits for a yes or a no
        self.page, self.buttons = ui.HTML(), ui.HBox()
        self.view = ui.VBox([self.page, self.buttons])
        self.drawn_at = 0.0
        self.answers: SimpleQueue[bool] = SimpleQueue()
        self.at_rest, self.stopped = threading.Event(), False

    def start(self) -> None:
        """Run to the end, or to a call that needs approval."""
        if self.agent.approve or not any(tool.acts for tool in self.agent.tools.values()):
            return self.run()
        # A kernel hears a click only when it is idle, so the turn waits in a thread of its own.
        self.agent.approve = self.ask_user
        threading.Thread(target=self.run, daemon=True).start()
        return self.wait()

    def run(self) -> None:
        self.draw([WAITING])
        with collect() as notices:
            try:
                reply = self.agent.ask(self.question, on_text=self.add_text, on_call=self.add_call)
                self.doubts = self.review(reply)
                if reply.stop_reason != "stop":
                    notices.append(f"The turn ended early: {reply.stop_reason}.")
            except (CoursekitError, openai.OpenAIError) as error:
                self.error = str(error)
            except KeyboardInterrupt:
                self.error = "Stopped."
            finally:
                if self.agent.approve == self.ask_user:
                    self.agent.approve = None
                self.draw(notices)
                self.at_rest.set()

    def ask_user(self, call: Call) -> bool:
        self.end_if_stopped()
        self.pending = call
        self.buttons.children = [
            button("Allow", lambda: self.answer(call, True)),
            button("Refuse", lambda: self.answer(call, False)),
        ]
        self.draw([])
        self.at_rest.set()
        allowed = self.answers.get()
        self.end_if_stopped()
        return allowed

    def answer(self, call: Call, allowed: bool) -> None:
        if call is self.pending:  # or the second half of a double click would answer the next call
            self.pending, self.buttons.children = None, []
            self.at_rest.clear()
            self.answers.put(allowed)
            self.wait()

    def wait(self) -> None:
        while not self.at_rest.is_set():
            try:
                self.at_rest.wait(0.2)
            except KeyboardInterrupt:
                self.stopped = True

    def abandon(self) -> None:
        """A call that nobody answered does not run."""
        if self.pending:
            self.stopped = True
            self.answer(self.pending, False)

    def end_if_stopped(self) -> None:
        if self.stopped:
            raise KeyboardInterrupt

    def add_text(self, text: str) -> None:
        self.end_if_stopped()
        if self.messages[-1]["role"] != "assistant":
            self.messages.append({"role": "assistant", "content": ""})
        self.messages[-1]["content"] += text
        if time.monotonic() - self.drawn_at > REDRAW_SECONDS:
            self.draw(["Writing…"])

    def add_call(self, call: Call) -> None:
        function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
        request = {"role": "assistant", "tool_calls": [{"id": call.id, "function": function}]}
        self.messages += [request, call.message()]
        self.draw([WAITING])
        self.end_if_stopped()

    def draw(self, notes: list[str]) -> None:
        html = show(self.messages).html
        if call := self.pending:
            html += card(
                "Allow this?", code(spelled_out(call.name, call.arguments)), "", AMBER
            ).html
        if self.doubts:
            html += card("Check this answer", plain("\n".join(self.doubts)), "", RED).html
        if self.error:
            html += card("No answer", plain(self.error), "", RED).html
        self.page.value = f"{html}<i>{escape(' · '.join(notes))}</i>"
        self.drawn_at = time.monotonic()
