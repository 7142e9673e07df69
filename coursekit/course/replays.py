"""Samples for a loop that runs its own calls, when its replies are recordings."""

from contextlib import AbstractContextManager, nullcontext

from openai import OpenAI

from coursekit.local import models
from coursekit.tools import use_samples


def samples_if_recorded(client: OpenAI) -> AbstractContextManager[None]:
    """Give `use_samples()` if this client can only replay, and else an empty block.

    A recording fits only the results that it was made with. A live model takes any.
    """
    return use_samples() if can_only_replay(client) else nullcontext()


def can_only_replay(client: OpenAI) -> bool:
    provider = getattr(client, "provider", None)
    if provider is None:  # It did not come from `connect()`.
        return False
    if provider.kind == "built-in":
        return models.obstacle() is not None
    return bool(provider.kind == "recorded")
