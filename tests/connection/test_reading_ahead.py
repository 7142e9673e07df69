"""A widget has the local model read its tools early, and asks nobody else."""

import threading

import pytest

from coursekit import Agent, connect
from coursekit.connection import reading_ahead
from coursekit.course.widgets import Finder
from coursekit.tools import search_courses


@pytest.fixture(autouse=True)
def at_once(local, monkeypatch):
    class Inline(threading.Thread):
        start = threading.Thread.run

    monkeypatch.setattr(reading_ahead, "Thread", Inline)


def open_finder(provider=None):
    Finder(Agent(*connect(provider), [search_courses], system="Advise."))


@pytest.mark.parametrize("provider", [None, "local"])
def test_the_local_model_reads_the_system_message_and_the_tools(server, provider):
    open_finder(provider)
    assert [seen.body["messages"][-1]["role"] for seen in server.seen] == [
        "user",
        "tool",
    ]
    for body in (seen.body for seen in server.seen):
        assert body["messages"][0]["content"] == "Advise." and body["max_tokens"] == 1
        assert body["tools"][0]["function"]["name"] == "search_courses"


def test_recordings_and_a_hosted_model_are_left_alone(server, monkeypatch):
    open_finder("recorded")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "costly")
    open_finder()
    assert server.seen == []
