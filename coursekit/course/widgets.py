"""The course finder and the chat: an agent behind a text box, with its calls on show."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from signal import SIGINT, default_int_handler, signal
from typing import TypeVar

import ipywidgets as ui
from IPython.display import display

from coursekit.calling import Agent
from coursekit.connection.reading_ahead import read_ahead
from coursekit.course.display import SafeMarkdown
from coursekit.course.turn import Turn, button, offer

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


class Chat(Panel):
    """Hold a conversation with an agent. `questions` are offered one after another."""

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        self.agent, self.questions = agent, list(questions)
        self.turns, self.offers = ui.VBox(), ui.VBox(layout={"align_items": "flex-start"})
        self.text = ui.Text(placeholder="Ask your own question", continuous_update=False)
        # A box's one message is Enter, and it comes just before the text.
        self.text.on_msg(lambda *_: asyncio.get_running_loop().call_later(0.3, self.send))
        controls = [self.text, button("Ask", self.send), button("New conversation", self.reset)]
        super().__init__([self.turns, self.offers, ui.Box(controls, layout={"flex_flow": "wrap"})])
        self.reset()
        read_ahead(agent.client, agent.system, [tool.schema for tool in agent.tools.values()])

    def send(self) -> None:
        question, self.text.value = self.text.value.strip(), ""
        with ExitStack() as afterwards:
            with suppress(ValueError):  # A kernel ignores Interrupt in a timer, unless told not to.
                afterwards.callback(signal, SIGINT, signal(SIGINT, default_int_handler))
            if question:
                self.ask(question)

    def ask(self, question: str) -> Turn:
        turn = Turn(self.agent, question, self.review)
        if unsent := ", ".join(call.name for call in self.agent.pending):
            turn.cards.children += (ui.HTML(f"<b>Nothing was sent: {unsent} got no yes.</b>"),)
        self.make_room()
        self.turns.children += (turn,)
        turn.run(partial(self.agent.ask, question))
        offer(self.offers, self.on_offer(), self.ask)
        return turn

    def reset(self) -> None:
        self.agent.reset()
        self.turns.children = []
        offer(self.offers, self.on_offer(), self.ask)

    def make_room(self) -> None:
        for earlier in self.turns.children[-1:]:
            earlier.leave("")

    def on_offer(self) -> list[str]:
        asked = [turn.question for turn in self.turns.children]
        return [question for question in self.questions if question not in asked][:1]

    def review(self, answer: str, results: list[str]) -> list[str]:
        return []


class Finder(Chat):
    """Ask an agent separate questions, and see any reason to doubt its answer."""

    make_room = Chat.reset

    def on_offer(self) -> list[str]:
        return self.questions

    def review(self, answer: str, results: list[str]) -> list[str]:
        found = [result for result in results if not result.startswith('{"error"')]
        returned = links_in(" ".join(found))
        invented = [link for page, link in links_in(answer).items() if page not in returned]
        doubts = [f"No search returned this link: {link}" for link in invented]
        if answer and not found:
            doubts.insert(0, "This answer rests on no search, so the model may have made it up.")
        return doubts


def links_in(text: str) -> dict[str, str]:
    """Each link, even inside code or quotes, under the part of it that names its page."""
    blocks = SafeMarkdown().disable("code").parse(re.sub('[`"]', " ", text))
    links = [str(t.attrs["href"]) for b in blocks for t in b.children or [] if "href" in t.attrs]
    return {link.partition("://")[2].partition("#")[0].rstrip("/"): link for link in links}
