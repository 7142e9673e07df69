"""The chat and the course finder: an agent behind a text box, with its calls on show."""

import asyncio
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from signal import SIGINT, default_int_handler, signal
from threading import Thread
from time import monotonic
from typing import Any

import ipywidgets as ui
from IPython.display import display

from coursekit.calling import Agent, Reply, history
from coursekit.course import display as draw
from coursekit.local import models
from coursekit.notices import collect

FIT = "<style>.fit {white-space: normal; height: auto; max-width: 97%}</style>"  # on a phone
CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
TURN: Any = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "tool_calls": [CALL]},
]
RESULT = {"role": "tool", "tool_call_id": "1", "content": ""}


class Panel(ui.VBox):  # type: ignore[misc]
    def __repr__(self) -> str:
        return "(A widget. Run this cell in JupyterLab to use it.)"


def progress(items: Sequence[Any], label: str = "") -> Iterator[Any]:
    """The items one by one, with a bar that fills as you go through them."""
    bar, count = ui.IntProgress(max=len(items), description=label), ui.Label()
    display(Panel([ui.HBox([bar, count])]))
    for done, item in enumerate(items, 1):
        yield item
        bar.value, count.value = done, f"{done} of {len(items)}"


def button(label: str, action: Callable[[], object], width: str = "auto") -> ui.Button:
    widget = ui.Button(description=label, layout={"width": width}).add_class("fit")
    widget.on_click(lambda _: action())
    return widget


def on_enter(box: ui.Text, action: Callable[[], object]) -> None:
    """A box's one message is Enter, and it comes just before the text."""
    box.continuous_update = False
    box.on_msg(lambda *_: asyncio.get_running_loop().call_later(0.3, action))


def interruptible() -> ExitStack:
    """A kernel ignores Interrupt in a timer, unless told not to."""
    afterwards = ExitStack()
    with suppress(ValueError):  # Only the main thread can hear it.
        afterwards.callback(signal, SIGINT, signal(SIGINT, default_int_handler))
    return afterwards


def offer(box: ui.Box, labels: list[str], action: Callable[[str], object]) -> None:
    def choose(label: str) -> None:
        # The second half of a double click meets an old button, or one that has only just come.
        if box.children == buttons and monotonic() > shown_at + 0.5:
            action(label)

    buttons = tuple(button(label, partial(choose, label)) for label in labels)
    box.children, shown_at = buttons, monotonic()


