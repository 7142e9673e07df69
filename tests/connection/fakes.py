"""A loopback model server, a stand-in for `coursekit.local`, and clean settings."""

import json
import threading
from types import SimpleNamespace

import openai
import pytest

from coursekit.connection import replay
from coursekit.local import launch, models
from tests.loopback import serving

KEY = "secret-0123456789abcdef"
BUILT_IN = "SmolLM3-3B"
HELLO = [{"role": "user", "content": "Hello"}]
TOOLS = [
    {"type": "function", "function": {"name": "ping", "parameters": {"type": "object"}}}
]


def ask(client, model, **options):
    return client.chat.completions.create(model=model, **{"messages": HELLO, **options})


def send(status, body, content_type="application/json", **headers):
    """A scripted reply: a function that answers one request."""
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    named = {"retry-after-ms": 1, **named}
    return lambda handler: handler.reply(status, body, content_type, named)


def completion(text="Hi", finish="stop", calls=None, **extra):
    message = {"role": "assistant", "content": text, "tool_calls": calls}
    choice = {"index": 0, "message": message, "finish_reason": finish}
    return send(
        200, {"id": "c1", "object": "chat.completion", "choices": [choice], **extra}
    )


def chunk(text, **extra):
    return {"id": "c1", "choices": [{"index": 0, "delta": {"content": text}}], **extra}


def events(*items, **headers):
    data = [
        item if item == "[DONE]" else json.dumps(item, ensure_ascii=False)
        for item in items
    ]
    return send(
        200,
        "".join(f"data: {text}\n\n" for text in data),
        "text/event-stream",
        **headers,
    )


def failure(status, message, code=None, param=None):
    return send(status, {"error": {"message": message, "code": code, "param": param}})


def hang_up(handler):
    """Close the connection with no reply."""


def wait_for_hang_up(handler):
    handler.connection.settimeout(20)
    if handler.connection.recv(1) == b"":
        handler.server.client_left.set()


def answer(handler):
    seen = SimpleNamespace(
        path=handler.path, headers=handler.headers, body=handler.body
    )
    handler.server.seen.append(seen)

    replies = handler.server.replies  # The last one repeats.
    reply = replies.pop(0) if len(replies) > 1 else replies[0]
    reply(handler)


def serve():
    with serving(answer) as server:
        server.seen = []
        server.replies = [completion()]
        server.client_left = threading.Event()
        yield server


server = pytest.fixture(serve, name="server")
other_server = pytest.fixture(serve, name="other_server")


@pytest.fixture(autouse=True)
def dotenv(tmp_path, monkeypatch):
    """No provider and no recordings. Call it with settings to write the `.env`."""
    path = tmp_path / ".env"
    monkeypatch.setenv("COURSEKIT_ENV_FILE", str(path))
    monkeypatch.delenv("COURSEKIT_PROVIDER")
    monkeypatch.setattr(replay, "PACKAGED", tmp_path / "recordings")
    replay.PACKAGED.mkdir()

    def write(**values):
        path.write_text(
            "".join(f"{k}={v}\n" for k, v in values.items()), encoding="utf-8"
        )

    write.path = path
    return write


@pytest.fixture(autouse=True)
def local(server, tmp_path, monkeypatch):
    """An installed built-in model whose server is the loopback one."""
    state = SimpleNamespace(path=tmp_path / models.BUILT_IN_FILE, obstacle=None)
    state.ensure_server = lambda: [f"{server.url}/v1", "local-server-key"]
    monkeypatch.setattr(models, "current", lambda: state.path)
    monkeypatch.setattr(models, "obstacle", lambda: state.obstacle)
    monkeypatch.setattr(launch, "ensure_server", lambda: state.ensure_server())
    return state


def azure(server, **changes):
    return {
        "AZURE_OPENAI_ENDPOINT": server.url,
        "AZURE_OPENAI_DEPLOYMENT": "my-deployment",
        "AZURE_OPENAI_API_KEY": KEY,
        **changes,
    }


def compatible(server, **changes):
    values = {
        "OPENAI_BASE_URL": f"{server.url}/v1",
        "OPENAI_MODEL": "qwen",
        "OPENAI_API_KEY": KEY,
    }
    return {**values, **changes}


