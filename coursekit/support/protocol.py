"""What OpenAI refuses in a request.

The local server and the scripted clients refuse it too, so that a mistake shows in the
course as it would at work. Start at `checked`.
"""

import json
from typing import Annotated, Literal

from jsonschema import Draft202012Validator, SchemaError
from openai.types.chat import ChatCompletionFunctionTool as Tool
from openai.types.chat import ChatCompletionMessageFunctionToolCall as ToolCall
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from coursekit.support.data import VALID_NAME, Json


class Refusal(Exception):
    """An HTTP status, and an error's body in OpenAI's form."""

    def __init__(
        self,
        message: str,
        param: str | None,
        code: str | None = None,
        status: int = 400,
    ) -> None:
        kind = "invalid_request_error" if status < 500 else "server_error"
        error = {"message": message, "type": kind, "param": param, "code": code}
        self.status = status
        self.body = {"error": error}


def join_parts(content: object) -> object:
    """Give a list of text parts as one text, and any other content as it is."""
    if not isinstance(content, list):
        return content

    texts = []
    for part in content:
        if not isinstance(part, dict) or "text" not in part:
            raise ValueError("this model reads only text")
        texts.append(str(part["text"]))
    return "\n".join(texts)


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool"]
    content: Annotated[str | None, BeforeValidator(join_parts)] = None
    tool_calls: list[ToolCall] | None = Field(None, min_length=1)
    tool_call_id: str | None = None


class Request(BaseModel, extra="allow"):
    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] | None = Field(None, max_length=128)
    tool_choice: Literal["auto", "none", "required"] | Tool | None = None
    max_tokens: int | None = Field(None, ge=1)
    stop: str | list[str] | None = None
    n: Literal[1] | None = None


def checked(body: Json) -> Json:
    """Give a Chat Completions request with its texts joined and its nulls left out.

    Raises a `Refusal` if OpenAI would not take it.
    """
    try:
        request = Request.model_validate(body).model_dump(exclude_none=True)
    except ValidationError as error:
        first = error.errors()[0]
        param = ".".join(str(step) for step in first["loc"])
        raise Refusal(f"Invalid '{param}': {first['msg']}.", param) from None

    check_messages(request["messages"])
    check_tools(request)
    check_response_format(request)
    return request


def check_messages(messages: list[Json]) -> None:
    """Refuse a result without its call, and a call without its result."""
    waiting: list[str] = []
    for position, message in enumerate(messages):
        where = f"messages.{position}"
        if "content" not in message and "tool_calls" not in message:
            fault = f"Invalid '{where}.content': expected a string, got null."
            raise Refusal(fault, where)

        if message["role"] == "tool":
            call_id = message.get("tool_call_id")
            if call_id not in waiting:
                raise Refusal(
                    f"Invalid '{where}': a message with role 'tool' must be a response "
                    "to a preceding message with 'tool_calls', and no call waits for "
                    f"id {call_id!r}.",
                    where,
                )
            waiting.remove(call_id)
        elif waiting:
            break

        for call in message.get("tool_calls", []):
            waiting.append(call["id"])

    if waiting:
        raise Refusal(
            "An assistant message with 'tool_calls' must be followed by tool messages. "
            f"These have no response: {', '.join(waiting)}.",
            "messages",
        )


def check_tools(request: Json) -> None:
    """Refuse a bad tool, and a `tool_choice` that the tools cannot meet."""
    names = []
    for tool in request.get("tools", []):
        check_schema(tool["function"])
        names.append(tool["function"]["name"])

    choice = request.get("tool_choice")
    if choice and not names:
        fault = "'tool_choice' is only allowed when 'tools' are given."
        raise Refusal(fault, "tool_choice")
    if isinstance(choice, dict) and choice["function"]["name"] not in names:
        fault = "'tool_choice' names a function that is not in 'tools'."
        raise Refusal(fault, "tool_choice")


def check_response_format(request: Json) -> None:
    """Refuse a bad schema for the reply, and JSON mode that no message asks for."""
    response_format = request.get("response_format", {})
    if "json_schema" in response_format:
        check_schema(response_format["json_schema"])

    is_json_mode = response_format.get("type") == "json_object"
    if is_json_mode and "json" not in str(request["messages"]).lower():
        fault = "'messages' must contain the word 'json' to use 'json_object'."
        raise Refusal(fault, "messages")


def check_schema(described: Json) -> None:
    """Refuse a function, or a reply's format, whose name or schema is not valid."""
    name = described["name"]
    if not VALID_NAME.fullmatch(name):
        fault = f"Invalid function name {name!r}: use 1 to 64 letters, digits or _."
        raise Refusal(fault, None)

    parameters = described.get("parameters")
    schema = parameters or described.get("schema") or {"type": "object"}
    try:
        Draft202012Validator.check_schema(schema)
        if parameters and parameters.get("type") != "object":
            raise SchemaError("its type is not object")
        if described.get("strict"):
            # The hook is called with each dict inside, however deep.
            json.loads(json.dumps(described), object_hook=check_strict)
    except SchemaError as error:
        raise Refusal(f"Invalid schema for '{name}': {error.message}.", None) from None


def check_strict(part: Json) -> Json:
    """Give a part of a strict schema back, unless it breaks strict mode's rules."""
    if part.get("type") != "object":
        return part

    if part.get("additionalProperties") is not False:
        raise SchemaError(
            "with 'strict', every object needs \"additionalProperties\": false"
        )
    if set(part.get("properties", [])) - set(part.get("required", [])):
        raise SchemaError("with 'strict', every property must be in 'required'")
    return part
