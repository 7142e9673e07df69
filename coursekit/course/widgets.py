"""The course finder and the chat: an agent behind a text box, with its calls on show."""

import json
import time
from collections.abc import Callable, Sequence
from functools import partial
from html import escape

import ipywidgets as ui
import openai

from coursekit.calling import Agent, Call
from coursekit.course.display import RED, Json, card, plain, show
from coursekit.errors import CoursekitError
from coursekit.notices import collect

REDRAW_SECONDS = 0.1  # a fast model writes more fragments than a browser can draw


class Panel(ui.VBox):  # type: ignore[misc]
    def __repr__(self) -> str:
        return "(A widget. Run this cell in JupyterLab to use it.)"


def button(label: str, action: Callable[[], object], width: str = "auto") -> ui.Button:
    widget = ui.Button(description=label, tooltip=label, layout={"width": width})
    widget.on_click(lambda _: action())
    return widget


class Turn:
    """One question to an agent, drawn as it happens."""

    def __init__(self, agent: Agent, question: str) -> None:
        self.agent, self.question = agent, question
        self.messages: list[Json] = [{"role": "user", "content": question}]
        self.error: str | None = None
        self.view = ui.HTML()
        self.drawn_at = 0.0

    def run(self) -> None:
        self.draw(["Waiting for the model…"])
        with collect() as notices:
            try:
                reply = self.agent.ask(self.question, on_text=self.add_text, on_call=self.add_call)
                if reply.stop_reason != "stop":
                    notices.append(f"The turn ended early: {reply.stop_reason}.")
            except (CoursekitError, openai.OpenAIError) as error:
                self.error = str(error)
            except KeyboardInterrupt:
                self.error = "Stopped."
        self.draw(notices)

    def add_text(self, text: str) -> None:
        if self.messages[-1]["role"] != "assistant":
            self.messages.append({"role": "assistant", "content": ""})
        self.messages[-1]["content"] += text
        if time.monotonic() - self.drawn_at > REDRAW_SECONDS:
            self.draw(["Writing…"])

    def add_call(self, call: Call) -> None:
        function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
        request = {"role": "assistant", "tool_calls": [{"id": call.id, "function": function}]}
        self.messages += [request, call.message()]
        self.draw(["Waiting for the model…"])

    def draw(self, notes: list[str]) -> None:
        error = card("No answer", plain(self.error), "", RED).html if self.error else ""
        footer = f"<i>{escape(' · '.join(notes))}</i>"
        self.view.value = show(self.messages).html + error + footer
        self.drawn_at = time.monotonic()


class Finder(Panel):
    """Ask an agent separate questions. `questions` are offered as buttons."""

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        self.agent, self.questions = agent, list(questions)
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
        self.agent.reset()
        turn = Turn(self.agent, question)
        self.turns.children = [turn.view]
        turn.run()
        return turn


class Chat(Finder):
    """Hold a conversation with an agent. `questions` are offered one after another."""

    def __init__(self, agent: Agent, questions: Sequence[str] = ()) -> None:
        super().__init__(agent, questions)
        self.controls.children += (button("New conversation", self.reset),)
        self.children = [self.turns, self.offers, self.controls]
        self.reset()

    def reset(self) -> None:
        self.agent.reset()
        self.turns.children = []
        self.unasked = list(self.questions)
        self.offer(self.unasked[:1])

    def ask(self, question: str) -> Turn:
        turn = Turn(self.agent, question)
        self.turns.children += (turn.view,)
        turn.run()
        if question in self.unasked and not turn.error:
            self.unasked.remove(question)
            self.offer(self.unasked[:1])
        return turn