LOGIN_PAGE = "<!DOCTYPE html><title>Sign in</title>"
VERDICTS = {
    "innererror": {
        "content_filter_result": {
            "violence": {"filtered": False},
            "jailbreak": {"filtered": True},
        }
    }
}
# What a provider might send, the SDK's class for it, and words of the remedy.
FAULTS = {
    "wrong key": (
        failure(401, f"Incorrect API key provided: {KEY}", "invalid_api_key"),
        openai.AuthenticationError,
        r"Check AZURE_OPENAI_API_KEY.*provided: \*\*\*$",
    ),
    "Gemini's list": (
        send(400, [{"error": {"code": 400, "message": "No thought_signature."}}]),
        openai.BadRequestError,
        "400: No thought_signature.$",
    ),
    "DashScope's tag": (
        failure(400, "<400> InvalidParameter: too long"),
        openai.BadRequestError,
        "400: <400> InvalidParameter: too long$",
    ),
    "OpenRouter's cause": (
        send(
            400,
            {
                "error": {
                    "message": "Provider returned error",
                    "metadata": {"raw": "No!"},
                }
            },
        ),
        openai.BadRequestError,
        "Provider returned error No!$",
    ),
    "filter's category": (
        send(
            400,
            {"error": {"code": "content_filter", "message": "Blocked.", **VERDICTS}},
        ),
        openai.BadRequestError,
        r"Blocked. \(jailbreak\)$",
    ),
    "credit in the type": (
        send(
            429,
            {
                "error": {
                    "message": "Empty.",
                    "type": "insufficient_quota",
                    "code": "other",
                }
            },
        ),
        openai.RateLimitError,
        "no credit.*Empty.$",
    ),
    "wrong deployment": (
        failure(404, "The API deployment does not exist.", "DeploymentNotFound"),
        openai.NotFoundError,
        "AZURE_OPENAI_DEPLOYMENT.*does not exist",
    ),
    "wrong model": (
        failure(404, "The model `x` does not exist.", "model_not_found"),
        openai.NotFoundError,
        "lacks this model",
    ),
    "wrong path": (
        send(404, LOGIN_PAGE, "text/html"),
        openai.NotFoundError,
        "_ENDPOINT in",
    ),
    "retired": (
        failure(404, "The model `x` has been deprecated.", "model_not_found"),
        openai.NotFoundError,
        "lacks this model.*deprecated",
    ),
    "gone": (failure(410, "Gone"), openai.APIStatusError, "lacks this model"),
    "responses only": (
        failure(404, "This model is only supported in v1/responses.", param="model"),
        openai.NotFoundError,
        'api="responses"',
    ),
    "rate limit": (
        failure(429, "Slow down", "429"),
        openai.RateLimitError,
        "Wait 60 seconds",
    ),
    "no credit": (
        failure(429, "Quota", "insufficient_quota"),
        openai.RateLimitError,
        "no credit",
    ),
    "filter": (
        failure(400, "Filtered", "content_filter"),
        openai.BadRequestError,
        "Filtered",
    ),
    "overloaded": (
        send(502, LOGIN_PAGE, "text/html"),
        openai.InternalServerError,
        "Try again",
    ),
    "guest network": (
        send(511, LOGIN_PAGE, "text/html"),
        openai.InternalServerError,
        "login",
    ),
    "down": (
        hang_up,
        openai.APIConnectionError,
        "cannot be reached.*AZURE_OPENAI_ENDPOINT",
    ),
    "login page": (
        send(200, LOGIN_PAGE, "text/html"),
        openai.APIResponseValidationError,
        "login",
    ),
    "mislabelled page": (
        send(200, LOGIN_PAGE),
        openai.APIResponseValidationError,
        "login",
    ),
    "proxy's page": (
        send(403, LOGIN_PAGE, "text/html"),
        openai.PermissionDeniedError,
        "login.*Sign in$",
    ),
    "error in a 200": (
        send(200, {"error": {"message": "Upstream failed"}}),
        openai.APIResponseValidationError,
        "^Error code 200: .*Upstream failed",
    ),
    "too long, from OpenAI": (
        failure(400, "Reduce the messages.", "context_length_exceeded"),
        openai.BadRequestError,
        "Send fewer or shorter.*Reduce the messages.$",
    ),
    "too long, from llama.cpp": (
        failure(500, "The request exceeds the available context size."),
        openai.InternalServerError,
        "Send fewer or shorter",
    ),
    "half a reply": (
        send(200, '{"choices": [{"mess'),
        openai.APIResponseValidationError,
        "no usable reply",
    ),
    "a key where the quote is cut": (
        failure(400, "." * 580 + KEY),
        openai.BadRequestError,
        r"\.\*\*\*$",
    ),
    "another 400": (
        failure(400, f"No such field\x1b for {KEY}"),
        openai.BadRequestError,
        r"400: No such field\\x1b for \*\*\*",
    ),
    "error as a string": (
        send(400, {"error": "Bad tool"}),
        openai.BadRequestError,
        "400: Bad tool",
    ),
}
