"""One question to an agent, drawn as it happens. Between two clicks, nothing runs or waits."""

from collections.abc import Callable
from functools import partial
from itertools import takewhile
from time import monotonic

import ipywidgets as ui

from coursekit.calling import Agent, Reply
from coursekit.course.display import AMBER, RED, attempt, card, code, plain, show, spelled_out
from coursekit.notices import collect


def button(label: str, action: Callable[[], object], width: str = "auto") -> ui.Button:
    widget = ui.Button(description=label, tooltip=label, layout={"width": width})
    widget.on_click(lambda _: action())
    return widget


def offer(box: ui.Box, labels: list[str], action: Callable[[str], object]) -> None:
    def choose(label: str) -> None:
        # The second half of a double click meets an old button, or one that has only just come.
        if box.children == buttons and monotonic() > shown_at + 0.5:
            action(label)

    buttons = tuple(button(label, partial(choose, label)) for label in labels)
    box.children, shown_at = buttons, monotonic()


class Turn(ui.VBox):  # type: ignore[misc]
    def __init__(self, agent: Agent, question: str, review: Callable[..., list[str]]) -> None:
        self.agent, self.question, self.review, self.drawn = agent, question, review, 0
        self.cards = ui.VBox([ui.HTML(show({"role": "user", "content": question}).html)])
        self.live, self.notes, self.buttons = ui.HTML(), ui.HTML(), ui.HBox()
        super().__init__([self.cards, self.live, self.notes, self.buttons])

    def run(self, step: Callable[..., Reply]) -> None:
        self.text, self.due, self.decisions = "", 0.0, dict[str, bool]()
        self.live.value, self.notes.value, self.buttons.children = "", "Waiting for the model…", []
        own, self.agent.approve = self.agent.approve, self.agent.approve or "later"
        with collect(lambda notice: setattr(self.notes, "value", plain(notice))) as notices:
            reply, self.error = attempt(self.agent, step, on_text=self.write, on_call=self.draw)
        self.agent.approve, self.last, self.waiting = own, self.agent.messages[-1], reply.pending
        self.draw()
        warnings = "\n".join([self.error] if self.error else self.review(reply.text, self.results))
        warning = card("No full answer" if self.error else "Check this", plain(warnings), "", RED)
        self.notes.value = (warning.html if warnings else "") + plain("\n".join(notices))
        self.ask_user()

    def ask_user(self) -> None:
        if self.waiting:
            self.live.value = card("Allow?", code(spelled_out(self.waiting[0])), "", AMBER).html
            offer(self.buttons, ["Allow", "Refuse"], self.go_on)
        elif self.error and (self.last["role"] != "assistant" or "tool_calls" in self.last):
            offer(self.buttons, ["Try again"], self.go_on)

    def go_on(self, choice: str) -> None:
        if self.waiting:
            self.decisions[self.waiting.pop(0).id] = choice == "Allow"
        if not any(message is self.last for message in self.agent.messages[-1:]):
            self.leave("The conversation went on elsewhere, so this click did nothing.")
        elif self.waiting:  # The agent takes all of one reply's decisions at once.
            self.ask_user()
        else:
            self.run(partial(self.agent.resume, self.decisions or None))

    def leave(self, words: str) -> None:
        self.buttons.children, self.live.value = [], plain(words)

    def write(self, text: str) -> None:
        self.text += text
        if monotonic() > self.due:  # A longer text is sent less often, so the traffic stays level.
            self.due = monotonic() + 0.1 + len(self.text) / 10_000
            self.draw()

    def draw(self, _: object = None) -> None:
        """Each message goes to the browser once. `text` is what the agent has not kept, so far."""
        turn = [*takewhile(lambda m: m["role"] != "user", reversed(self.agent.messages))][::-1]
        self.results = [message["content"] for message in turn if message["role"] == "tool"]
        if new := turn[self.drawn :]:
            self.cards.children += (ui.HTML(show(new).html),)
            self.drawn, self.text = len(turn), ""
        self.live.value = self.text and show({"role": "assistant", "content": self.text}).html