class Chat(Panel):
    """A conversation with an agent. Between two clicks nothing runs, and no thread waits."""

    remembers = True

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        self.agent, self.questions = agent, list(questions)
        self.cards = ui.VBox()  # finished messages, each sent to the browser once
        self.live = ui.HTML()  # the reply that is being written, or the call that waits
        self.notes, self.choices = ui.HTML(), ui.Box()
        self.offers = ui.VBox(layout={"align_items": "flex-start"})
        self.box = ui.Text(placeholder="Ask your own question").add_class("fit")
        on_enter(self.box, self.send)
        buttons = [button("Ask", self.send), button("New conversation", self.reset)]
        controls = ui.Box(
            [self.box, *buttons, ui.HTML(FIT)], layout={"flex_flow": "wrap"}
        )
        super().__init__(
            [self.cards, self.live, self.notes, self.choices, self.offers, controls]
        )
        self.reset()
        read_ahead(agent)

    def reset(self) -> None:
        self.agent.reset()
        self.cards.children = self.choices.children = ()
        self.live.value = self.notes.value = ""
        self.unasked = self.questions
        self.offer_questions()

    def offer_questions(self) -> None:
        offer(
            self.offers,
            self.unasked[:1] if self.remembers else self.questions,
            self.ask,
        )

    def send(self) -> None:
        question, self.box.value = self.box.value.strip(), ""
        if question:
            with interruptible():
                self.ask(question)

    def ask(self, question: str) -> None:
        unsent = ", ".join(call.name for call in self.agent.pending)
        if not self.remembers:
            self.reset()
        self.keep(self.notes.value)
        if unsent:
            self.keep(f"<b>Not sent or done: {unsent} got no yes.</b>")
        self.keep(draw.show({"role": "user", "content": question}).html)
        self.drawn = 0  # how many of this turn's messages have a card
        self.unasked = [other for other in self.unasked if other != question]
        self.run(partial(self.agent.ask, question))
        self.offer_questions()

    def run(self, step: Callable[..., Reply]) -> None:
        self.text, self.next_drawing = "", 0.0
        self.live.value, self.choices.children = "", ()
        self.notes.value = "Waiting for the model…"
        own_policy = self.agent.approve
        self.agent.approve = own_policy or "later"
        step = partial(step, on_text=self.write, on_call=lambda _: self.redraw())
        with collect(
            lambda notice: setattr(self.notes, "value", draw.plain(notice))
        ) as notices:
            reply, self.trouble = draw.attempt(self.agent, step)
        self.agent.approve = own_policy
        self.waiting, self.decisions = reply.pending, dict[str, bool]()
        self.last_seen = self.agent.messages[-1]
        self.redraw()
        self.notes.value = self.warning(reply) + draw.plain("\n".join(notices))
        self.ask_user()

    def warning(self, reply: Reply) -> str:
        label = "No full answer" if self.trouble else "Check this answer"
        words = self.trouble or "\n".join(self.doubts(reply.text))
        return words and draw.card(label, draw.plain(words), "", draw.RED).html

    def ask_user(self) -> None:
        if self.waiting:
            call = draw.code(draw.spelled_out(self.waiting[0]))
            self.live.value = draw.card("Allow this?", call, "", draw.AMBER).html
            offer(self.choices, ["Allow", "Refuse"], self.go_on)
        elif self.trouble and draw.can_go_on(self.agent):
            offer(self.choices, ["Try again"], self.go_on)

    def go_on(self, choice: str) -> None:
        if self.waiting:
            self.decisions[self.waiting.pop(0).id] = choice == "Allow"
        if not self.agent.messages or self.agent.messages[-1] is not self.last_seen:
            self.live.value = (
                "The conversation went on elsewhere, so this click did nothing."
            )
            self.choices.children = ()
        elif self.waiting:  # The agent takes all of one reply's decisions at once.
            self.ask_user()
        else:
            self.run(partial(self.agent.resume, self.decisions or None))

    def write(self, text: str) -> None:
        self.text += text
        if monotonic() > self.next_drawing:
            # A longer text is sent less often, so the traffic stays level.
            self.next_drawing = monotonic() + 0.1 + len(self.text) / 10_000
            self.redraw()

    def redraw(self) -> None:
        """Give each new message a card. `text` is a reply that the agent has not kept."""
        if new := history.this_turn(self.agent.messages)[self.drawn :]:
            self.keep(draw.show(new).html)
            self.drawn += len(new)
            self.text = ""
        self.live.value = (
            self.text and draw.show({"role": "assistant", "content": self.text}).html
        )

    def keep(self, html: str) -> None:
        self.cards.children += (ui.HTML(html),)

    def doubts(self, answer: str) -> list[str]:
        return []


class Finder(Chat):
    """Separate questions to an agent, with any reason to doubt its answer."""

    remembers = False

    def doubts(self, answer: str) -> list[str]:
        results = [m["content"] for m in self.agent.messages if m["role"] == "tool"]
        found = " ".join(
            result for result in results if not result.startswith('{"error"')
        )
        returned = links_in(found)
        invented = [
            link for page, link in links_in(answer).items() if page not in returned
        ]
        doubts = [f"No search returned this link: {link}" for link in invented]
        no_search = "This answer rests on no search, so the model may have made it up."
        return [no_search, *doubts] if answer and not found else doubts


def links_in(text: str) -> dict[str, str]:
    """Each link, under the part of it that names its page."""
    links = re.findall(r"https?://[^\s<>\"`*()\[\]\\]*[\w/]", text)
    return {
        link.partition("://")[2].partition("#")[0].rstrip("/"): link for link in links
    }


def read_ahead(agent: Agent) -> None:
    """Have the local model read the tools before it is asked. Nobody pays or queues for that."""
    asked: Any = {
        "tools": [tool.schema for tool in agent.tools.values()],
        "max_tokens": 1,
    }
    system: Any = agent.messages[:1]

    def rehearse() -> None:
        with (
            collect(),
            suppress(Exception),
        ):  # The learner's question will meet any fault.
            for messages in (system + TURN[:1], system + TURN + [RESULT]):
                agent.client.chat.completions.create(
                    model="any", messages=messages, **asked
                )

    is_ours = getattr(getattr(agent.client, "provider", None), "kind", "") in (
        "built-in",
        "local",
    )
    if agent.tools and is_ours and not (models.obstacle() or models.shared_server()):
        Thread(target=rehearse, daemon=True).start()
