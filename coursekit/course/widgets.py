"""The chat and the course finder: an agent behind a text box, with its calls shown."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from time import monotonic
from typing import TypeVar

import ipywidgets as ui
from IPython.display import display

from coursekit import notices
from coursekit.calling import Agent, Call, Reply, history
from coursekit.connection.reading_ahead import read_ahead
from coursekit.course.controls import (
    FIT_STYLE,
    Panel,
    button,
    interruptible,
    offer,
    on_enter,
)
from coursekit.course.display import AMBER, RED, card, code, show, spelled_out
from coursekit.course.markup import addresses_in, links_in, plain
from coursekit.course.trouble import attempt, can_go_on

Item = TypeVar("Item")

WENT_ON_ELSEWHERE = "The conversation went on elsewhere, so this click did nothing."
NO_SEARCH = "This answer rests on no search, so the model may have made it up."


def progress(items: Sequence[Item], label: str = "") -> Iterator[Item]:
    """Give the items one by one, with a bar that fills as you go through them."""
    bar = ui.IntProgress(max=len(items), description=label)
    count = ui.Label()
    display(Panel([ui.HBox([bar, count])]))

    for done, item in enumerate(items, start=1):
        yield item
        bar.value = done
        count.value = f"{done} of {len(items)}"


class Chat(Panel):
    """A conversation with an agent, which offers `questions` one after another.

    Between two clicks nothing runs and no thread waits, so it works in a browser too.
    """

    remembers = True

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        self.agent = agent
        self.questions = list(questions)

        # How the present turn stands.
        self.cards_drawn = 0  # how many of its messages have a card
        self.text = ""  # words of a reply that the agent has not kept yet
        self.next_drawing = 0.0  # when to draw those words again
        self.trouble = ""
        self.waiting: list[Call] = []  # the calls that the user has yet to answer
        self.decisions: dict[str, bool] = {}
        self.last_message: object = None  # where this widget left the conversation

        # The parts, from top to bottom.
        self.cards = ui.VBox()  # finished messages, each sent to the browser once
        self.live = ui.HTML()  # the reply that is being written, or a call that waits
        self.notes = ui.HTML()
        self.choices = ui.Box()
        self.offers = ui.VBox(layout={"align_items": "flex-start"})
        self.box = ui.Text(placeholder="Ask your own question")
        self.box.add_class("fit")
        on_enter(self.box, self.send)
        controls = ui.Box(layout={"flex_flow": "wrap"})
        controls.children = [
            self.box,
            button("Ask", self.send),
            button("New conversation", self.reset),
            ui.HTML(FIT_STYLE),
        ]
        super().__init__(
            [self.cards, self.live, self.notes, self.choices, self.offers, controls]
        )

        self.reset()
        read_ahead(agent)

    # What the user does

    def reset(self) -> None:
        """Start a new conversation."""
        self.agent.reset()
        self.cards.children = ()
        self.live.value = ""
        self.notes.value = ""
        self.choices.children = ()
        self.unasked = self.questions
        self.offer_questions()

    def send(self) -> None:
        """Ask the question that is in the text box."""
        question = self.box.value.strip()
        self.box.value = ""
        if question:
            with interruptible():
                self.ask(question)

    def ask(self, question: str) -> None:
        """Start a turn. Any call that still waits for approval is not run."""
        passed_over = ", ".join(call.name for call in self.agent.pending)
        if not self.remembers:
            self.reset()

        self.add_card(self.notes.value)
        if passed_over:
            self.add_card(f"<b>Not sent or done: {passed_over} got no yes.</b>")
        self.add_card(show({"role": "user", "content": question}).html)

        self.cards_drawn = 0
        self.unasked = [other for other in self.unasked if other != question]
        self.run(partial(self.agent.ask, question))
        self.offer_questions()

    def go_on(self, choice: str) -> None:
        """Act on a click of Allow, Refuse or Try again."""
        if self.waiting:
            call = self.waiting.pop(0)
            self.decisions[call.id] = choice == "Allow"

        messages = self.agent.messages
        if not messages or messages[-1] is not self.last_message:
            self.live.value = WENT_ON_ELSEWHERE
            self.choices.children = ()
        elif self.waiting:
            # The agent takes all the decisions on one reply at once.
            self.offer_choices()
        else:
            self.run(partial(self.agent.resume, self.decisions or None))

    # Running the agent

    def run(self, step: Callable[..., Reply]) -> None:
        """Run the agent's `ask` or `resume`, and draw what happens as it happens."""
        self.text = ""
        self.next_drawing = 0.0
        self.live.value = ""
        self.choices.children = ()
        self.notes.value = "Waiting for the model…"

        # With "later", the turn stops at a call that acts, and waits for a click.
        own_policy = self.agent.approve
        self.agent.approve = own_policy or "later"
        step = partial(step, on_text=self.on_text, on_call=lambda _: self.redraw())
        try:
            with notices.collect(self.on_notice) as said:
                reply, self.trouble = attempt(self.agent, step)
        finally:
            self.agent.approve = own_policy

        self.waiting = list(reply.pending)
        self.decisions = {}
        self.last_message = self.agent.messages[-1]

        self.redraw()
        self.notes.value = self.warnings(reply) + plain("\n".join(said))
        self.offer_choices()

    def on_text(self, text: str) -> None:
        self.text += text
        if monotonic() > self.next_drawing:
            # A longer text is sent less often, so the traffic stays level.
            self.next_drawing = monotonic() + 0.1 + len(self.text) / 10_000
            self.redraw()

    def on_notice(self, notice: str) -> None:
        self.notes.value = plain(notice)

    # Drawing

    def redraw(self) -> None:
        """Give each new message a card, and show the reply that is being written."""
        new_messages = history.this_turn(self.agent.messages)[self.cards_drawn :]
        if new_messages:
            self.add_card(show(new_messages).html)
            self.cards_drawn += len(new_messages)
            self.text = ""

        if self.text:
            self.live.value = show({"role": "assistant", "content": self.text}).html
        else:
            self.live.value = ""

    def add_card(self, html: str) -> None:
        self.cards.children += (ui.HTML(html),)

    def warnings(self, reply: Reply) -> str:
        """Give the HTML that goes under a reply: any trouble, and any doubts."""
        html = ""
        if self.trouble:
            html += card("No full answer", plain(self.trouble), "", RED).html

        doubts = "\n".join(self.doubts(reply))
        if doubts:
            html += card("Check this answer", plain(doubts), "", RED).html
        return html

    def doubts(self, reply: Reply) -> list[str]:
        """Give the reasons to doubt a reply. A chat has no way to find any."""
        return []

    def offer_questions(self) -> None:
        questions = self.unasked[:1] if self.remembers else self.questions
        offer(self.offers, questions, self.ask)

    def offer_choices(self) -> None:
        """Offer Allow and Refuse if a call waits, or Try again after trouble."""
        if self.waiting:
            call = code(spelled_out(self.waiting[0]))
            self.live.value = card("Allow this?", call, "", AMBER).html
            offer(self.choices, ["Allow", "Refuse"], self.go_on)
        elif self.trouble and can_go_on(self.agent):
            offer(self.choices, ["Try again"], self.go_on)


