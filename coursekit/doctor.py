"""The `doctor` command: check what the lessons need, and say how to mend each fault."""

import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager

from coursekit import CoursekitError, notices, settings, tool_schema, tools
from coursekit.connection.choosing import (
    choose_for_learner,
    introduce,
    model_name,
    passed_over_note,
)
from coursekit.connection.client import make_client
from coursekit.connection.providers import Provider
from coursekit.connection.room import joining
from coursekit.connection.room.on_disk import OnDisk, own_folder
from coursekit.local import models
from coursekit.support.secrets import hide_in_error
from coursekit.support.text import printable

NEXT_LINE = "\n" + " " * 16  # It starts under the findings.


def run() -> bool:
    """Print a line for each check, and give whether all of them passed."""
    passed = [
        report("Python", check_kernel),
        report("Room", check_room),  # before Settings, as the room may have a new model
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
        print(f"FAULT {name:<10}{hide_in_error(str(fault))}", flush=True)
        return False
    print(f"ok    {name:<10}{finding}", flush=True)
    return True


def check_kernel() -> str:
    """See that notebooks will run on this Python, which has the course's packages."""
    kernels = KernelSpecManager()
    if "python3" not in kernels.find_kernel_specs():
        raise CoursekitError(
            "Jupyter has no Python kernel. Install the course's packages again."
        )

    kernel = kernels.get_kernel_spec("python3")
    program = Path(kernel.argv[0])
    # Jupyter runs a bare "python" as the interpreter that it runs on itself.
    if program.parent not in (Path(), Path(sys.executable).parent):
        raise CoursekitError(
            f"Notebooks would run on another Python, {program}. "
            f"Delete the folder {kernel.resource_dir}, and restart JupyterLab."
        )
    return f"Notebooks run on {platform.python_version()}, at {sys.executable}"


def check_room() -> str:
    """Ask the room that the learner has joined, and send it what waits."""
    with notices.collect() as news:
        joining.refresh()
        seat = joining.current_seat()
    if seat is None:
        return news[0] if news else "You have joined none, so nothing is sent."

    keeper = OnDisk(own_folder())
    while keeper.waiting():
        keeper.send_oldest()

    offer = f"It offers {seat.model}." if seat.model else "It offers no model."
    return printable(f"You are {seat.name} at {seat.address}. {offer}")


def check_settings() -> str:
    file = settings.env_file()
    where = f"Read {file}." if file.is_file() else f"There is no {file}."
    return f"{introduce(choose_for_learner())}{NEXT_LINE}{passed_over_note() or where}"


def check_model() -> str:
    """Offer the live model one tool, and say whether it called it."""
    provider = choose_for_learner()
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
