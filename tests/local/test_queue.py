"""One server for a whole class."""

import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from types import SimpleNamespace

import openai

from coursekit import connect
from coursekit.local.models import BUILT_IN_FILE, Model
from coursekit.local.warming import read_until_wanted


def echoing_engine(go):
    def events(path, body):
        go.wait(30)
        counts = {"tokens_evaluated": 1, "tokens_predicted": 1}
        yield {"content": body["prompt"], "stop": True, "stop_type": "eos", **counts}

    model = Model(Path(BUILT_IN_FILE))
    vars(model)["tool_prompt"] = ""
    return SimpleNamespace(model=model, events=events)


def ask(client, text):
    messages = [{"role": "user", "content": text}]
    return client.chat.completions.create(model="any", messages=messages).choices[0].message.content


def test_a_full_queue_answers_429_and_everyone_else_gets_their_own_reply(serving):
    go = threading.Event()
    with serving(echoing_engine(go)) as client, ThreadPoolExecutor(13) as pool:
        asked = {pool.submit(ask, client, f"<{n}>"): f"<{n}>" for n in range(13)}
        refused = next(as_completed(asked))
        go.set()
        assert isinstance(refused.exception(), openai.RateLimitError)
        assert refused.exception().response.headers["Retry-After"] == "30"
        assert all(text in reply.result() for reply, text in asked.items() if reply is not refused)
        assert "again" in ask(client, "again")


def test_a_shared_server_answers_what_has_no_recording(serving, monkeypatch):
    go = threading.Event()
    go.set()
    with serving(echoing_engine(go)) as server:
        monkeypatch.delenv("COURSEKIT_PROVIDER")
        monkeypatch.setattr("coursekit.connection.connecting._latest", None)
        monkeypatch.setenv("COURSEKIT_SERVER_URL", str(server.base_url))
        monkeypatch.setenv("COURSEKIT_SERVER_KEY", server.api_key)
        assert "Nobody recorded this" in ask(connect()[0], "Nobody recorded this")


def test_warming_gives_way_to_a_request_and_finishes_when_there_is_none():
    def events(path, body):
        for step in range(3):
            read.append(step)
            if body["interrupt"]:
                server.wanted.set()
            yield {}

    read, engine = [], SimpleNamespace(events=events)
    server = SimpleNamespace(engine=engine, working=threading.Lock(), wanted=threading.Event())
    finished = [read_until_wanted(server, {"interrupt": stop}) for stop in (True, False, False)]
    assert (finished, read) == ([False, False, True], [0, 0, 1, 2])
