"""The `doctor` command: check what the lessons need, and say how to mend each fault."""

import platform
import sys
from collections.abc import Callable
from typing import Any

from coursekit import CoursekitError, settings, tool_schema, tools
from coursekit.connection.choosing import choose, introduce, model_name
from coursekit.connection.client import make_client
from coursekit.connection.providers import Provider
from coursekit.local import models

NEXT_LINE = "\n" + " " * 16  # It starts under the findings.


def run() -> bool:
    """Print a line for each check, and give whether all of them passed."""
    print(f"Python: {sys.executable}, {platform.python_version()}")
    print(f".env: {settings.env_file()}")
    passed = [
        report("Settings", check_settings),
        report("Model", check_model),
        report("Services", check_services),
    ]
    return all(passed)


def report(name: str, check: Callable[[], str]) -> bool:
    """Run a check, print its finding or its fault, and give whether it passed."""
    try:
        finding = check()
    except Exception as fault:  # A library's fault must not stop the other checks.
        print(f"FAULT {name:<10}{fault}", flush=True)
        return False
    print(f"ok    {name:<10}{finding}", flush=True)
    return True


def check_settings() -> str:
    return introduce(choose())


def check_model() -> str:
    """Offer the live model one tool, and say whether it called it."""
    provider = choose()
    if has_only_recordings(provider):
        return "There is no live model. The recordings are enough for the lessons."
    if provider.is_local:
        provider = Provider("local")
        introduce(provider)  # It raises if the model cannot run.

    clock: Any = tool_schema(tools.current_time)
    reply = make_client(provider).chat.completions.create(
        model=model_name(provider),
        messages=[{"role": "user", "content": "What time is it?"}],
        tools=[clock],
    )
    if reply.choices[0].message.tool_calls:
        return "It answered, and called the tool on offer."
    return (
        "It answered, but did not call the tool. "
        "If it never does, choose another model."
    )


def has_only_recordings(provider: Provider) -> bool:
    """Whether no live model is meant to answer. A damaged one is meant to."""
    if provider.kind == "built-in":
        return bool(models.obstacle()) and not models.current().exists()
    return provider.kind == "recorded"


def check_services() -> str:
    outcomes = tools.check_services()
    if not outcomes:
        return "Not asked: the tools use samples."

    faults = [fault for fault in outcomes.values() if fault]
    if faults:
        raise CoursekitError(NEXT_LINE.join(faults))
    return f"Answering: {', '.join(outcomes)}."
