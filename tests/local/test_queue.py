"""One server for a whole class."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed

import openai
import pytest

from coursekit import connect


def ask(client, text, **options):
    messages = [{"role": "user", "content": text}]
    return client.chat.completions.create(
        model="any", messages=messages, max_tokens=1, **options
    )


def test_a_full_queue_answers_429_and_everyone_else_gets_their_own_reply(
    serving, engine, monkeypatch
):
    go, send = threading.Event(), engine.send
    monkeypatch.setattr(engine, "send", lambda *how: go.wait(30) and send(*how))
    with serving(engine) as client, ThreadPoolExecutor(13) as pool:
        asked = {pool.submit(ask, client, "x" * n): n for n in range(13)}
        refused = next(as_completed(asked))
        go.set()
        assert isinstance(refused.exception(), openai.RateLimitError)
        assert refused.exception().response.headers["Retry-After"] == "30"
        del asked[refused]
        counts = {reply.result().usage.prompt_tokens - n for reply, n in asked.items()}
        assert counts == {ask(client, "").usage.prompt_tokens}


@pytest.mark.parametrize("stream", [False, True])
def test_the_model_stops_when_the_client_leaves(serving, engine, stream):
    endless = {
        "model": "any",
        "messages": [{"role": "user", "content": "Hi"}],
        "max_tokens": 8000,
    }
    with serving(engine) as client:
        if stream:
            client.chat.completions.create(**endless, stream=True).close()
        else:
            with pytest.raises(openai.APITimeoutError):
                client.chat.completions.create(**endless, timeout=0.05)
        before = len(engine.asked)
        ask(client, "Hi")  # it gets its turn once the other has been given up
        assert len(engine.asked) > before and engine.abandoned[-1]["max_tokens"] == 8000


def test_a_shared_server_answers_what_has_no_recording(serving, engine, monkeypatch):
    with serving(engine) as server:
        monkeypatch.delenv("COURSEKIT_PROVIDER")
        monkeypatch.setenv("COURSEKIT_SERVER_URL", str(server.base_url))
        monkeypatch.setenv("COURSEKIT_SERVER_KEY", server.api_key)
        ask(connect()[0], "Nobody recorded this")
    assert engine.asked[-1]["messages"][0]["content"] == "Nobody recorded this"
