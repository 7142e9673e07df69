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
from coursekit.course.controls import Panel, button, offer
from coursekit.course.display import AMBER, RED, card, code, show, spelled_out
from coursekit.course.markup import addresses_in, links_in, plain
from coursekit.course.question_box import QuestionBox
from coursekit.course.trouble import attempt
from coursekit.support.data import Json

Item = TypeVar("Item")

WAITING = "Waiting for the model…"
ASKED_AFRESH = "Asked afresh: the model does not see the turn that you refused."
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
        self.question: Json = {}  # the message that began it
        self.cards_drawn = 0  # how many of its messages have a card
        self.text = ""  # words of a reply that the agent has not kept yet
        self.next_drawing = 0.0  # when to draw those words again
        self.running: list[str] = []  # the names of the calls that have no result yet
        self.trouble = ""
        self.can_retry = False
        self.waiting: list[Call] = []  # the calls that the user has yet to answer
        self.decisions: dict[str, bool] = {}
        self.was_allowed = False  # whether the user has allowed any of its calls
        self.last_message: object = None  # where this widget left the conversation

        # The message with an offered question whose calls were all refused.
        self.refused: Json = {}

        # The parts, from top to bottom.
        self.cards = ui.VBox()  # finished messages, each sent to the browser once
        self.live = ui.HTML()  # the reply that is being written, or a call that waits
        self.live.add_class("chat-card")
        self.notes = ui.HTML()
        self.choices = ui.Box()
        self.offers = ui.VBox(layout={"align_items": "flex-start"})
        self.box = QuestionBox(self.on_question)
        transcript = [self.cards, self.live, self.notes]
        start_again = ui.Box([button("New conversation", self.reset)])
        super().__init__(
            [*transcript, self.choices, self.offers, self.box, start_again]
        )
        self.add_class("course-chat")

        self.reset()
        read_ahead(agent)

    # What the user does

    def reset(self) -> None:
        """Start a new conversation. A question that is still queued begins it."""
        self.agent.reset()
        self.clear()
        self.waiting = []
        self.refused = {}
        self.unasked = self.questions
        self.offer_questions()
        self.ask_queued()

    def on_question(self, question: str, *, is_queued: bool) -> None:
        """Act on a question from the text box."""
        if is_queued:
            self.box.queue = [*self.box.queue, question]
            self.ask_queued()
        else:
            self.ask(question)

    def ask(self, question: str) -> None:
        """Start a turn. Any call that still waits for approval is not run."""
        if not self.remembers:
            self.clear()
        self.start_turn(question)
        self.ask_queued()

    def go_on(self, choice: str) -> None:
        """Act on a click of Allow, Refuse or Try again."""
        if self.waiting:
            call = self.waiting.pop(0)
            self.decisions[call.id] = choice == "Allow"
            self.note_choice(choice)

        messages = self.agent.messages
        if not messages or messages[-1] is not self.last_message:
            self.waiting = []
            self.live.value = WENT_ON_ELSEWHERE
            self.choices.children = ()
        elif self.waiting:
            # The agent takes all the decisions on one reply at once.
            self.offer_choices()
        else:
            self.run(partial(self.agent.resume, self.decisions or None))
        self.ask_queued()

    def note_choice(self, choice: str) -> None:
        """Keep an offered question on offer if none of its calls was allowed."""
        if choice == "Allow":
            self.was_allowed = True
            self.refused = {}
        elif not self.was_allowed and self.question["content"] in self.questions:
            self.refused = self.question

    # Running the agent

    def ask_queued(self) -> None:
        """Ask the queued questions, and leave the earlier answers on the screen.

        They wait behind a call that needs a yes: they were typed before it was seen.
        """
        while self.box.queue and not self.waiting:
            question, *later = self.box.queue
            self.box.queue = later
            self.start_turn(question)

    def start_turn(self, question: str) -> None:
        self.keep_last_words()
        passed_over = ", ".join(call.name for call in self.agent.pending)
        if passed_over:
            self.add_card(f"<b>Not sent or done: {passed_over} got no yes.</b>")

        if not self.remembers:
            self.agent.reset()
        elif question == self.refused.get("content"):
            self.take_back_refused_turn()
        self.add_card(show({"role": "user", "content": question}).html)

        self.cards_drawn = 0
        self.was_allowed = False
        self.unasked = [other for other in self.unasked if other != question]
        self.run(partial(self.agent.ask, question))

    def take_back_refused_turn(self) -> None:
        """Forget the refused turn, if it is the last that got a reply.

        The request is then the same as at first, so its recording still fits.
        """
        refused = self.refused
        self.refused = {}

        messages = self.agent.messages
        # The very last message may be a question that got no reply.
        asked = [n for n, old in enumerate(messages[:-1]) if old["role"] == "user"]
        if asked and messages[asked[-1]] is refused:
            self.agent.messages = messages[: asked[-1]]
            self.add_card(plain(ASKED_AFRESH))

    def run(self, step: Callable[..., Reply]) -> None:
        """Run the agent's `ask` or `resume`, and draw what happens as it happens."""
        self.box.is_busy = True
        self.text = ""
        self.next_drawing = 0.0
        self.live.value = ""
        self.choices.children = ()
        self.offers.children = ()
        self.notes.value = WAITING

        # With "later", the turn stops at a call that acts, and waits for a click.
        own_policy = self.agent.approve
        self.agent.approve = own_policy or "later"
        step = partial(
            step,
            on_text=self.on_text,
            on_call_start=self.on_call_start,
            on_call=self.on_call,
        )
        try:
            with notices.collect(self.on_notice) as said:
                outcome = attempt(self.agent, step)
        finally:
            self.agent.approve = own_policy
            self.box.is_busy = False

        turn = history.this_turn(self.agent.messages)
        self.question = self.agent.messages[-len(turn) - 1]
        self.last_message = self.agent.messages[-1]
        self.trouble = outcome.trouble
        self.can_retry = outcome.can_retry
        self.running = []
        self.waiting = list(outcome.reply.pending)
        self.decisions = {}

        self.redraw()
        self.notes.value = self.warnings(outcome.reply) + plain("\n".join(said))
        self.offer_choices()
        self.offer_questions()

    def on_call_start(self, call: Call) -> None:
        self.running.append(call.name)
        self.redraw()
        self.notes.value = plain(f"Running {', '.join(self.running)}…")

    def on_call(self, _call: Call) -> None:
        self.running = []
        self.redraw()
        self.notes.value = WAITING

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
        turn = history.this_turn(self.agent.messages)
        # A call that is running has only a stand-in for its result.
        new_messages = turn[self.cards_drawn : len(turn) - len(self.running)]
        if new_messages:
            self.live.value = ""  # First, or the reply shows twice for a moment.
            self.add_card(show(new_messages).html)
            self.cards_drawn += len(new_messages)
            self.text = ""

        if self.text:
            self.live.value = show({"role": "assistant", "content": self.text}).html
        else:
            self.live.value = ""

    def add_card(self, html: str) -> None:
        if html:
            self.cards.children += (ui.HTML(html).add_class("chat-card"),)

    def keep_last_words(self) -> None:
        """Give cards to a reply that broke off and to the notes under the reply."""
        if self.text:
            self.add_card(self.live.value)
        self.add_card(self.notes.value)

    def clear(self) -> None:
        self.cards.children = ()
        self.live.value = ""
        self.notes.value = ""
        self.choices.children = ()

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
        if not self.remembers:
            questions = self.questions
        elif self.refused:
            questions = [self.refused["content"], *self.unasked[:1]]
        else:
            questions = self.unasked[:1]
        offer(self.offers, questions, self.ask)

    def offer_choices(self) -> None:
        """Offer Allow and Refuse if a call waits, or Try again after trouble."""
        if self.waiting:
            call = code(spelled_out(self.waiting[0]))
            self.live.value = card("Allow this?", call, "", AMBER).html
            offer(self.choices, ["Allow", "Refuse"], self.go_on)
        elif self.can_retry:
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
