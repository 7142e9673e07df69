"""Chat Completions: what a request may hold, and the old `functions=` form."""

import json
from typing import Annotated, Any, Literal, Self

from jsonschema import Draft202012Validator, SchemaError
from openai.types import FunctionDefinition, ResponseFormatText
from openai.types import ResponseFormatJSONObject as JsonMode
from openai.types import ResponseFormatJSONSchema as SchemaFormat
from openai.types.chat import ChatCompletionFunctionTool as Tool
from openai.types.chat import ChatCompletionMessageFunctionToolCall as ToolCall
from openai.types.chat.chat_completion_message_function_tool_call import Function
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from coursekit.calling.schema import VALID_NAME, Json


class Refusal(Exception):
    def __init__(self, message: str, param: str | None, code: str | None = None, status: int = 400):
        self.status, kind = status, "invalid_request_error" if status < 500 else "server_error"
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}


def join_parts(content: Any) -> Any:
    if not isinstance(content, list):
        return content
    if not all(isinstance(part, dict) and "text" in part for part in content):
        raise ValueError("this model reads only text")
    return "\n".join(str(part["text"]) for part in content)


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[str | None, BeforeValidator(join_parts)] = None
    tool_calls: list[ToolCall] | None = Field(None, min_length=1)
    tool_call_id: str | None = None
    function_call: Function | None = None


class Body(BaseModel, extra="allow"):
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    stop: str | list[str] | None = None
    n: Literal[1] | None = None

    @classmethod
    def read(cls, body: bytes | str) -> Self:
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            fault = error.errors()[0]
            param = ".".join(map(str, fault["loc"])) or "body"
            raise Refusal(f"Invalid '{param}': {fault['msg']}.", param) from None


class PromptRequest(Body):
    prompt: str
    stream: Literal[False] | None = None


class Request(Body):
    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] | None = Field(None, max_length=128)
    tool_choice: Literal["auto", "none", "required"] | Tool | None = None
    parallel_tool_calls: bool | None = None
    functions: list[FunctionDefinition] | None = Field(None, max_length=128)
    function_call: Literal["auto", "none"] | FunctionDefinition | None = None
    response_format: SchemaFormat | JsonMode | ResponseFormatText | None = None

    @property
    def reply_schema(self) -> Json | None:
        if isinstance(self.response_format, SchemaFormat):
            return self.response_format.json_schema.schema_ or {"type": "object"}
        return {"type": "object"} if isinstance(self.response_format, JsonMode) else None


def read_request(body: bytes | str) -> Request:
    request = Request.read(body)
    modernise(request)
    check_messages(request.messages)
    check_tools(request)
    if isinstance(wanted := request.response_format, SchemaFormat):
        check_schema(wanted.json_schema.name, wanted.json_schema.schema_, wanted.json_schema.strict)
    asks_for_json = any("json" in (m.content or "").lower() for m in request.messages)
    if isinstance(wanted, JsonMode) and not asks_for_json:
        raise Refusal("'messages' must contain the word 'json' to use 'json_object'.", "messages")
    return request


def modernise(request: Request) -> None:
    """Rewrite the old `functions=` form as `tools=`, so that the rest knows one form only."""
    if request.functions:
        if request.tools:
            raise Refusal("Send 'tools' or 'functions', not both.", "functions")
        request.tools = [Tool(type="function", function=f) for f in request.functions]
        request.parallel_tool_calls = False
    if old := request.function_call:
        request.tool_choice = old if isinstance(old, str) else Tool(type="function", function=old)
    for position, message in enumerate(request.messages):
        if call := message.function_call:
            message.tool_calls = [ToolCall(id=f"call_{position}", type="function", function=call)]
        elif message.role == "function":
            message.role, message.tool_call_id = "tool", f"call_{position - 1}"
        elif message.role == "developer":
            message.role = "system"


def mend(old_form: bool, reply: Json) -> Json:
    """A reply or a chunk, as OpenAI words it. The old `functions=` gets an old answer."""
    for choice in reply.get("choices", []):
        if (message := choice.get("message") or choice["delta"]).get("tool_calls"):
            message["content"] = message.get("content") or None
            if old_form:
                message["function_call"] = message.pop("tool_calls")[0]["function"]
        if old_form and choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "function_call"
    return reply


def check_messages(messages: list[Message]) -> None:
    waiting: list[str] = []
    for position, message in enumerate(messages):
        where = f"messages.{position}"
        if message.content is None and not message.tool_calls:
            raise Refusal(f"Invalid '{where}.content': expected a string, got null.", where)
        if message.role != "tool":
            if waiting:
                break
            waiting = [call.id for call in message.tool_calls or []]
        elif message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
        else:
            rule = "a message with role 'tool' must be a response to a preceding message"
            fault = f"no call waits for id {message.tool_call_id!r}"
            raise Refusal(f"Invalid '{where}': {rule} with 'tool_calls', and {fault}.", where)
    if waiting:
        rule = "An assistant message with 'tool_calls' must be followed by tool messages"
        fault = f"These have no response: {', '.join(waiting)}"
        raise Refusal(f"{rule} responding to each 'tool_call_id'. {fault}.", "messages")


def check_tools(request: Request) -> None:
    functions, choice = [tool.function for tool in request.tools or []], request.tool_choice
    for function in functions:
        if not VALID_NAME.fullmatch(function.name):
            rule = "use 1 to 64 letters, digits, '_' or '-'"
            raise Refusal(f"Invalid function name {function.name!r}: {rule}.", "tools")
        if function.parameters and function.parameters.get("type") != "object":
            raise Refusal(f"Invalid schema for '{function.name}': its type is not object.", "tools")
        check_schema(function.name, function.parameters, function.strict)
    if choice and not functions:
        raise Refusal("'tool_choice' is only allowed when 'tools' are given.", "tool_choice")
    if isinstance(choice, Tool) and choice.function.name not in [f.name for f in functions]:
        raise Refusal("'tool_choice' names a function that is not in 'tools'.", "tool_choice")


def check_schema(name: str, schema: Json | None, strict: bool | None) -> None:
    try:
        Draft202012Validator.check_schema(schema or {})
        if strict:
            json.loads(json.dumps(schema), object_hook=check_strict)  # visits each dict inside
    except SchemaError as error:
        raise Refusal(f"Invalid schema for '{name}': {error.message}.", None) from None
    except (RecursionError, TypeError):
        raise Refusal(f"Invalid schema for '{name}': too deep, or malformed.", None) from None


def check_strict(part: Json) -> Json:
    if part.get("type") != "object":
        return part
    if part.get("additionalProperties") is not False:
        raise SchemaError("with 'strict', every object needs \"additionalProperties\": false")
    if set(part.get("properties", {})) != set(part.get("required", [])):
        raise SchemaError("with 'strict', every property must be in 'required'")
    return part
