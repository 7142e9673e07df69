"""`coursekit chat`: the agent with all its tools, in a terminal."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Literal

import click

from coursekit import Agent, connect, tools
from coursekit.calling import Call, Reply
from coursekit.course.display import spelled_out
from coursekit.course.trouble import attempt, can_go_on
from coursekit.support.text import IN_PROSE, printable

HELP = (
    "Ctrl-C stops a reply, /retry goes on with it, /reset starts afresh, /quit leaves."
)
LONGEST_RESULT = 300  # characters


def chat(provider: str | None, api: Literal["chat", "responses"]) -> None:
    """Answer the questions that are typed, until /quit or the end of the input."""
    with suppress(ImportError):  # Windows has no readline.
        import readline  # noqa: F401 (it gives `input` its history and arrow keys)

    client, model = connect(provider)
    offered = [*tools.READ_ONLY, tools.send_email]
    agent = Agent(client, model, offered, stream=True, approve=ask_user, api=api)
    write(f"{HELP}\n")

    while True:
        line = read("\n> ")
        if line == "/quit":
            return
        if line == "/reset":
            agent.reset()
            write("A new conversation.\n")
        elif line == "/retry":
            if can_go_on(agent):
                answer(agent, agent.resume)
        elif line:
            answer(agent, partial(agent.ask, line))


def answer(agent: Agent, step: Callable[..., Reply]) -> None:
    """Run the agent's `ask` or `resume`, and print what happens as it happens."""
    outcome = attempt(agent, partial(step, on_text=write, on_call=write_call))
    write("\n")
    if outcome.trouble:
        write(f"{outcome.trouble}\n", "red")
        if outcome.can_retry:
            write("Type /retry to try again.\n", "red")


def ask_user(call: Call) -> bool:
    """Show a call that acts, and tell whether the user allows it."""
    write(f"\n{spelled_out(call)}\n", "yellow")
    return read("Allow this? [y/N] ").lower() in ("y", "yes")


def read(prompt: str) -> str:
    """Give a typed line. Ctrl-C gives an empty one, and the input's end gives /quit."""
    try:
        return input(prompt).strip()
    except KeyboardInterrupt:
        return ""
    except EOFError:
        return "/quit"


def write_call(call: Call) -> None:
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    write(f"  call: {call.name}({arguments})\n", "yellow")

    result = call.content
    if len(result) > LONGEST_RESULT:
        result = result[:LONGEST_RESULT] + "..."
    write(f"  result: {result}\n", "green")


def write(text: str, colour: str | None = None) -> None:
    """Print text as text, for a control character could rewrite the screen."""
    shown = printable(text, keep=IN_PROSE)
    click.secho(shown, fg=colour, reset=colour is not None, nl=False)
