"""Memory is the message list. Keep it short, and keep it in a form that a server accepts."""

from .arguments import parse_arguments
from .dispatch import as_dict
from .schema import VALID_NAME, Json


def trim(messages: list[Json], max_messages: int) -> list[Json]:
    """The system message and the latest whole turns that fit. The last turn always stays.

    A turn runs from one question to the next, so a call never parts from its result.
    """
    roles = [as_dict(message)["role"] for message in messages]
    starts = [i for i, role in enumerate(roles) if role == "user"]
    if len(messages) <= max_messages or not starts:
        return list(messages)
    system = [messages[i] for i in range(starts[0]) if roles[i] in ("system", "developer")]
    fitting = (i for i in starts if len(system) + len(messages) - i <= max_messages)
    return system + messages[next(fitting, starts[-1]) :]


def sendable(message: Json) -> Json:
    """The assistant's message, less what would make a server refuse every later request."""
    calls = []
    for call in message.get("tool_calls", []):
        name, arguments = call["function"]["name"], call["function"]["arguments"]
        function = {  # The call's result tells the model what it really wrote.
            "name": name if VALID_NAME.fullmatch(name) else "invalid_name",
            "arguments": "{}" if parse_arguments(arguments) is None else arguments,
        }
        calls.append(call | {"function": function})
    return message | {"tool_calls": calls} if calls else message
