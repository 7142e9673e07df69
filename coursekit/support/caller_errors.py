"""Catch a wrong argument to an `Agent` or a `Tool` before it changes anything."""

from collections.abc import Iterable, Mapping

from pydantic import BaseModel

from coursekit.support.data import Json
from coursekit.support.shortening import LEAST_ROOM

SET_BY_THE_AGENT = ("input", "messages", "model", "n", "stream", "tools")


def check_client(client: object) -> None:
    from openai import AsyncOpenAI

    if isinstance(client, tuple):  # as connect() and the test clients give
        raise TypeError(
            "The client is a pair. Unpack it first, as in `client, model = connect()`."
        )

    if isinstance(client, AsyncOpenAI):
        raise TypeError(
            "Pass OpenAI(), not AsyncOpenAI(). "
            "From async code, use `await asyncio.to_thread(agent.ask, question)`."
        )


def check_tools(tools: object) -> None:
    if isinstance(tools, Mapping):
        raise TypeError("The tools are a dict. Pass a list, or the dict's .values().")
    if not isinstance(tools, Iterable):
        raise TypeError("Put the tool in a list, as in tools=[my_tool].")


def check_api(api: object) -> None:
    if api not in ("chat", "responses"):
        raise ValueError('api must be "chat" or "responses".')


def check_approve(approve: object) -> None:
    if approve not in (None, "later") and not callable(approve):
        raise ValueError('approve must be a function, "later" or None.')


def check_limits(**limits: int) -> None:
    for name, limit in limits.items():
        if limit < 1:
            raise ValueError(f"{name} must be 1 or more.")


def check_options(options: Json) -> None:
    for name in SET_BY_THE_AGENT:
        if name in options:
            raise ValueError(f"The agent sets {name} itself. Take it out of options.")

    if isinstance(options.get("response_format"), type):
        raise TypeError("For a typed result, use agent.ask(question, output=Report).")


def check_output(output: object) -> None:
    is_model = isinstance(output, type) and issubclass(output, BaseModel)
    if output is not None and not is_model:
        raise TypeError("output must be a pydantic model's class, as in output=Report.")


def check_prepared(messages: object) -> None:
    if not isinstance(messages, list) or not messages:
        raise TypeError("prepare must return the list of messages to send.")


def check_max_result(max_result: int) -> None:
    if max_result < 2 * LEAST_ROOM:
        raise ValueError(f"max_result must be {2 * LEAST_ROOM} characters or more.")


def check_decisions(decisions: object) -> None:
    """Raise unless each decision is an id with True or False.

    Anything else would count as a no, and use up a call that was meant to be allowed.
    """
    if decisions is None:
        return

    if isinstance(decisions, Mapping):
        has_ids = all(isinstance(key, str) for key in decisions)
        has_answers = all(isinstance(value, bool) for value in decisions.values())
        if has_ids and has_answers:
            return

    raise TypeError(
        "decisions must be a dict with True or False for each call's id, "
        "such as {call.id: True for call in agent.pending}."
    )
