"""`coursekit doctor`: check each thing that the lessons need, and say how to mend it."""

import sys
from typing import Any

from coursekit import CoursekitError, settings, tool_schema, tools
from coursekit.connection import client
from coursekit.connection.providers import Provider, choose, introduce
from coursekit.local import models


def run() -> bool:
    print(
        f"Python: {sys.executable}, {sys.version.split()[0]}\n.env: {settings.env_file()}"
    )
    checks = {
        "Settings": lambda: introduce(choose())[1],
        "Model": model,
        "Services": services,
    }
    verdicts = []
    for name, check in checks.items():
        try:
            verdict, finding = "ok", check()
        except Exception as fault:  # a library's too, such as a failed sign-in
            verdict, finding = "FAULT", str(fault)
        print(f"{verdict:<6}{name:<10}{finding}", flush=True)
        verdicts.append(verdict)
    return "FAULT" not in verdicts


def model() -> str:
    provider, is_absent = choose(), models.obstacle() and not models.current().exists()
    if provider.kind == "recorded" or (provider.kind == "built-in" and is_absent):
        return "There is no live model. The recordings are enough for the lessons."
    provider = Provider("local") if provider.is_local else provider
    asked: Any = {"messages": [{"role": "user", "content": "What time is it?"}]}
    asked |= {
        "model": introduce(provider)[0],
        "tools": [tool_schema(tools.current_time)],
    }
    if (
        client.make_client(provider)
        .chat.completions.create(**asked)
        .choices[0]
        .message.tool_calls
    ):
        return "It answered, and called the tool on offer."
    return "It answered, but did not call the tool. If it never does, choose another model."


def services() -> str:
    if faults := list(filter(None, (causes := tools.check_services()).values())):
        raise CoursekitError(f"\n{'':16}".join(faults))
    return (
        f"Answering: {', '.join(causes)}."
        if causes
        else "Not asked: the tools use samples."
    )
