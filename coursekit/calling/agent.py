"""The loop: ask the model, run the calls that it makes, and ask again with their results."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

from openai import AsyncOpenAI, OpenAI

from . import dispatch, responses, results, stream
from .dispatch import Approve, Call
from .history import progress, trim, unanswered
from .quirks import as_dict, sendable, settle
from .schema import Function, Json, drop_empty
from .stream import OnText
from .tool import Tool, toolbox

APIS = {"chat": stream, "responses": responses}
OnCall = Callable[[Call], object] | None
Policy = Approve | Literal["later"]


@dataclass(frozen=True)
class Usage:
    """Tokens. A count is None if the server left it out of any reply."""

    input_tokens: int | None = 0
    output_tokens: int | None = 0

    def __add__(self, other: "Usage") -> "Usage":
        pairs = (
            (self.input_tokens, other.input_tokens),
            (self.output_tokens, other.output_tokens),
        )
        return Usage(*(None if a is None or b is None else a + b for a, b in pairs))


@dataclass(frozen=True)
class Reply:
    """The model's last words, the calls on the way there, and why the turn stopped."""

    text: str
    calls: list[Call]
    stop_reason: (
        str  # stop, approval, max_steps, length, content_filter, refusal or cut_off
    )
    pending: list[Call] = field(
        default_factory=list
    )  # the calls that wait for approval
    usage: Usage = Usage()


class Agent:
    """A conversation with a model that may call your functions. Its state is `messages`."""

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
        approve: Policy = None,
        api: Literal["chat", "responses"] = "chat",
        messages: Iterable[Json] = (),
        options: Json | None = None,
        parallel: bool = False,
    ):
        if isinstance(client, AsyncOpenAI):
            raise TypeError(
                "Pass OpenAI(), not AsyncOpenAI(). Use asyncio.to_thread(agent.ask)."
            )
        if api not in APIS or not (approve in (None, "later") or callable(approve)):
            raise ValueError(
                'api is "chat" or "responses", and approve a function or "later".'
            )
        if max_steps < 1 or max_messages < 1:
            raise ValueError("max_steps and max_messages must be 1 or more.")
        if ours := {"model", "messages", "input", "tools", "stream", "n"} & set(
            options or {}
        ):
            raise ValueError(
                f"The agent sets {min(ours)} itself. Take it out of options."
            )
        self.client, self.model, self.tools, self.api = (
            client,
            model,
            toolbox(tools),
            api,
        )
        self.stream, self.approve, self.parallel = stream, approve, parallel
        self.max_steps, self.max_messages = max_steps, max_messages
        self.options, self.messages = (
            dict(options or {}),
            list(map(as_dict, messages or ())),
        )
        self.system = self.system if system is None else system
        self._usage = Usage()  # what no Reply has reported yet

    def ask(
        self, question: str, *, on_text: OnText = None, on_call: OnCall = None
    ) -> Reply:
        """Start a turn. `on_text` gets text as it arrives, and `on_call` each finished call."""
        for entry in unanswered(self.messages):
            self.messages.append(dispatch.error_message(entry, dispatch.MOVED_ON))
        if self.messages and self.messages[-1]["role"] == "user":
            self.messages.pop()  # It got no reply, and may be the very thing that a server refuses.
        self.messages.append({"role": "user", "content": question})
        self._usage = Usage()
        return self.resume(on_text=on_text, on_call=on_call)

    def resume(
        self,
        decisions: Json | None = None,
        *,
        on_text: OnText = None,
        on_call: OnCall = None,
    ) -> Reply:
        """Go on from where the turn stopped. `decisions` has True for each call id that may run."""
        waiting = {entry["id"] for entry in unanswered(self.messages)}
        if not waiting and (
            not self.messages or self.messages[-1]["role"] not in ("user", "tool")
        ):
            return Reply("", [], "stop")  # The turn is over.
        # A second click on an older approval says nothing of the calls that wait now.
        is_stale = decisions and waiting.isdisjoint(decisions)
        policy = (
            self.approve
            if decisions is None or is_stale
            else lambda c: decisions.get(c.id)
        )
        try:
            calls = self._run_calls(policy, on_call) if waiting else []
            return self._loop(calls, on_text, on_call)
        except BaseException as error:
            results.redact_error(error)
            if so_far := progress(self.messages):
                error.add_note(
                    f"Calls so far: {so_far}. Resuming does not run them again."
                )
            raise

    def _loop(self, calls: list[Call], on_text: OnText, on_call: OnCall) -> Reply:
        text = ""
        for _ in range(self.max_steps):
            if unanswered(self.messages):  # A call waits for a person.
                break
            message, stop_reason = self._request(on_text)
            text = message.get("content", "")
            if stop_reason != "cut_off" and (text or "tool_calls" in message):
                self.messages.append(message)
            if stop_reason != "tool_calls":
                return self._reply(text, calls, stop_reason)
            calls += self._run_calls(self.approve, on_call)
        return self._reply(
            text, calls, "approval" if unanswered(self.messages) else "max_steps"
        )

    def _request(self, on_text: OnText) -> tuple[Json, str]:
        api, recent = (
            APIS[self.api],
            trim(self.messages, self.max_messages, min_turns=2),
        )
        messages = [sendable(m) if m.get("tool_calls") else m for m in recent]
        schemas = [tool.schema for tool in self.tools.values()]
        body = self.options | drop_empty(
            model=self.model, tools=schemas, stream=self.stream
        )
        raw, finish_reason, usage = api.request(self.client, messages, body, on_text)
        self._usage += Usage(*map(usage.get, api.TOKEN_COUNTS))
        used_ids = (m["tool_call_id"] for m in self.messages if "tool_call_id" in m)
        message, stop_reason = settle(raw, finish_reason, used_ids)
        if on_text and "content" in message and not self.stream:
            on_text(message["content"])
        return message, stop_reason

    def _run_calls(self, policy: Policy, on_call: OnCall) -> list[Call]:
        """Answer the last reply's calls in order, up to the first that must wait for a person."""
        calls, approve = [], None if policy == "later" else policy
        for batch in dispatch.batches(
            unanswered(self.messages), self.tools, self.parallel
        ):
            if policy == "later" and dispatch.needs_approval(batch[0], self.tools):
                break
            for call in dispatch.run_batch(batch, self.tools, approve, self.messages):
                calls.append(call)
                if on_call:
                    on_call(call)
        return calls

    def _reply(self, text: str, calls: list[Call], stop_reason: str) -> Reply:
        usage, self._usage = self._usage, Usage()
        return Reply(text, calls, stop_reason, self.pending, usage)

    @property
    def pending(self) -> list[Call]:
        waiting = unanswered(self.messages)
        return [
            dispatch.as_call(e)
            for e in waiting
            if dispatch.needs_approval(e, self.tools)
        ]

    @property
    def system(self) -> str | None:
        """The text of the system message, which is the first of `messages`."""
        return next(
            (m["content"] for m in self.messages[:1] if m["role"] == "system"), None
        )

    @system.setter
    def system(self, text: str | None) -> None:
        rest = self.messages if self.system is None else self.messages[1:]
        self.messages = [{"role": "system", "content": text}, *rest] if text else rest

    def reset(self) -> None:
        """Forget everything but the system message."""
        self.messages = self.messages[:1] if self.system else []
