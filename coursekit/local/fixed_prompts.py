"""Stand-ins for a request, which begin as it does and hold none of its words.

Each of SmolLM3's prompts starts with fixed examples, and goes on with the tools. So a
stand-in with a blank message and the same tools shares that start, and can be saved to
disk. Only the course's own tools go into one: a user's tools are a user's words.
"""

from functools import cache

from coursekit import tools
from coursekit.calling import tool_schema
from coursekit.support.data import Function, Json

BLANK_TOOL = {"type": "function", "function": {"name": "f"}}
BLANK_CALL = {
    "id": "1",
    "type": "function",
    "function": {"name": "f", "arguments": "{}"},
}
QUESTION: list[Json] = [{"role": "user", "content": ""}]
RESULT: list[Json] = [
    *QUESTION,
    {"role": "assistant", "tool_calls": [BLANK_CALL]},
    {"role": "tool", "tool_call_id": "1", "content": ""},
]


def stand_in_tools(offered: list[Json]) -> list[list[Json]]:
    """Give the tools of each stand-in for a request that offers these.

    The first has only a blank tool, and so serves any request. If the request's tools
    start with some of the course's own, then a second has those.
    """
    if not offered:
        return []

    leading = []
    for tool in offered:
        ours = course_tools().get(tool["function"]["name"])
        if ours is None or as_read(ours) != as_read(tool):
            break
        leading.append(ours)

    if leading:
        return [[BLANK_TOOL], leading]
    return [[BLANK_TOOL]]


@cache
def course_tools() -> dict[str, Json]:
    """Give the schema of each of the course's tools, by its name."""
    functions: list[Function] = [
        *tools.READ_ONLY,
        tools.get_current_temperature,
        tools.get_current_wind_speed,
        tools.multiply,
        tools.send_email,
    ]
    return {function.__name__: dict(tool_schema(function)) for function in functions}


def as_read(tool: Json) -> tuple[object, object]:
    """Give what a prompt shows of a tool, besides its name."""
    return tool["function"].get("description"), tool["function"].get("parameters")
