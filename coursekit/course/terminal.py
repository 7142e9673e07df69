"""`coursekit chat`: the agent with all its tools, in a terminal."""

import json
import re
from contextlib import suppress
from functools import partial
from typing import Any

import click

from coursekit import Agent, connect, tools
from coursekit.calling import Call
from coursekit.course.display import attempt, can_go_on, spelled_out


def chat(provider: str | None, api: Any) -> None:
    with suppress(ImportError):
        import readline  # noqa: F401 (importing it gives `input` its history and arrow keys)
    offered = [*tools.READ_ONLY, tools.send_email]
    agent = Agent(*connect(provider), offered, stream=True, approve=ask_user, api=api)
    write(
        "Ctrl-C stops a reply, /retry goes on with it, /reset starts afresh, /quit leaves.\n"
    )
    while (line := read("\n> ")) != "/quit":
        if line == "/reset":
            agent.reset()
            write("A new conversation.\n")
        elif line and (line != "/retry" or can_go_on(agent)):
            step = agent.resume if line == "/retry" else partial(agent.ask, line)
            _, trouble = attempt(
                agent, partial(step, on_text=write, on_call=write_call)
            )
            advice = "Type /retry to try again.\n" if can_go_on(agent) else ""
            write(f"\n{trouble}\n{advice}" if trouble else "\n", "red")


def ask_user(call: Call) -> bool:
    write(f"\n{spelled_out(call)}\n", "yellow")
    return read("Allow this? [y/N] ").lower() in ("y", "yes")


def read(prompt: str) -> str:
    try:
        return input(prompt).strip()
    except (EOFError, KeyboardInterrupt) as key:
        return "/quit" if isinstance(key, EOFError) else ""


def write_call(call: Call) -> None:
    write(
        f"  call: {call.name}({json.dumps(call.arguments, ensure_ascii=False)})\n",
        "yellow",
    )
    write(
        f"  result: {call.content[:300]}{'...' if call.content[300:] else ''}\n",
        "green",
    )


def write(text: str, colour: str | None = None) -> None:
    """Print text as text: a control character could move the cursor or rewrite the screen."""
    safe = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "?", text)
    click.secho(safe, fg=colour, reset=bool(colour), nl=False)
