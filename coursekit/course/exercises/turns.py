"""A made-up turn, which the checks of several lessons give to a learner's function."""

from coursekit.course.scripted import asks_for, says, tool_call
from coursekit.support.data import Json

QUESTION: Json = {"role": "user", "content": "Can you help me?"}


def turn(*names: str) -> list[Json]:
    """A whole turn, as dicts, in which the model calls these tools in one reply."""
    calls = [tool_call(f"call_{name}", name) for name in names]
    results = [
        {"role": "tool", "tool_call_id": call.id, "content": "42"} for call in calls
    ]
    return [
        dict(QUESTION),
        asks_for(*calls).to_dict(),
        *results,
        says("It is 42.").to_dict(),
    ]
