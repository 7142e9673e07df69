"""Replies written in advance, in the SDK's own types, so that a check needs no model."""

import json
from typing import Any

import httpx2
from openai import OpenAI
from openai.types.chat import (
    ChatCompletionMessage,
    ChatCompletionMessageFunctionToolCall,
)

from coursekit.support.data import Json
from coursekit.support.protocol import Refusal, checked


def tool_call(call_id: str, name: str, /, **arguments: Any) -> Any:
    function: Any = {"name": name, "arguments": json.dumps(arguments)}
    return ChatCompletionMessageFunctionToolCall(
        id=call_id, type="function", function=function
    )


def says(text: str | None) -> ChatCompletionMessage:
    return ChatCompletionMessage(role="assistant", content=text)


def asks_for(*calls: Any) -> ChatCompletionMessage:
    return ChatCompletionMessage(role="assistant", tool_calls=list(calls))


def scripted_client(*replies: ChatCompletionMessage | int) -> tuple[OpenAI, list[Json]]:
    """A client that gives these replies in turn, and the list of the requests that it gets."""
    requests: list[Json] = []

    def respond(request: httpx2.Request) -> httpx2.Response:
        try:
            checked(body := json.loads(request.read()))
        except Refusal as refusal:
            return httpx2.Response(400, json=refusal.body)
        requests.append(body)
        if len(requests) > len(replies):
            return httpx2.Response(
                400, json=Refusal("One request too many.", None).body
            )
        message = replies[len(requests) - 1]
        if isinstance(
            message, int
        ):  # a status such as 429, for which the SDK raises its own error
            return httpx2.Response(
                message, json={"error": {"message": "A scripted failure."}}
            )
        reason = "tool_calls" if message.tool_calls else "stop"
        choice = {"index": 0, "message": message.to_dict(), "finish_reason": reason}
        return httpx2.Response(
            200, json={"object": "chat.completion", "choices": [choice]}
        )

    http_client = httpx2.Client(transport=httpx2.MockTransport(respond))
    return OpenAI(api_key="scripted", http_client=http_client, max_retries=0), requests
