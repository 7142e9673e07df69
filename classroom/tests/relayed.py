"""A relay under waitress, with a mock provider behind it, for the relay's tests."""

import threading
import time
from contextlib import contextmanager

import httpx2
import openai
import waitress
from flask import Flask, abort, request
from waitress import wasyncore

from classroom.room.relay import Budget, Relay
from tests.loopback import as_events, serving

KEY = "made-up-Zq8Lm3Xv7Tb2Nc5Rw9Yd4Hk6"
MODEL = "teachers-model"
HELLO = [{"role": "user", "content": "Hello"}]
USAGE = {"prompt_tokens": 30, "completion_tokens": 12, "total_tokens": 42}
RESPONSES_USAGE = {"input_tokens": 30, "output_tokens": 12, "total_tokens": 42}
PLENTY = 10**7


def chat_reply(usage=USAGE, **message):
    message = {"role": "assistant", **(message or {"content": "Hi there"})}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {"object": "chat.completion", "choices": [choice], "usage": usage}


def chunk(text=None, finish_reason=None, **fields):
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "choices": [choice], **fields}


def response_with(*items):
    text = {"type": "output_text", "text": "Hi there", "annotations": []}
    message = {"type": "message", "id": "m", "role": "assistant", "content": [text]}
    return {
        "object": "response",
        "status": "completed",
        "output": list(items or [message]),
        "usage": RESPONSES_USAGE,
    }


def stream(handler, events):
    handler.reply(200, as_events(events), "text/event-stream")


def begin_stream(handler, events, length=None):
    """Send the start of a stream. It is cut short if it ends before `length`."""
    handler.send_response(200)
    handler.send_header("content-type", "text/event-stream")
    if length:
        handler.send_header("content-length", str(length))
    handler.end_headers()
    handler.wfile.write(as_events(events).encode())


def like_openai(handler):
    """Say "Hi there" on either API, whole or streamed, for 42 tokens."""
    is_chat = "/chat/" in handler.path
    if not handler.body.get("stream"):
        handler.reply(200, chat_reply() if is_chat else response_with())
    elif not is_chat:
        delta = {"type": "response.output_text.delta", "delta": "Hi there"}
        closing = {"type": "response.completed", "response": response_with()}
        stream(handler, [delta, closing])
    elif handler.body.get("stream_options", {}).get("include_usage"):
        words = [chunk("Hi there", usage=None), chunk(None, "stop", usage=None)]
        stream(handler, [*words, {"choices": [], "usage": USAGE}, "[DONE]"])
    else:
        stream(handler, [chunk("Hi there"), chunk(None, "stop"), "[DONE]"])


def learner_id():
    """Give the number in a token such as "learner-7"."""
    token = request.headers.get("Authorization", "")
    if not token.startswith("Bearer learner-"):
        abort(401)
    return int(token.removeprefix("Bearer learner-"))


@contextmanager
def serving_relay(relay, threads=8):
    """Give the address of a server that holds only this relay."""
    app = Flask(__name__)
    app.register_blueprint(relay.blueprint, url_prefix="/v1")
    sockets = {}
    server = waitress.create_server(
        app, sockets, host="127.0.0.1", port=0, threads=threads
    )
    left_open = {}

    def end_loop():
        # It closes nothing: it may run before `pull_trigger` has written to its pipe.
        left_open.update(sockets)
        sockets.clear()

    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}/v1"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(end_loop)
        thread.join()
        wasyncore.close_all(left_open)


class Room:
    """Set `answer` to change the provider. `seen` holds the requests that it got."""

    def __init__(self):
        self.answer = like_openai
        self.seen = []

    def provide(self, handler):
        self.seen.append(handler)
        self.answer(handler)

    def client(self, learner=1, **options):
        token = f"learner-{learner}"
        return openai.OpenAI(
            base_url=self.url, api_key=token, http_client=self.http, **options
        )

    def post(self, path="/chat/completions", learner=1, content=None, **body):
        """Send a request as it is. On Chat Completions it says hello by default."""
        if path == "/chat/completions":
            body = {"messages": HELLO, **body}
        headers = {"Authorization": f"Bearer learner-{learner}"}
        sent = {"json": body} if content is None else {"content": content}
        return self.http.post(self.url + path, headers=headers, **sent)

    def used(self):
        """Give the class's tokens, once no request is under way."""
        wait_until(lambda: not self.relay.traffic.under_way.total())
        return sum(self.budget.used().values())


def wait_until(is_so):
    deadline = time.monotonic() + 30
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.002)


ANOTHER_SERVER = f"OPENAI_BASE_URL=URL/v1\nOPENAI_MODEL={MODEL}\nOPENAI_API_KEY={KEY}\n"
AZURE = (
    f"AZURE_OPENAI_ENDPOINT=URL\nAZURE_OPENAI_DEPLOYMENT={MODEL}\n"
    f"AZURE_OPENAI_API_KEY={KEY}\n"
)


@contextmanager
def open_room(folder, monkeypatch, settings=ANOTHER_SERVER, threads=8):
    """Give a room with a large budget. In its `.env`, URL stands for the mock's.

    With no settings, the mock stands in for the built-in model's server.
    """
    room = Room()
    with serving(room.provide) as provider, httpx2.Client(timeout=30) as room.http:
        env_file = folder / ".env"
        env_file.write_text(settings.replace("=URL", f"={provider.url}"))
        monkeypatch.setenv("COURSEKIT_ENV_FILE", str(env_file))
        monkeypatch.delenv("COURSEKIT_PROVIDER", raising=False)
        if not settings:
            monkeypatch.setenv("COURSEKIT_SERVER_URL", f"{provider.url}/v1")

        room.provider = provider
        room.budget = Budget(folder / "budget.sqlite")
        room.budget.set_limits(for_class=PLENTY, for_each=PLENTY)
        room.relay = Relay(room.budget, learner_id=learner_id)
        with serving_relay(room.relay, threads) as room.url:
            yield room
        room.budget.close()
