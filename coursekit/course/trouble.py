"""Run an agent for a person, and say in plain words why there is no full answer."""

from collections.abc import Callable
from dataclasses import dataclass

import openai

from coursekit import CoursekitError
from coursekit.calling import Agent, Reply, history
from coursekit.connection.explain import cause_in_words

EARLY_ENDINGS = {
    "cut_off": "The reply broke off before its end.",
    "length": "The reply reached its length limit before its end.",
    "content_filter": "The provider's filter stopped the reply.",
    "max_steps": "The model kept calling tools, and gave no answer.",
}
# The same request would end in the same way.
LASTING_ENDINGS = ("length", "content_filter")
# A time-out, a conflict and too many requests. Any other 4xx finds fault with us.
PASSING_STATUSES = (408, 409, 429)


@dataclass(frozen=True)
class Outcome:
    reply: Reply
    trouble: str  # why there is no full answer, or ""
    can_retry: bool  # whether `resume` has a chance to end the trouble


def attempt(agent: Agent, step: Callable[[], Reply]) -> Outcome:
    """Run `step`, which is the agent's `ask` or `resume`, and survive its failure."""
    try:
        reply = step()
        trouble = trouble_with(reply)
        is_lasting = reply.stop_reason in LASTING_ENDINGS
    except (Exception, KeyboardInterrupt) as error:
        reply = Reply(text="", calls=[], stop_reason="cut_off")
        trouble = str(error) or "Stopped."
        is_lasting = would_come_again(error)

    can_retry = bool(trouble) and not is_lasting and can_go_on(agent)
    calls_so_far = history.progress(agent.messages)
    if trouble and calls_so_far:
        trouble += f"\nCalls so far: {calls_so_far}."
        if can_retry:
            trouble += " Trying again does not repeat them."
    return Outcome(reply, trouble, can_retry)


def would_come_again(error: BaseException) -> bool:
    """Tell whether the same request to the same client must fail in the same way."""
    if not isinstance(error, openai.APIError):
        return isinstance(error, CoursekitError)  # such as a missing recording
    if cause_in_words(error):  # no credit, a filter, or a request that is too long
        return True
    if isinstance(error, openai.APIStatusError):
        return error.status_code < 500 and error.status_code not in PASSING_STATUSES
    return False


def trouble_with(reply: Reply) -> str:
    if reply.stop_reason in EARLY_ENDINGS:
        return EARLY_ENDINGS[reply.stop_reason]
    if not reply.text.strip() and not reply.pending:
        return "The model's reply was empty."
    return ""


def can_go_on(agent: Agent) -> bool:
    """Tell whether the last turn is unfinished, so that `resume` has work to do."""
    if not agent.messages:
        return False
    last = agent.messages[-1]
    return last["role"] in ("user", "tool") or "tool_calls" in last
