"""The course finder and the chat: an agent behind a text box, with its calls on show."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TypeVar

import ipywidgets as ui
from IPython.display import display

from coursekit.calling import Agent, Call, Reply
from coursekit.connection.reading_ahead import read_ahead
from coursekit.course.display import Json, SafeMarkdown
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


class AgentPanel(Panel):
    """What the finder and the chat share: a text box, questions on offer, and the turns so far."""

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        self.agent, self.questions = agent, list(questions)
        self.turn: Turn | None = None
        self.offers, self.turns = ui.VBox(), ui.VBox()
        self.text = ui.Text(placeholder="Ask your own question", layout={"width": "36em"})
        self.text.on_msg(self.send_on_enter)
        self.controls = ui.HBox([self.text, button("Ask", self.send)])
        super().__init__([self.offers, self.controls, self.turns])
        self.offer(self.questions)
        read_ahead(agent.client, agent.system, [tool.schema for tool in agent.tools.values()])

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
        if self.turn:
            self.turn.abandon()
        self.turn = Turn(self.agent, question, self.review)
        self.turns.children += (self.turn.view,)
        self.turn.start()
        return self.turn

    def review(self, reply: Reply) -> list[str]:
        """Reasons to doubt an answer, which are shown under it."""
        return []

    def reset(self) -> None:
        if self.turn:
            self.turn.abandon()
        self.agent.reset()
        self.turns.children = []


class Finder(AgentPanel):
    """Ask an agent separate questions. `questions` are offered as buttons."""

    def ask(self, question: str) -> Turn:
        self.reset()
        return super().ask(question)

    def review(self, reply: Reply) -> list[str]:
        results = [call.content for call in reply.calls if not failed(call)]
        returned = {page(link) for result in results for link in links_in(result)}
        invented = [link for link in links_in(reply.text) if page(link) not in returned]
        doubts = [f"No search returned this link: {link}" for link in invented]
        if reply.text and not results:
            doubts.insert(0, "This answer rests on no search, so the model may have made it up.")
        return doubts


class Chat(AgentPanel):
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
        turn = super().ask(question)
        if question in self.unasked and not turn.error:
            self.unasked.remove(question)
            self.offer(self.unasked[:1])
        return turn


def failed(call: Call) -> bool:
    return isinstance(call.result, dict) and "error" in call.result


def links_in(text: str) -> list[str]:
    """Each address that would be drawn as a link, and those inside code or quotes too."""
    blocks = SafeMarkdown().disable("code").parse(re.sub('[`"]', " ", text))
    tokens = [token for block in blocks for token in block.children or []]
    links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    return list(dict.fromkeys(links))


def page(link: str) -> str:
    """A link without the parts that can differ while it leads to the same page."""
    return link.partition("://")[2].partition("#")[0].rstrip("/")
