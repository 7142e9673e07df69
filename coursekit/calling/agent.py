"""The loop: ask the model, run the calls that it makes, and ask again with the results.

`Agent._loop` is lesson 06's `run_agent`, grown up. A **turn** is one question and all
that follows from it. A turn can stop half way, and `resume` goes on with it.
"""

from collections.abc import Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel

from coursekit.support import caller_errors, quirks
from coursekit.support.data import Function, Json
from coursekit.support.given_history import as_chat_messages
from coursekit.support.secrets import hiding_secrets

from . import chat, dispatch, history, responses, typed
from .dispatch import Approve, Call, OnCall
from .reply import Reply, Usage
from .stream import OnText
from .tool import Tool, toolbox

if TYPE_CHECKING:  # The SDK is slow to import, and a tool's file does not need it.
    from openai import OpenAI

Prepare = Callable[[list[Json]], list[Json]]
# Who allows a call that acts: a function, a person who answers later, or nobody.
Policy = Approve | Literal["later"] | None


@dataclass(frozen=True)
class Listeners:
    """The caller's functions that hear of a turn while it happens."""

    on_text: OnText | None
    on_call_start: OnCall | None
    on_call: OnCall | None


class Agent:
    """A conversation with a model that may call your functions.

    Args:
        client: Any `openai` client.
        model: The model's name.
        tools: Plain functions, or `Tool`s.
        system: The text of the system message.
        stream: Whether replies come in pieces.
        max_steps: The most trips round the loop in one `ask` or `resume`.
        max_messages: Past this many messages, the oldest turns are not sent.
        approve: Who allows a tool that acts on the world, such as by sending an email.
            A function gets the call and returns True or False. "later" stops the turn
            until `resume` brings the answer. With None, such a tool never runs.
        api: "chat" for Chat Completions, or "responses" (lesson 12).
        messages: A saved conversation to go on with.
        options: More arguments for every request, such as `{"temperature": 0}`.
        parallel: Whether calls that only read may run at the same time (lesson 15).
        prepare: A function that gets the messages that are about to be sent, and
            returns those to send. `messages` itself stays whole.
    """

    def __init__(
        self,
        client: "OpenAI",
        model: str,
        tools: Iterable[Function | Tool] = (),
        *,
        system: str | None = None,
        stream: bool = False,
        max_steps: int = 8,
        max_messages: int = 20,
        approve: Policy = None,
        api: Literal["chat", "responses"] = "chat",
        messages: Iterable[Any] = (),
        options: Json | None = None,
        parallel: bool = False,
        prepare: Prepare | None = None,
    ):
        """Check the settings, and start the conversation. Nothing is sent yet."""
        caller_errors.check_client(client)
        caller_errors.check_api(api)
        caller_errors.check_approve(approve)
        caller_errors.check_limits(max_steps=max_steps, max_messages=max_messages)
        caller_errors.check_options(options or {})

        self.client = client
        self.model = model
        self.tools = toolbox(tools)
        self.stream = stream
        self.max_steps = max_steps
        self.max_messages = max_messages
        self.approve = approve
        self.api = api
        self.options = dict(options or {})
        self.parallel = parallel
        self.prepare = prepare

        self.messages = as_chat_messages(messages or ())
        if system is not None:
            self.system = system

        self._last_question: Json | None = None
        self._wanted_output: type[BaseModel] | None = None  # until it has been given
        self._usage = Usage()  # The tokens used since the last `Reply`.

    def ask(
        self,
        question: str,
        *,
        output: type[BaseModel] | None = None,
        on_text: OnText | None = None,
        on_call_start: OnCall | None = None,
        on_call: OnCall | None = None,
    ) -> Reply:
        """Start a turn, and give its reply.

        `on_text` gets the model's text as it arrives. `on_call_start` gets each call
        just before it runs, and `on_call` gets it once it has its result. With a
        pydantic model as `output`, the reply also has the answer as such an object.
        """
        caller_errors.check_output(output)
        self._close_last_turn()

        self._last_question = {"role": "user", "content": question}
        self.messages.append(self._last_question)
        self._wanted_output = output
        self._usage = Usage()

        # A new turn is the same as one that stopped just after its question.
        return self.resume(
            on_text=on_text, on_call_start=on_call_start, on_call=on_call
        )

    def resume(
        self,
        decisions: dict[str, bool] | None = None,
        *,
        output: type[BaseModel] | None = None,
        on_text: OnText | None = None,
        on_call_start: OnCall | None = None,
        on_call: OnCall | None = None,
    ) -> Reply:
        """Go on from where the turn stopped, and give its reply.

        `decisions` answers the calls in `pending`, as in `{"call_1": True}`. An agent
        remembers the `output` that `ask` was given. A new agent has to be told.
        """
        caller_errors.check_decisions(decisions)
        caller_errors.check_output(output)
        self._wanted_output = output or self._wanted_output
        listeners = Listeners(on_text, on_call_start, on_call)

        try:
            with hiding_secrets(self.client):
                reply = self._finish_turn(decisions, listeners)
                return self._with_output(reply)
        except BaseException as error:  # Ctrl-C too
            so_far = history.progress(self.messages)
            if so_far:
                note = f"Calls so far: {so_far}. Resuming does not run them again."
                error.add_note(note)
            raise

    def _finish_turn(
        self, decisions: dict[str, bool] | None, listeners: Listeners
    ) -> Reply:
        """Run any calls that were left when the turn stopped, and then the loop."""
        if history.is_finished(self.messages):
            return self._reply("", [], "stop")

        calls = self._run_calls(self._policy_for(decisions), listeners)
        if self.pending:
            return self._reply("", calls, "approval")
        return self._loop(calls, listeners)

    def _loop(self, calls: list[Call], listeners: Listeners) -> Reply:
        """Ask the model and run its calls, until it answers or the turn must stop."""
        for _ in range(self.max_steps):
            message, stop_reason = self._request(listeners.on_text)
            text = message.get("content", "")

            if "tool_calls" not in message:
                # A reply that broke off is not kept, so `resume` can ask for it again.
                if text and stop_reason != "cut_off":
                    self.messages.append(message)
                return self._reply(text, calls, stop_reason)

            self.messages.append(message)
            calls += self._run_calls(self.approve, listeners)  # It adds the results.
            if self.pending:
                return self._reply(text, calls, "approval")

        return self._reply(text, calls, "max_steps")

    def _request(self, on_text: OnText | None) -> tuple[Json, str]:
        """Ask the model for the turn's next message. Give it, and why it stopped."""
        body = dict(self.options)
        if self.tools:
            body["tools"] = [tool.schema for tool in self.tools.values()]

        # `tool_choice` may force a call only at first, or the model could never answer.
        is_first_request = self.messages[-1]["role"] == "user"
        if not is_first_request:
            body = quirks.without_forced_call(body)

        return self._send(self._messages_to_send(), body, on_text)

    def _messages_to_send(self) -> list[Json]:
        """Give the latest turns, as `prepare` wants them."""
        messages = history.latest_turns(self.messages, self.max_messages)
        if self.prepare is None:
            return messages

        prepared = self.prepare(deepcopy(messages))  # It may change what it is given.
        caller_errors.check_prepared(prepared)
        return as_chat_messages(prepared)

    def _send(
        self, messages: list[Json], body: Json, on_text: OnText | None
    ) -> tuple[Json, str]:
        """Make one request. Give the model's message, and why it stopped."""
        messages = quirks.make_sendable(messages)
        body = {**body, "model": self.model}
        if self.stream:
            body["stream"] = True

        if self.api == "chat":
            completion = chat.request(self.client, messages, body, on_text)
        else:
            completion = responses.request(self.client, messages, body, on_text)
        self._usage += completion.usage

        message, stop_reason = quirks.normalize_reply(
            completion.message,
            completion.finish_reason,
            used_ids=history.call_ids(self.messages),
        )
        if on_text and not self.stream and "content" in message:
            on_text(message["content"])
        return message, stop_reason

    def _run_calls(self, policy: Policy, listeners: Listeners) -> list[Call]:
        """Run the last reply's calls in order, up to one that waits for a person."""
        waiting = history.unanswered(self.messages)
        approve = policy if callable(policy) else None

        calls = []
        for batch in dispatch.batches(waiting, self.tools, parallel=self.parallel):
            # A call that acts is alone in its batch, so only the first can need a yes.
            first = batch[0]
            if policy == "later" and dispatch.is_ready_for_approval(first, self.tools):
                break

            refusal = dispatch.refusal_for(first, self.tools, approve)
            if refusal is not None:
                self.messages.append(refusal.message())
                finished = [refusal]
            else:
                finished = self._run_batch(batch, listeners.on_call_start)

            calls += finished
            if listeners.on_call:
                for call in finished:
                    listeners.on_call(call)
        return calls

    def _run_batch(self, batch: list[Json], on_call_start: OnCall | None) -> list[Call]:
        """Run calls together, add their results to `messages`, and give them."""
        # Each call gets the result "interrupted" before it starts. If Ctrl-C stops it,
        # that result stays, and so `resume` does not run the call a second time.
        position = len(self.messages)
        for tool_call in batch:
            self.messages.append(history.no_result(tool_call, history.INTERRUPTED))
            if on_call_start:
                on_call_start(dispatch.as_call(tool_call))

        calls = []
        for call in dispatch.run_together(batch, self.tools):
            self.messages[position] = call.message()
            position += 1
            calls.append(call)
        return calls

    def _policy_for(self, decisions: dict[str, bool] | None) -> Policy:
        """Give what approves the waiting calls: these decisions, or else `approve`."""
        if decisions is None:
            return self.approve

        # Ignore decisions that are all about earlier calls: a form sent twice, say.
        waiting_ids = {call["id"] for call in history.unanswered(self.messages)}
        if decisions and waiting_ids.isdisjoint(decisions):
            return self.approve

        # A waiting call that the decisions leave out is refused.
        return lambda call: decisions.get(call.id, False)

    def _close_last_turn(self) -> None:
        """Make room for a new question, even if the last turn stopped half way."""
        # Every call needs a result, or the server refuses the next request.
        for tool_call in history.unanswered(self.messages):
            self.messages.append(history.no_result(tool_call, history.MOVED_ON))

        # If the last `ask` got no reply, drop its question: that may be why the request
        # failed (too long, say). `is` keeps a message that the caller put there.
        if self.messages and self.messages[-1] is self._last_question:
            self.messages.pop()

    def _with_output(self, reply: Reply) -> Reply:
        """Give the reply with its answer as an object too, if one is wanted."""
        if self._wanted_output is None or reply.stop_reason != "stop":
            return reply
        if not history.this_turn(self.messages):  # The model has said nothing.
            return replace(reply, stop_reason="invalid_output")

        def send(messages: list[Json], body: Json) -> tuple[Json, str]:
            options = quirks.without_tool_options(self.options)
            return self._send(messages, {**options, **body}, on_text=None)

        self._usage = reply.usage  # The tokens of these requests are added to it.
        messages = self._messages_to_send()
        output, stop_reason = typed.ask_for_object(self._wanted_output, messages, send)
        if output is not None:
            self._wanted_output = None

        return replace(self._reply(reply.text, reply.calls, stop_reason), output=output)

    def _reply(self, text: str, calls: list[Call], stop_reason: str) -> Reply:
        """Give a `Reply`, with the tokens that no earlier one has reported."""
        reply = Reply(text, calls, stop_reason, self.pending, self._usage)
        self._usage = Usage()
        return reply

    @property
    def pending(self) -> list[Call]:
        """The calls that wait for a person's approval."""
        return [
            dispatch.as_call(tool_call)
            for tool_call in history.unanswered(self.messages)
            if dispatch.is_ready_for_approval(tool_call, self.tools)
        ]

    @property
    def system(self) -> str | None:
        """The text of the system message, which is the first of `messages`."""
        if self.messages and self.messages[0]["role"] in history.SYSTEM_ROLES:
            text: str = self.messages[0]["content"]
            return text
        return None

    @system.setter
    def system(self, text: str | None) -> None:
        if self.system is not None:
            self.messages = self.messages[1:]
        if text:
            self.messages = [{"role": "system", "content": text}, *self.messages]

    def reset(self) -> None:
        """Forget everything but the system message."""
        self.messages = self.messages[:1] if self.system else []
        self._wanted_output = None
