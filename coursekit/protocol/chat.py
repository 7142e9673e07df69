"""What a Chat Completions request may hold."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, TypeVar

from jsonschema import Draft202012Validator, SchemaError
from pydantic import BaseModel, BeforeValidator, Field, ValidationError

Json = dict[str, Any]
Shape = TypeVar("Shape", bound=BaseModel)


class Refusal(Exception):
    """An error reply, in OpenAI's shape."""

    def __init__(self, message: str, param: str | None, code: str | None = None, status: int = 400):
        super().__init__(message)
        kind = "invalid_request_error" if status < 500 else "server_error"
        self.status = status
        self.body = {"error": {"message": message, "type": kind, "param": param, "code": code}}


def too_long(size: str, limit: int) -> Refusal:
    return Refusal(
        f"This model's maximum context length is {limit} tokens, and your messages and "
        f"tools come to {size}. Send fewer or shorter ones, or start a new conversation.",
        "messages",
        "context_length_exceeded",
    )


def join_parts(content: Any) -> Any:
    """Content is a string or a list of parts."""
    if not isinstance(content, list):
        return content
    if not all(isinstance(part, dict) and "text" in part for part in content):
        raise ValueError("this model reads only text")
    return "\n".join(str(part["text"]) for part in content)


class FunctionCall(BaseModel):
    name: str
    arguments: str


class ToolCall(BaseModel):
    id: str
    type: Literal["function"]
    function: FunctionCall


class Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[str | None, BeforeValidator(join_parts)] = None
    tool_calls: list[ToolCall] | None = Field(None, min_length=1)
    tool_call_id: str | None = None
    function_call: FunctionCall | None = None


class Function(BaseModel):
    name: str
    description: str | None = None
    parameters: Json | None = None
    strict: bool | None = None


class Tool(BaseModel):
    type: Literal["function"]
    function: Function


class JsonSchema(BaseModel):
    name: str
    definition: Json = Field({}, alias="schema")
    strict: bool | None = None


class ResponseFormat(BaseModel):
    type: Literal["text", "json_object", "json_schema"]
    json_schema: JsonSchema | None = None


class Sampling(BaseModel):
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, ge=0, le=1)
    frequency_penalty: float | None = Field(None, ge=-2, le=2)
    presence_penalty: float | None = Field(None, ge=-2, le=2)
    max_tokens: int | None = Field(None, ge=1)
    max_completion_tokens: int | None = Field(None, ge=1)
    seed: int | None = None
    stop: str | list[str] | None = None
    n: Literal[1] | None = None

    @property
    def sampling(self) -> Json:
        """Our two defaults suit a small model: it errs less at 0, and can repeat itself forever."""
        names = {"temperature", "top_p", "frequency_penalty", "presence_penalty", "seed"}
        limit = self.max_completion_tokens or self.max_tokens or 1024
        stops = [self.stop] if isinstance(self.stop, str) else self.stop or []
        given = self.model_dump(include=names, exclude_none=True)
        return {"temperature": 0, **given, "max_tokens": limit, "stop": stops}


class PromptRequest(Sampling):
    prompt: str
    stream: Literal[False] | None = None


class Request(Sampling):
    messages: list[Message] = Field(min_length=1)
    tools: list[Tool] | None = Field(None, max_length=128)
    tool_choice: Literal["auto", "none", "required"] | Tool | None = None
    parallel_tool_calls: bool | None = None
    functions: list[Function] | None = Field(None, max_length=128)
    function_call: Literal["auto", "none"] | Function | None = None
    response_format: ResponseFormat | None = None
    stream: bool | None = None
    stream_options: Json | None = None

    @property
    def offered(self) -> list[Function]:
        """The functions that the model may call in this reply."""
        functions = [tool.function for tool in self.tools or []]
        if isinstance(self.tool_choice, Tool):
            return [f for f in functions if f.name == self.tool_choice.function.name]
        return [] if self.tool_choice == "none" else functions

    @property
    def must_call(self) -> bool:
        return self.tool_choice == "required" or isinstance(self.tool_choice, Tool)

    @property
    def one_call_only(self) -> bool:
        return self.parallel_tool_calls is False or isinstance(self.tool_choice, Tool)

    @property
    def reply_schema(self) -> Json | None:
        """The shape that a text reply must have, if any."""
        wanted = self.response_format
        if wanted is None or wanted.type == "text":
            return None
        return (wanted.json_schema and wanted.json_schema.definition) or {"type": "object"}


def parse(shape: type[Shape], body: bytes) -> Shape:
    try:
        return shape.model_validate_json(body)
    except ValidationError as error:
        fault = error.errors()[0]
        param = ".".join(map(str, fault["loc"])) or "body"
        raise Refusal(f"Invalid '{param}': {fault['msg']}.", param) from None


