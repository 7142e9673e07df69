"""The course finder and the chat: an agent behind a text box, with its calls on show."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar

import ipywidgets as ui
from IPython.display import display

from coursekit.calling import Agent
from coursekit.course.display import Json
from coursekit.course.turn import Turn, button

Item = TypeVar("Item")


class Panel(ui.VBox):  # type: ignore[misc]
    def __repr__(self) -> str:
        return "(A widget. Run this cell in JupyterLab to use it.)"


def progress(items: Sequence[Item], label: str = "") -> Iterator[Item]:
    """The items one by one, with a bar that fills as you go through them."""
    bar, count = ui.IntProgress(max=len(items), description=label), ui.Label()
    display(Panel([ui.HBox([bar, count])]))
    for item in items:
        yield item
        bar.value += 1
        count.value = f"{bar.value} of {len(items)}"


class Finder(Panel):
    """Ask an agent separate questions. `questions` are offered as buttons."""

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        self.agent, self.questions = agent, list(questions)
        self.turn: Turn | None = None
        self.offers, self.turns = ui.VBox(), ui.VBox()
        self.text = ui.Text(placeholder="Ask your own question", layout={"width": "36em"})
        self.text.on_msg(self.send_on_enter)
        self.controls = ui.HBox([self.text, button("Ask", self.send)])
        super().__init__([self.offers, self.controls, self.turns])
        self.offer(self.questions)

    def offer(self, questions: list[str]) -> None:
        self.offers.children = [button(q, partial(self.ask, q), "max-content") for q in questions]

    def send_on_enter(self, _: ui.Text, event: Json, __: object) -> None:
        """`on_submit` is deprecated, and its successor also fires when the box loses the focus."""
        if event.get("event") == "submit":
            self.send()

    def send(self) -> None:
        if question := self.text.value.strip():
            self.text.value = ""
            if self.ask(question).error:
                self.text.value = question  # nobody should have to type it twice

    def ask(self, question: str) -> Turn:
        self.reset()
        return self.take_turn(question)

    def reset(self) -> None:
        if self.turn:
            self.turn.abandon()
        self.agent.reset()
        self.turns.children = []

    def take_turn(self, question: str) -> Turn:
        if self.turn:
            self.turn.abandon()
        self.turn = Turn(self.agent, question)
        self.turns.children += (self.turn.view,)
        self.turn.start()
        return self.turn


class Chat(Finder):
    """Hold a conversation with an agent. `questions` are offered one after another."""

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        super().__init__(agent, questions)
        self.controls.children += (button("New conversation", self.reset),)
        self.children = [self.turns, self.offers, self.controls]
        self.reset()

    def reset(self) -> None:
        super().reset()
        self.unasked = list(self.questions)
        self.offer(self.unasked[:1])

    def ask(self, question: str) -> Turn:
        turn = self.take_turn(question)
        if question in self.unasked and not turn.error:
            self.unasked.remove(question)
            self.offer(self.unasked[:1])
        return turn
