"""Reading the tools is most of a local model's first reply, so it can do that in advance."""

from contextlib import suppress
from threading import Thread
from typing import Any

import openai

from coursekit import notices
from coursekit.connection.client import make_client
from coursekit.connection.providers import Provider, obstacle
from coursekit.local import models


def read_ahead(client: openai.OpenAI, system: str | None, tools: list[Any]) -> None:
    """Returns at once. Only this computer's own model is asked, so nobody pays or queues for it."""
    provider = getattr(client, "provider", None)
    may_generate = provider and provider.kind in ("built-in", "local")
    if tools and may_generate and not (obstacle() or models.shared_server()):
        Thread(target=rehearse, args=[system, tools], daemon=True).start()


def rehearse(system: str | None, tools: list[Any]) -> None:
    """Send both halves of a turn, for one token each. The server keeps what it has read."""
    question: list[Any] = [{"role": "system", "content": system}] if system else []
    question.append({"role": "user", "content": "Hello"})
    function = {"name": tools[0]["function"]["name"], "arguments": "{}"}
    call = {"id": "call_1", "type": "function", "function": function}
    result = {"role": "tool", "tool_call_id": "call_1", "content": ""}
    with_result: list[Any] = [*question, {"role": "assistant", "tool_calls": [call]}, result]
    # If something is wrong, the learner's own question will meet it and say so.
    with notices.collect(), suppress(openai.OpenAIError), make_client(Provider("local")) as live:
        for messages in (question, with_result):
            live.chat.completions.create(model="any", messages=messages, tools=tools, max_tokens=1)
