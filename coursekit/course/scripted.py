"""A real `openai` client whose replies come from a script, and not from a model."""

import json
from collections.abc import Callable

import httpx2
from openai import OpenAI
from openai.types.chat import ChatCompletionMessage as Message
from openai.types.chat import ChatCompletionMessageFunctionToolCall as ToolCall
from openai.types.chat.chat_completion_message_function_tool_call import Function

from coursekit.course.scripted_replies import as_completion, as_response
from coursekit.local.responses_api import to_chat
from coursekit.support.data import Json
from coursekit.support.protocol import Refusal, checked

# Takes a request's body. Gives the assistant's message, or a whole HTTP response.
Script = Callable[[Json], Message | httpx2.Response]

SCRIPT_ENDED = (
    "One request too many: the script has no reply left. A turn needs a reply after "
    "each round of calls, and with output= one more, which says the object's JSON."
)


def tool_call(call_id: str, name: str, /, **arguments: object) -> ToolCall:
    """Give one call, as a model would write it."""
    function = Function(name=name, arguments=json.dumps(arguments))
    return ToolCall(id=call_id, type="function", function=function)


def says(text: str | None) -> Message:
    """Give a reply in words."""
    return Message(role="assistant", content=text)


def asks_for(*calls: ToolCall) -> Message:
    """Give a reply with these calls."""
    return Message(role="assistant", tool_calls=list(calls))


def scripted_client(*replies: Message | int) -> tuple[OpenAI, list[Json]]:
    """Give a client that has these replies in turn, and the list of its requests.

    A number is an HTTP status, such as 429, for which the SDK raises its own error.
    """
    for number, reply in enumerate(replies, start=1):
        if not isinstance(reply, Message | int | httpx2.Response):
            raise TypeError(
                f"Reply {number} is a {type(reply).__name__}. Give each reply as an "
                'argument of its own: says("...") or asks_for(tool_call(...)).'
            )

    requests: list[Json] = []

    def next_reply(request: Json) -> Message | httpx2.Response:
        requests.append(request)
        if len(requests) > len(replies):
            raise Refusal(SCRIPT_ENDED, None)

        reply = replies[len(requests) - 1]
        if isinstance(reply, int):
            error = {"message": "A scripted failure."}
            return httpx2.Response(reply, json={"error": error})
        return reply

    return client_for(next_reply), requests


def client_for(script: Script) -> OpenAI:
    """Give a client that `script` answers, on either API, whole or streamed.

    It refuses what OpenAI would refuse.
    """

    def respond(request: httpx2.Request) -> httpx2.Response:
        body = json.loads(request.read())
        is_responses = request.url.path.endswith("/responses")
        try:
            checked(to_chat(body) if is_responses else body)
            reply = script(body)
        except Refusal as refusal:
            return httpx2.Response(400, json=refusal.body)

        if isinstance(reply, httpx2.Response):
            return reply
        if is_responses:
            return as_response(reply, body)
        return as_completion(reply, body)

    http_client = httpx2.Client(transport=httpx2.MockTransport(respond))
    return OpenAI(api_key="scripted", http_client=http_client, max_retries=0)
