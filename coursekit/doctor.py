"""`coursekit doctor`: check each thing that the lessons need, and say how to mend it."""

import platform
import sys
from collections.abc import Callable
from pathlib import Path

import openai
from jupyter_client.kernelspec import KernelSpecManager, NoSuchKernel
from openai.types.chat import ChatCompletionFunctionToolParam

from coursekit import settings, tools
from coursekit.connection import recordings_folder
from coursekit.connection.client import make_client
from coursekit.connection.connecting import introduce
from coursekit.connection.providers import Provider, choose
from coursekit.errors import CoursekitError

CLOCK: ChatCompletionFunctionToolParam = {
    "type": "function",
    "function": {
        "name": "current_time",
        "description": "Get the current time.",
        "parameters": {"type": "object", "properties": {}},
    },
}


def run() -> bool:
    """Print one line for each check. Returns whether all passed."""
    results = [_report("Python", _python), _report("Kernel", _kernel)]
    if _report("Settings", _settings):
        results += [_report("Model", _model), _report("Services", _services)]
    else:
        results.append(False)
        print("The model and the services are checked once the settings are right.")
    return all(results)


def _report(name: str, check: Callable[[], str]) -> bool:
    try:
        passed, finding = True, check()
    except (CoursekitError, openai.OpenAIError) as fault:
        passed, finding = False, str(fault)
    print(f"{'ok' if passed else 'FAULT':<6}{name:<10}{finding}", flush=True)
    return passed


def _python() -> str:
    if sys.version_info[:2] < (3, 11):  # noqa: UP036
        raise CoursekitError("The course needs Python 3.11 or later. Install it from python.org.")
    return f"{platform.python_version()}, at {sys.executable}"


def _kernel() -> str:
    try:
        kernel = KernelSpecManager().get_kernel_spec("python3")
    except NoSuchKernel:
        raise CoursekitError(
            "Jupyter has no Python kernel. Delete the folder .venv, then run: python start.py"
        ) from None
    # Jupyter runs a bare "python" as the interpreter that it runs on itself.
    program = Path(kernel.argv[0])
    if program.parent not in (Path(), Path(sys.executable).parent):
        raise CoursekitError(
            f"Notebooks would run on another Python, {program}, which may lack the course's "
            f"packages. Delete the folder {kernel.resource_dir} and restart JupyterLab."
        )
    return "Notebooks run on this Python."


def _settings() -> str:
    provider, file = choose(), settings.env_file()
    found = f"Read {file}." if file else "There is no .env file."
    if provider.hosted:
        return f"{found} The provider is {provider.kind}, set in {provider.place}."
    return f"{found} The provider is {provider.kind}, which needs no key."


def _model() -> str:
    provider = choose()
    model, introduction = introduce(provider)
    if provider.kind == "recorded":
        return f"{introduction} {_recordings()}"
    if provider.kind == "built-in":
        from coursekit.local import models

        if obstacle := models.obstacle():
            if models.current().path.exists():
                raise CoursekitError(obstacle)
            return f"{_recordings()} They are enough for the lessons. {obstacle}"
        provider = Provider("local")
    with make_client(provider) as client:
        reply = client.chat.completions.create(
            model=model, messages=[{"role": "user", "content": "What time is it?"}], tools=[CLOCK]
        )
    message = reply.choices[0].message
    if message and message.tool_calls:
        return f"{provider.label} answered with {model}, and called the tool on offer."
    return (
        f"{provider.label} answered with {model}, but did not call the tool on offer. "
        "If it never calls tools in the lessons, choose another model."
    )


def _recordings() -> str:
    if count := len(list(recordings_folder().glob("*.json"))):
        return f"There are {count} recordings."
    raise CoursekitError(f"{recordings_folder()} has no recordings. Download the course again.")


def _services() -> str:
    causes = tools.check_services()
    if faults := [f"{name}: {cause}" for name, cause in causes.items() if cause]:
        remedy = "Check your network, or put COURSEKIT_OFFLINE=1 in .env to use samples."
        raise CoursekitError(f"\n{'':16}".join([*faults, remedy]))
    return f"Answering: {', '.join(causes)}." if causes else "Not asked: the tools use samples."
