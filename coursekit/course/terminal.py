"""`coursekit chat`: the agent with all its tools, in a terminal."""

import json
import unicodedata
from contextlib import suppress
from typing import Literal

import click
import openai

from coursekit import tools
from coursekit.calling import Agent, Call
from coursekit.connection import connect
from coursekit.course.display import spelled_out
from coursekit.errors import CoursekitError

TOOLS = [*tools.READ_ONLY, tools.send_email]
HELP = "/reset starts a new conversation, Ctrl-C stops a reply, and /quit or Ctrl-D leaves."
RESULT_WIDTH = 300


def chat(provider: str | None, api: Literal["chat", "responses"]) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` its history and arrow keys)

    agent = Agent(*connect(provider), TOOLS, stream=True, approve=ask_user, api=api)
    click.echo(HELP)
    while (question := read_question()) != "/quit":
        if question == "/reset":
            agent.reset()
            click.echo("A new conversation.")
        elif question:
            take_turn(agent, question)


def read_question() -> str:
    click.echo()
    try:
        return input("> ").strip()
    except EOFError:
        return "/quit"
    except KeyboardInterrupt:
        click.echo(f"\n{HELP}")
        return ""


def take_turn(agent: Agent, question: str) -> None:
    """Whatever goes wrong costs this turn only."""
    try:
        reply = agent.ask(question, on_text=write, on_call=write_call)
        write("\n" if reply.stop_reason == "stop" else f"\n[Ended early: {reply.stop_reason}]\n")
    except KeyboardInterrupt:
        write("\n[Stopped.]\n")
    except (CoursekitError, openai.OpenAIError) as error:
        write(f"\n{error}\n", "red")


def ask_user(call: Call) -> bool:
    write(f"\n{spelled_out(call.name, call.arguments)}\n", "yellow")
    try:
        return input("Allow this? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def write_call(call: Call) -> None:
    result = call.content[:RESULT_WIDTH] + ("..." if len(call.content) > RESULT_WIDTH else "")
    write(f"  call: {call.name}({json.dumps(call.arguments, ensure_ascii=False)})\n", "yellow")
    write(f"  result: {result}\n", "green")


def write(text: str, colour: str | None = None) -> None:
    """Print text as text: a control character could move the cursor or rewrite the screen."""
    safe = (c if c in "\n\t" or unicodedata.category(c) not in ("Cc", "Cs") else "?" for c in text)
    click.echo(click.style("".join(safe), fg=colour, reset=bool(colour)), nl=False)
