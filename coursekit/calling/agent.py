"""The loop: ask the model, run the calls that it makes, and ask again with their results."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from openai import AsyncOpenAI, OpenAI

from . import chat, responses
from .dispatch import MOVED_ON, Approve, Call, error_message, needing_approval, run_calls
from .history import progress, trim, unanswered
from .quirks import as_dict, sendable, with_ids
from .redact import redact
from .schema import Function, Json, filled
from .stream import OnText
from .tool import Tool, toolbox

OnCall = Callable[[Call], object]
Decisions = Mapping[str, bool] | None


@dataclass(frozen=True)
class Usage:
    """Tokens. A count is None if the server left it out of any reply."""

    input_tokens: int | None = 0
    output_tokens: int | None = 0

    def __add__(self, other: "Usage") -> "Usage":
        pairs = (self.input_tokens, other.input_tokens), (self.output_tokens, other.output_tokens)
        return Usage(*(None if a is None or b is None else a + b for a, b in pairs))


@dataclass(frozen=True)
class Reply:
    """The model's last words, the calls on the way there, and why the turn stopped."""

    text: str
    calls: list[Call]
    stop_reason: str  # stop, approval, max_steps, length, content_filter, refusal or cut_off
    pending: list[Call] = field(default_factory=list)  # the calls that wait for approval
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
        approve: Approve | Literal["later"] | None = None,
        api: Literal["chat", "responses"] = "chat",
        messages: Iterable[Json] = (),
        options: Json | None = None,
        parallel: bool = False,
    ):
        if isinstance(client, AsyncOpenAI):
            raise TypeError("Pass OpenAI(), not AsyncOpenAI(). Use asyncio.to_thread(agent.ask).")
        if api not in ("chat", "responses"):
            raise ValueError('api must be "chat" or "responses".')
        if not (approve in (None, "later") or callable(approve)):
            raise ValueError('approve must be a function or "later".')
        if max_steps < 1 or max_messages < 1:
            raise ValueError("max_steps and max_messages must be 1 or more.")
        if ours := {"model", "messages", "input", "tools", "stream", "n"} & set(options or {}):
            raise ValueError(f"The agent sets {min(ours)} itself. Take it out of options.")
        self.client, self.model, self.tools, self.api = client, model, toolbox(tools), api
        self.stream, self.approve, self.parallel = stream, approve, parallel
        self.max_steps, self.max_messages = max_steps, max_messages
        self.options, self.messages = dict(options or {}), list(map(as_dict, messages or ()))
        self.system = self.system if system is None else system
        self._usage = Usage()  # what no Reply has reported yet

    def ask(
        self, question: str, *, on_text: OnText | None = None, on_call: OnCall | None = None
    ) -> Reply:
        """Start a turn. `on_text` gets text as it arrives, and `on_call` each finished call."""
        self.messages += [error_message(call, MOVED_ON) for call in unanswered(self.messages)]
        if self.messages and self.messages[-1]["role"] == "user":
            self.messages.pop()  # It got no reply, and may be the very thing that a server refuses.
        self.messages.append({"role": "user", "content": question})
        self._usage = Usage()
        return self.resume(on_text=on_text, on_call=on_call)

    def resume(
        self,
        decisions: Decisions = None,
        *,
        on_text: OnText | None = None,
        on_call: OnCall | None = None,
    ) -> Reply:
        """Go on from where the turn stopped. `decisions` has True for each call id that may run."""
        waiting = {call["id"] for call in unanswered(self.messages)}
        if not waiting and (not self.messages or self.messages[-1]["role"] not in ("user", "tool")):
            return Reply("", [], "stop")
        if decisions and waiting.isdisjoint(decisions):
            decisions = None  # A second click on an old approval says nothing of the present calls.
        try:
            return self._loop(decisions, on_text, on_call)
        except BaseException as error:
            error.args = tuple(redact(arg) if isinstance(arg, str) else arg for arg in error.args)
            if so_far := progress(self.messages):
                error.add_note(f"Calls so far: {so_far}. Resuming does not run them again.")
            raise

    def _loop(self, decisions: Decisions, on_text: OnText | None, on_call: OnCall | None) -> Reply:
        text, calls = "", self._run_calls(decisions, on_call)  # those left when the turn stopped
        for _ in range(self.max_steps):
            if unanswered(self.messages):  # A call waits for a person.
                break
            message, stop_reason = self._request(on_text)
            text = message.get("content", "")
            if stop_reason != "cut_off" and (text or "tool_calls" in message):
                self.messages.append(message)
            if stop_reason != "tool_calls":
                return self._reply(text, calls, stop_reason)
            calls += self._run_calls(None, on_call)
        return self._reply(text, calls, "approval" if unanswered(self.messages) else "max_steps")

    def _request(self, on_text: OnText | None) -> tuple[Json, str]:
        """One request: the assistant's message, and why it stopped."""
        api = chat if self.api == "chat" else responses
        recent = trim(self.messages, self.max_messages, min_turns=2)
        messages = [sendable(m) if m.get("tool_calls") else m for m in recent]
        schemas = [tool.schema for tool in self.tools.values()]
        options = filled(model=self.model, stream=self.stream) | self.options
        message, stop_reason, tokens = api.request(self.client, messages, schemas, options, on_text)
        self._usage += Usage(*tokens)
        used_ids = (m["tool_call_id"] for m in self.messages if "tool_call_id" in m)
        return with_ids(message, used_ids), stop_reason

    def _run_calls(self, decisions: Decisions, on_call: OnCall | None) -> list[Call]:
        """Answer the last reply's calls in order, up to the first that must wait for a person."""
        waiting, approve = unanswered(self.messages), self.approve
        if decisions is not None:
            approve = lambda call: decisions.get(call.id)  # noqa: E731
        elif approve == "later" and (pending := self.pending):
            waiting = waiting[: [call["id"] for call in waiting].index(pending[0].id)]
        ask = approve if callable(approve) else None
        return run_calls(waiting, self.tools, ask, self.messages, self.parallel, on_call)

    def _reply(self, text: str, calls: list[Call], stop_reason: str) -> Reply:
        usage, self._usage = self._usage, Usage()
        return Reply(text, calls, stop_reason, self.pending, usage)

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for approval."""
        return needing_approval(unanswered(self.messages), self.tools)

    @property
    def system(self) -> str | None:
        """The text of the system message, which is the first of `messages`."""
        return next((m["content"] for m in self.messages[:1] if m["role"] == "system"), None)

    @system.setter
    def system(self, text: str | None) -> None:
        rest = self.messages if self.system is None else self.messages[1:]
        self.messages = [{"role": "system", "content": text}, *rest] if text else rest

    def reset(self) -> None:
        """Forget everything but the system message."""
        self.messages = self.messages[:1] if self.system else []