class Finder(Chat):
    """Separate questions to an agent, with any reason to doubt its answer."""

    remembers = False

    def doubts(self, reply: Reply) -> list[str]:
        """Doubt an answer with no search behind it, and a link that none returned."""
        results = []
        written = []
        for message in history.this_turn(self.agent.messages):
            content = message.get("content") or ""
            if message["role"] == "assistant":
                written.append(content)
            elif not content.startswith('{"error"'):
                results.append(content)
        # A reply that broke off is on the screen too, though the agent dropped it.
        written.append(self.text)

        doubts = []
        if reply.text and not results:
            doubts.append(NO_SEARCH)
        for link in invented_links(written, results):
            doubts.append(f"No search returned this link: {link}")
        return doubts


def invented_links(answers: list[str], results: list[str]) -> list[str]:
    """Give a link for each page that the answers name and the results do not."""
    seen = {page_of(link) for link in addresses_in(" ".join(results))}
    invented = []
    for answer in answers:
        for link in links_in(answer):
            if page_of(link) not in seen:
                seen.add(page_of(link))
                invented.append(link)
    return invented


def page_of(link: str) -> str:
    """Give the part of a link that names its page: no scheme, #part or last slash."""
    _, _, address = link.partition("://")
    page, _, _ = address.partition("#")
    return page.rstrip("/")
