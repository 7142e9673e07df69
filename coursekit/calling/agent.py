"""The loop: ask the model, run the calls that it makes, and ask again with their results."""

from collections.abc import Callable, Iterable
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, Literal

from openai import OpenAI

from .dispatch import Approve, Call, Tool, run_call, toolbox
from .history import sendable, trim
from .responses import events_as_chunks, response_as_chunks, responses_request
from .schema import Function, Json, filled
from .stream import OnText, as_chunk, merge_stream


@dataclass(frozen=True)
class Reply:
    """The model's last words, the calls on the way there, and why the turn ended."""

    text: str
    calls: list[Call]
    stop_reason: str  # stop, max_steps, length, content_filter, refusal or cut_off


class Agent:
    """A conversation with a model that may call your functions."""

    def __init__(
        self,
        client: OpenAI,
        model: str,
        tools: Iterable[Function | Tool] = (),
        *,
        system: str | None = None,
        stream: bool = False,
        max_steps: int = 8,
        max_messages: int = 20,
        approve: Approve | None = None,
        api: Literal["chat", "responses"] = "chat",
    ):
        if api not in ("chat", "responses"):
            raise ValueError('api must be "chat" or "responses".')
        if max_steps < 1 or max_messages < 1:
            raise ValueError("max_steps and max_messages must be 1 or more.")
        self.client, self.model, self.tools = client, model, toolbox(tools)
        self.system, self.stream, self.approve, self.api = system, stream, approve, api
        self.max_steps, self.max_messages = max_steps, max_messages
        self.reset()

    def reset(self) -> None:
        """Forget the conversation."""
        system = {"role": "system", "content": self.system}
        self.messages: list[Json] = [system] if self.system else []
        self._used_ids: set[str] = set()

    def ask(
        self,
        question: str,
        *,
        on_text: OnText | None = None,
        on_call: Callable[[Call], object] | None = None,
    ) -> Reply:
        """One turn. `on_text` gets text as it arrives; `on_call` gets each call once it has run."""
        # Work on a copy, so that an error or Ctrl-C cannot leave half a turn in the history.
        messages = [*self.messages, {"role": "user", "content": question}]
        calls = []
        for _ in range(self.max_steps):
            message, stop_reason = self._request(trim(messages, self.max_messages), on_text)
            if "content" in message or "tool_calls" in message:
                messages.append(sendable(message))
            if stop_reason != "tool_calls":
                break
            for tool_call in message["tool_calls"]:
                call = run_call(tool_call, self.tools, self.approve)
                calls.append(call)
                messages.append(call.message())
                if on_call:
                    on_call(call)
        else:
            stop_reason = "max_steps"
        self.messages = trim(messages, self.max_messages)
        self._used_ids |= {call.id for call in calls}
        return Reply(message.get("content", ""), calls, stop_reason)

    def _request(self, messages: list[Json], on_text: OnText | None) -> tuple[Json, str]:
        """One request: the assistant's message, and why it stopped."""
        used_ids = self._used_ids | {m["tool_call_id"] for m in messages if m["role"] == "tool"}
        schemas = [tool.schema for tool in self.tools.values()]
        options = filled(model=self.model, stream=self.stream)
        if self.api == "chat":
            request = filled(messages=messages, tools=schemas)
            reply: Any = self.client.chat.completions.create(**options, **request)
            chunks = reply if self.stream else [as_chunk(reply)]
        else:
            reply = self.client.responses.create(**options, **responses_request(messages, schemas))
            chunks = events_as_chunks(reply) if self.stream else response_as_chunks(reply)
        with reply if self.stream else nullcontext():  # Closing a stream stops the generating.
            return merge_stream(chunks, on_text, used_ids)
