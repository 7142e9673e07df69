"""What the chat and the terminal tell their user when a turn goes wrong."""

from collections.abc import Callable

from coursekit.calling import Agent, Reply, history

ENDINGS = {
    "cut_off": "The reply broke off before its end.",
    "length": "The reply reached its length limit before its end.",
    "content_filter": "The provider's filter stopped the reply.",
    "max_steps": "The model kept calling tools, and gave no answer.",
}


def attempt(agent: Agent, step: Callable[[], Reply]) -> tuple[Reply, str]:
    """Run the agent's `ask` or `resume`. Returns its reply and, in plain words, any trouble."""
    try:
        reply = step()
        empty = "" if reply.text.strip() or reply.pending else "The model's reply was empty."
        trouble = ENDINGS.get(reply.stop_reason, empty)
    except (Exception, KeyboardInterrupt) as error:
        reply, trouble = Reply("", [], "error"), str(error) or "Stopped."
    if trouble and (ran := history.progress(agent.messages)):
        trouble += f"\nCalls so far: {ran}. Trying again does not repeat them."
    return reply, trouble


def can_go_on(agent: Agent) -> bool:
    return any(m["role"] in ("user", "tool") or "tool_calls" in m for m in agent.messages[-1:])
