"""What OpenAI refuses in a request. The local server and the scripted clients refuse it too."""

import json
from typing import Annotated, Any, Literal

from jsonschema import Draft202012Validator, SchemaError
from openai.types.chat import ChatCompletionFunctionTool as Tool
from openai.types.chat import ChatCompletionMessageFunctionToolCall as ToolCall
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from coursekit.support.data import VALID_NAME, Json


class Refusal(Exception):
    def __init__(
        self,
        message: str,
        param: str | None,
        code: str | None = None,
        status: int = 400,
    ):
        self.status, kind = (
            status,
            "invalid_request_error" if status < 500 else "server_error",
        )
        self.body = {
            "error": {"message": message, "type": kind, "param": param, "code": code}
        }


def join_parts(content: Any) -> Any:
    if isinstance(content, list) and not all(
        type(p) is dict and "text" in p for p in content
    ):
        raise ValueError("this model reads only text")
    return (
        "\n".join(str(p["text"]) for p in content)
        if isinstance(content, list)
        else content
    )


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
    """A Chat Completions request with its texts joined and its nulls left out, or a Refusal."""
    try:
        request = Request.model_validate(body).model_dump(exclude_none=True)
    except ValidationError as error:
        param = ".".join(map(str, error.errors()[0]["loc"]))
        raise Refusal(
            f"Invalid '{param}': {error.errors()[0]['msg']}.", param
        ) from None
    check_messages(request["messages"])
    functions = [tool["function"] for tool in request.get("tools", [])]
    choice, wanted = request.get("tool_choice"), request.get("response_format", {})
    for described in functions + [
        wanted[key] for key in wanted if key == "json_schema"
    ]:
        check_schema(described["name"], described)
    if choice and not functions:
        raise Refusal(
            "'tool_choice' is only allowed when 'tools' are given.", "tool_choice"
        )
    if type(choice) is dict and all(
        f["name"] != choice["function"]["name"] for f in functions
    ):
        raise Refusal(
            "'tool_choice' names a function that is not in 'tools'.", "tool_choice"
        )
    if (
        wanted.get("type") == "json_object"
        and "json" not in str(request["messages"]).lower()
    ):
        raise Refusal(
            "'messages' must contain the word 'json' to use 'json_object'.", "messages"
        )
    return request


def check_messages(messages: list[Json]) -> None:
    waiting: list[str] = []
    for position, message in enumerate(messages):
        where, id = f"messages.{position}", message.get("tool_call_id")
        if "content" not in message and "tool_calls" not in message:
            raise Refusal(
                f"Invalid '{where}.content': expected a string, got null.", where
            )
        if message["role"] == "tool" and id in waiting:
            waiting.remove(id)
        elif message["role"] == "tool":
            rule = "role 'tool' must be a response to a preceding message with 'tool_calls'"
            fault = f"a message with {rule}, and no call waits for id {id!r}"
            raise Refusal(f"Invalid '{where}': {fault}.", where)
        elif waiting:
            break
        waiting += [call["id"] for call in message.get("tool_calls", [])]
    if waiting:
        rule = (
            "An assistant message with 'tool_calls' must be followed by tool messages"
        )
        raise Refusal(
            f"{rule}. These have no response: {', '.join(waiting)}.", "messages"
        )


def check_schema(name: str, described: Json) -> None:
    schema = (
        described.get("parameters") or described.get("schema") or {"type": "object"}
    )
    if not VALID_NAME.fullmatch(name):
        raise Refusal(
            f"Invalid function name {name!r}: use 1 to 64 letters, digits or _.", None
        )
    try:
        Draft202012Validator.check_schema(schema)
        if described.get("parameters") and schema.get("type") != "object":
            raise SchemaError("its type is not object")
        if described.get("strict"):  # The hook visits each dict inside.
            json.loads(json.dumps(described), object_hook=check_strict)
    except SchemaError as error:
        raise Refusal(f"Invalid schema for '{name}': {error.message}.", None) from None


def check_strict(part: Json) -> Json:
    if part.get("type") == "object" and part.get("additionalProperties") is not False:
        raise SchemaError(
            "with 'strict', every object needs \"additionalProperties\": false"
        )
    if part.get("type") == "object" and {*part.get("properties", [])} - {
        *part.get("required", [])
    }:
        raise SchemaError("with 'strict', every property must be in 'required'")
    return part
