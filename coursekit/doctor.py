"""`coursekit doctor`: check each thing that the lessons need, and say how to mend it."""

import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager

from coursekit import CoursekitError, settings, tools
from coursekit.connection.client import make_client
from coursekit.connection.providers import Provider, choose, introduce
from coursekit.local import models

NO_ARGUMENTS = {"type": "object", "properties": {}}
CLOCK: Any = {"type": "function", "function": {"name": "current_time", "parameters": NO_ARGUMENTS}}
QUESTION: Any = {"role": "user", "content": "What time is it?"}


def run() -> bool:
    """Print one line for each check. Returns whether all passed."""
    results = [_report("Python", _python), settled := _report("Settings", _settings)]
    if settled:  # the other checks read the settings
        results += [_report("Model", _model), _report("Services", _services)]
    return all(results)


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        passed, finding = True, check()
    except Exception as fault:  # a library's too, such as a failed sign-in
        passed, finding = False, str(fault)
    print(f"{'ok' if passed else 'FAULT':<6}{name:<10}{finding}", flush=True)
    return passed


def _python() -> str:
    if "python3" not in (kernels := KernelSpecManager()).find_kernel_specs():
        raise CoursekitError("Jupyter has no kernel. Delete the folder .venv, and start again.")
    kernel = kernels.get_kernel_spec("python3")
    # Jupyter runs a bare "python" as the interpreter that it runs on itself.
    if Path(kernel.argv[0]).parent not in (Path(), Path(sys.executable).parent):
        remedy = f"Delete the folder {kernel.resource_dir} and restart JupyterLab."
        raise CoursekitError(f"Notebooks would run on another Python, {kernel.argv[0]}. {remedy}")
    return f"Notebooks run on {platform.python_version()}, at {sys.executable}"


def _settings() -> str:
    return f"{introduce(choose())[1]} The .env file: {settings.env_file() or 'none'}"


def _model() -> str:
    provider, obstacle = choose(), models.obstacle()
    is_absent = obstacle and not models.current().path.exists()
    if provider.kind == "recorded" or (provider.kind == "built-in" and is_absent):
        return "There is no live model. The recordings are enough for the lessons."
    provider = Provider("local") if provider.is_local else provider
    model, client = introduce(provider)[0], make_client(provider)
    reply = client.chat.completions.create(model=model, messages=[QUESTION], tools=[CLOCK])
    if (message := reply.choices[0].message) and message.tool_calls:
        return f"{model} answered, and called the tool on offer."
    return f"{model} answered, but did not call the tool. If it never does, choose another model."


def _services() -> str:
    causes = tools.check_services()
    if faults := [f"{name}: {cause}" for name, cause in causes.items() if cause]:
        remedy = "Check your network, or put COURSEKIT_OFFLINE=1 in .env to use samples."
        raise CoursekitError(f"\n{'':16}".join([*faults, remedy]))
    return f"Answering: {', '.join(causes)}." if causes else "Not asked: the tools use samples."
