"""Have the local model read an agent's tools while the learner is still thinking.

Reading the system message and the tools is the slow part of a first answer, and the
server remembers what it has read.
"""

from contextlib import suppress
from threading import Thread
from typing import Any

from coursekit import notices
from coursekit.calling import Agent
from coursekit.local import models
from coursekit.support.data import Json

CALL = {"id": "1", "type": "function", "function": {"name": "look", "arguments": "{}"}}
QUESTION: Json = {"role": "user", "content": "Hello"}
ASKS_FOR_CALL: Json = {"role": "assistant", "tool_calls": [CALL]}
RESULT: Json = {"role": "tool", "tool_call_id": "1", "content": ""}

# A prompt opens differently once a result has come, so the model reads both kinds.
REHEARSALS = [[QUESTION], [QUESTION, ASKS_FOR_CALL, RESULT]]


def read_ahead(agent: Agent) -> None:
    """Start the reading in the background, if nobody pays or queues for it."""
    if agent.tools and runs_on_this_computer(agent):
        opening = agent.messages[:1]
        Thread(target=rehearse, args=(agent, opening), daemon=True).start()


def runs_on_this_computer(agent: Agent) -> bool:
    # Only a client that `connect()` made has a provider.
    provider = getattr(agent.client, "provider", None)
    if provider is None or provider.kind not in ("built-in", "local"):
        return False
    return not models.obstacle() and not models.shared_server()


def rehearse(agent: Agent, opening: list[Json]) -> None:
    """Send each made-up turn after the agent's opening, and ask for one token."""
    # The SDK's own types for these two are narrower than plain JSON.
    tools: Any = [tool.schema for tool in agent.tools.values()]
    messages: Any

    # A fault can wait: the learner's own question will meet it, and report it.
    with notices.collect(), suppress(Exception):
        for turn in REHEARSALS:
            messages = opening + turn
            agent.client.chat.completions.create(
                model="any", messages=messages, tools=tools, max_tokens=1
            )
