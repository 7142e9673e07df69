"""Run an agent for a person, and say in plain words why there is no full answer."""

from collections.abc import Callable

from coursekit.calling import Agent, Reply, history

EARLY_ENDINGS = {
    "cut_off": "The reply broke off before its end.",
    "length": "The reply reached its length limit before its end.",
    "content_filter": "The provider's filter stopped the reply.",
    "max_steps": "The model kept calling tools, and gave no answer.",
}


def attempt(agent: Agent, step: Callable[[], Reply]) -> tuple[Reply, str]:
    """Run `step`, which is the agent's `ask` or `resume`, and survive its failure.

    Gives the reply, and words for any trouble. With no trouble, those are "".
    """
    try:
        reply = step()
        trouble = trouble_with(reply)
    except (Exception, KeyboardInterrupt) as error:
        reply = Reply(text="", calls=[], stop_reason="cut_off")
        trouble = str(error) or "Stopped."

    calls_so_far = history.progress(agent.messages)
    if trouble and calls_so_far:
        trouble += f"\nCalls so far: {calls_so_far}. Trying again does not repeat them."
    return reply, trouble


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
