"""Lesson 16's files with no browser: what is saved, a crash, a port, and old copies."""

import re
import socket
import sqlite3
import sys
import zipfile
from importlib import import_module
from pathlib import Path

import pytest
from click.testing import CliRunner
from openai import RateLimitError
from werkzeug.serving import BaseWSGIServer

from coursekit import connect
from coursekit.calling import acts
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call
from coursekit.folder.lessons import hand_out
from coursekit.tools import OUTBOX

OWN_PAGE = {"Origin": "http://localhost"}


def forget_modules():
    for name in ("conversations", "web_app"):
        sys.modules.pop(name, None)


@pytest.fixture(autouse=True)
def folder(in_a_folder_of_its_own, monkeypatch):
    hand_out(Path.cwd())
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Tests swap the files.
    forget_modules()
    yield
    forget_modules()


def chats_with(*replies):
    client, requests = scripted_client(*replies)
    return import_module("conversations").Conversations(client, "m", "db"), requests


def test_a_new_question_takes_the_place_of_one_that_got_no_reply():
    chats, requests = chats_with(says("One."), 429, says("Three."))
    chats.ask("Noah", "First?")
    with pytest.raises(RateLimitError):
        chats.ask("Noah", "Second?")
    chats.ask("Noah", "Third?")

    sent = [message["content"] for message in requests[-1]["messages"][1:]]
    assert sent == ["First?", "One.", "Third?"]


def test_a_ticket_works_once_on_an_sqlite_with_no_returning(monkeypatch):
    statements = []
    real_connect = sqlite3.connect

    def traced(*args, **kwargs):
        database = real_connect(*args, **kwargs)
        database.set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    chats, _ = chats_with()
    _, ticket = chats.load("Noah")
    chats.load("Maya")

    claims = [chats.claim(user, ticket) for user in ("Maya", "Noah", "Noah")]
    assert claims == [False, True, False]
    assert statements and "RETURNING" not in str(statements).upper()  # new in 3.35


def test_only_the_call_that_has_started_is_saved_as_perhaps_done(monkeypatch):
    after_a_crash = {}

    def look(seat: str):
        """Note what a restart would find, if the power failed now."""
        agent, _ = chats.load("Noah")
        unsure = [m["tool_call_id"] for m in agent.messages if "may have" in str(m)]
        after_a_crash[seat] = (unsure, [call.id for call in agent.pending])

    @acts
    def book(seat: str):
        """Book a seat."""
        look(seat)

    calls = [
        tool_call("a", "book", seat="a"),
        tool_call("b", "look", seat="b"),
        tool_call("c", "book", seat="c"),
    ]
    chats, _ = chats_with(asks_for(*calls), says("Done."))
    monkeypatch.setattr("conversations.tools_for", lambda user: [book, look])
    chats.ask("Noah", "Book two seats.")
    chats.resume("Noah", allowed=True)

    assert after_a_crash == {"a": (["a"], ["c"]), "b": (["b"], ["c"]), "c": (["c"], [])}
    assert "may have" not in str(chats.load("Noah")[0].messages)


def test_a_port_that_is_in_use_is_never_shared(monkeypatch):
    # Elsewhere, SO_REUSEPORT lets two servers share a port, as Windows does unasked.
    can_imitate = hasattr(socket, "SO_REUSEPORT")
    monkeypatch.setattr(BaseWSGIServer, "allow_reuse_port", can_imitate)
    monkeypatch.setattr(BaseWSGIServer, "serve_forever", BaseWSGIServer.server_close)

    with socket.create_server(("127.0.0.1", 0), reuse_port=can_imitate) as first:
        _, port = first.getsockname()
        second = CliRunner().invoke(import_module("web_app").main, f"--port {port}")
    assert second.exit_code == 1 and f"Port {port} is in use" in second.output


def start_app():
    forget_modules()
    client, model = connect("recorded")
    return import_module("web_app").create_app(client, model, Path(".web_app"))


def send(browser, **fields):
    ticket = re.search(r'name="ticket" value="(\w+)"', browser.get("/").text)[1]
    fields["ticket"] = ticket
    return browser.post("/", data=fields, headers=OWN_PAGE, follow_redirects=True).text


def sign_in(app):
    browser = app.test_client()
    browser.post(app.config["SIGN_IN"], data={"user": "Noah"}, headers=OWN_PAGE)
    return browser


@pytest.mark.parametrize("kept", [None, "conversations.py", "web_app.py"])
def test_an_approval_that_the_old_app_saved_goes_on_after_an_update(kept):
    names = ["conversations.py", "web_app.py"]
    with zipfile.ZipFile(Path(__file__).with_name("scripts-of-18cd743.zip")) as old:
        old.extractall(members=names)
    noah = sign_in(start_app())
    for question in import_module("web_app").RECORDED:
        send(noah, question=question)

    for name in names:
        if name != kept:
            Path(name).unlink()
    hand_out(Path.cwd())

    page = send(sign_in(start_app()), action="allow")
    assert "My number is 42" in page and "saved in the outbox" in page
    assert len(list(OUTBOX.glob("*.eml"))) == 1