def read_request(body: bytes) -> Request:
    request = parse(Request, body)
    modernise(request)
    check_messages(request.messages)
    check_tools(request)
    check_response_format(request)
    return request


def modernise(request: Request) -> None:
    """Rewrite the old `functions=` form as `tools=`, so that the rest knows one form only."""
    if request.functions:
        if request.tools:
            raise Refusal("Send 'tools' or 'functions', not both.", "functions")
        request.tools = [Tool(type="function", function=f) for f in request.functions]
        request.parallel_tool_calls = False
    if choice := request.function_call:
        request.tool_choice = (
            choice if isinstance(choice, str) else Tool(type="function", function=choice)
        )
    for position, message in enumerate(request.messages):
        if call := message.function_call:
            message.tool_calls = [ToolCall(id=f"call_{position}", type="function", function=call)]
        elif message.role == "function":
            message.role, message.tool_call_id = "tool", f"call_{position - 1}"
        elif message.role == "developer":
            message.role = "system"


def in_asked_form(request: Request, reply: Json) -> Json:
    """A reply or a chunk, as OpenAI words it. The old `functions=` gets an old answer."""
    for choice in reply.get("choices", []):
        message = choice.get("message") or choice["delta"]
        if message.get("tool_calls"):
            message["content"] = message.get("content") or None
            if request.functions:
                message["function_call"] = message.pop("tool_calls")[0]["function"]
        if request.functions and choice["finish_reason"] == "tool_calls":
            choice["finish_reason"] = "function_call"
    return reply


def check_messages(messages: list[Message]) -> None:
    """Each call is followed by its result, and each result follows its call."""
    waiting: list[str] = []
    for position, message in enumerate(messages):
        where = f"messages.{position}"
        if message.content is None and not message.tool_calls:
            raise Refusal(f"Invalid '{where}.content': expected a string, got null.", where)
        if message.role != "tool":
            check_answered(waiting)
            waiting = [call.id for call in message.tool_calls or []]
        elif message.tool_call_id in waiting:
            waiting.remove(message.tool_call_id)
        else:
            raise Refusal(
                f"Invalid '{where}': a message with role 'tool' must be a response to a preceding "
                f"message with 'tool_calls', and no call waits for id {message.tool_call_id!r}.",
                where,
            )
    check_answered(waiting)


def check_answered(waiting: list[str]) -> None:
    if waiting:
        raise Refusal(
            "An assistant message with 'tool_calls' must be followed by tool messages responding "
            f"to each 'tool_call_id'. These have no response: {', '.join(waiting)}.",
            "messages",
        )


def check_tools(request: Request) -> None:
    for function in (tool.function for tool in request.tools or []):
        if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", function.name):
            rule = "use 1 to 64 letters, digits, '_' or '-'"
            raise Refusal(f"Invalid function name {function.name!r}: {rule}.", "tools")
        if function.parameters and function.parameters.get("type") != "object":
            rule = '\'parameters\' must be a JSON Schema with "type": "object"'
            raise Refusal(f"Invalid schema for function '{function.name}': {rule}.", "tools")
        check_schema(function.parameters or {}, function.strict, function.name, "tools")
    if request.tool_choice and not request.tools:
        raise Refusal("'tool_choice' is only allowed when 'tools' are given.", "tool_choice")
    if request.must_call and not request.offered:
        raise Refusal("'tool_choice' names a function that is not in 'tools'.", "tool_choice")


def check_response_format(request: Request) -> None:
    if (wanted := request.response_format) is None:
        return
    if shape := wanted.json_schema:
        check_schema(shape.definition, shape.strict, shape.name, "response_format")
    elif wanted.type == "json_schema":
        raise Refusal("Missing 'response_format.json_schema'.", "response_format")
    asks_for_json = any("json" in (m.content or "").lower() for m in request.messages)
    if wanted.type == "json_object" and not asks_for_json:
        raise Refusal("'messages' must contain the word 'json' to use 'json_object'.", "messages")


def check_schema(schema: Json, strict: bool | None, name: str, param: str) -> None:
    try:
        Draft202012Validator.check_schema(schema)
    except SchemaError as error:
        raise Refusal(f"Invalid schema for '{name}': {error.message}.", param) from None
    for shape in objects_in(schema) if strict else []:
        closed = shape.get("additionalProperties") is False
        if not closed or set(shape.get("properties", {})) != set(shape.get("required", [])):
            raise Refusal(
                f"Invalid schema for '{name}': with 'strict', every object needs "
                "\"additionalProperties\": false, and all its properties in 'required'.",
                param,
            )


def objects_in(schema: Any) -> Iterator[Json]:
    if isinstance(schema, dict):
        if schema.get("type") == "object":
            yield schema
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else []:
        yield from objects_in(part)
