"""Lesson 16's files with no browser: saving, troubles, old copies, the capstone."""

import re
import runpy
import socket
import sqlite3
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from click.testing import CliRunner
from openai import RateLimitError
from werkzeug.serving import BaseWSGIServer

from coursekit import connect
from coursekit.calling import acts
from coursekit.course.exercises.lesson13 import SOLUTIONS
from coursekit.course.learners_file import FILE, load, starter_with
from coursekit.course.scripted import (
    asks_for,
    client_for,
    says,
    scripted_client,
    tool_call,
)
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import NOTEBOOKS, files_of, lesson_named
from coursekit.notices import notify
from coursekit.tools import OUTBOX
from tests.course.running import code_cells, run
from tests.course.web_lesson import LESSON, make_the_lessons_edit
from tests.loopback import as_events

OWN_PAGE = {"Origin": "http://localhost"}


def forget_modules():
    for file in NOTEBOOKS.glob("*.py"):
        sys.modules.pop(file.stem, None)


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


OLD_FILES = [
    "conversations.py",
    "web_app.py",
    "templates/base.html",
    "templates/chat.html",
]


def put_in_old_copies(names):
    with zipfile.ZipFile(Path(__file__).with_name("scripts-of-18cd743.zip")) as old:
        old.extractall(members=names)


@pytest.mark.parametrize(
    "kept",
    [names for size in range(4) for names in combinations(OLD_FILES, size)],
    ids=" and ".join,
)
def test_an_approval_that_the_old_app_saved_goes_on_after_an_update(kept):
    put_in_old_copies(OLD_FILES)
    noah = sign_in(start_app())
    for question in import_module("web_app").RECORDED:
        send(noah, question=question)

    for name in set(OLD_FILES) - set(kept):
        Path(name).unlink()
    hand_out(Path.cwd())

    noah = sign_in(start_app())
    assert noah.get("/").text.count("Noah has finished Introduction to Git.") == 2
    page = send(noah, action="allow")
    assert "My number is 42" in page and "Replayed" in page
    assert "Done: Send email" in page or "saved in the outbox" in page
    assert len(list(OUTBOX.glob("*.eml"))) == 1
    assert "My number is 42" in send(noah, action="forget")  # suggested again


def app_with(*replies):
    client, _ = scripted_client(*replies)
    return import_module("web_app").create_app(client, "m", Path(".web_app"))


def app_answered_by(script):
    client = client_for(script)
    return import_module("web_app").create_app(client, "m", Path(".web_app"))


def test_a_call_that_the_old_app_saved_as_unsure_is_shown_so():
    app = app_with()
    put_in_old_copies(["conversations.py"])
    old = runpy.run_path("conversations.py")
    messages = [
        {"role": "user", "content": "Email me."},
        asks_for(tool_call("a", "send_email", body="Hello")).to_dict(),
        {"role": "tool", "tool_call_id": "a", "content": old["UNSURE"]},
    ]
    old["Conversations"](None, "m", ".web_app/chats.db").save("Noah", messages)
    assert "may have taken effect: Send email" in sign_in(app).get("/").text


def test_a_question_is_saved_before_it_is_asked():
    saved = []

    def look(request):
        saved.append(chats.load("Noah")[0].messages[-1]["content"])
        return says("Hi")

    chats = import_module("conversations").Conversations(client_for(look), "m", "db")
    chats.ask("Noah", "Hello?")
    assert saved == ["Hello?"]


def test_a_question_in_place_of_an_approval_sends_no_email():
    call = tool_call("a", "send_email", body="Hello")
    noah = sign_in(app_with(asks_for(call), says("Fine.")))
    send(noah, question="Email me.")
    page = send(noah, question="Never mind.")
    assert "Not done, because you asked something else" in page and "Fine." in page
    assert not OUTBOX.exists()


def test_after_the_limit_a_hung_tool_starts_no_call_and_saves_nothing(monkeypatch):
    go_on = threading.Event()
    workers = []
    calls = []

    def hang():
        calls.append("hang")
        workers.append(threading.current_thread())
        go_on.wait(90)

    def wait_until_it_hangs(futures, seconds):
        while not workers:
            go_on.wait(0.01)

    twice = asks_for(tool_call("a", "hang"), tool_call("b", "hang"))
    noah = sign_in(app_with(twice, says("Late.")))
    monkeypatch.setattr("conversations.tools_for", lambda user: [hang])
    monkeypatch.setattr("turns.wait", wait_until_it_hangs)
    page = send(noah, question="Hello?")
    assert "took too long" in page and "may have taken effect: Hang" in page

    send(noah, action="forget")
    go_on.set()
    workers[0].join(90)
    assert calls == ["hang"] and "Hello?" not in noah.get("/").text


def test_with_no_threads_the_app_still_answers(monkeypatch):
    noah = sign_in(app_with(says("Hi there")))
    monkeypatch.setattr("turns.sys", SimpleNamespace(platform="emscripten"))
    monkeypatch.delattr("turns.start_thread")
    assert "Hi there" in send(noah, question="Hello?")


def refusal(status, code=None):
    error = {"message": "Account 123", "code": code}
    return httpx2.Response(status, json={"error": error})


def ending_in(finish_reason):
    choice = {"delta": {"content": "Half"}, "finish_reason": finish_reason}
    return httpx2.Response(200, text=as_events([{"choices": [choice]}]))


@pytest.mark.parametrize(
    ("reply", "words", "may_try_again"),
    [
        (refusal(401, "invalid_api_key"), "did not accept this app", False),
        (refusal(429, "insufficient_quota"), "no credit left", False),
        (refusal(402), "no credit left", False),
        (refusal(400, "context_length_exceeded"), "too long for the model", False),
        (refusal(400, "content_filter"), "Ask in other words", False),
        (refusal(404, "model_not_found"), "a wrong setting", False),
        (refusal(429), "too many questions", True),
        (refusal(503), "a fault of its own", True),
        (httpx2.ConnectError("Account 123"), "cannot be reached", True),
        (httpx2.ReadTimeout("Account 123"), "took too long", True),
        (ending_in(None), "broke off", True),
        (ending_in("length"), "grew too long", False),
        (says(""), "was empty", True),
        (asks_for(tool_call("a", "get_completed", x=1)), "took many steps", True),
    ],
)
def test_each_trouble_has_plain_words_of_its_own(reply, words, may_try_again):
    def script(request):
        if isinstance(reply, Exception):
            raise reply
        return reply

    noah = sign_in(app_answered_by(script))
    send(noah, question="Hello?")
    page = noah.get("/").text  # A reload does not lose them.

    assert words in page and "Hello?" in page
    assert ('value="retry"' in page) == may_try_again
    assert not re.search("Account 123|max_steps|call again", page)


def test_an_approval_hides_nothing_and_no_value_can_pass_for_an_argument():
    arguments = {"body": "Hi\nTo: maya\u202e", "copies": [0, False], "note": None}
    call = SimpleNamespace(name="send_email", arguments=arguments)
    assert import_module("web_words").proposal(call).splitlines() == [
        "Needs your approval: Send email",
        "Body: Hi",
        "    To: maya\\u202e",
        "Copies: 0",
        "    no",
        "Note: none",
    ]


def test_an_answer_that_is_not_all_markdown_keeps_its_signs_and_its_bold():
    html = import_module("web_words").as_html("# <i>Sum</i>\n+ 30\nThat is **42**.")
    assert "# &lt;i&gt;Sum" in html and "+ 30" in html and "<strong>42" in html


@pytest.mark.parametrize(
    ("result", "state"),
    [
        ({"error": None, "seat": 1}, "Done"),
        ("It may have taken effect.", "Done"),
        (object(), "Done"),
        ({"seat": 1, "error": "Full."}, "Failed"),
    ],
)
def test_a_call_is_shown_as_failed_only_if_it_failed(result, state, monkeypatch):
    def book():
        return result

    noah = sign_in(app_with(asks_for(tool_call("a", "book")), says("Hi")))
    monkeypatch.setattr("conversations.tools_for", lambda user: [book])
    assert f"{state}: Book" in send(noah, question="Book.")


def test_the_page_says_what_is_not_live_but_not_what_it_waited_for():
    def script(request):
        notify("Loading a model on this computer")
        notify("Not live: the weather")
        return says("Hi")

    page = send(sign_in(app_answered_by(script)), question="Hello?")
    assert "Not live: the weather" in page and "Loading" not in page


def edit(name, old, new):
    source = Path(name).read_text("utf-8")
    assert old in source
    Path(name).write_text(source.replace(old, new), "utf-8")


def last_words_of(name):
    """Run an app that must not start, and give what it says."""
    result = CliRunner().invoke(import_module(name).main, "--port 0")
    assert result.exit_code == 1 and "Ctrl+C" not in result.output
    return result.output


@pytest.fixture
def never_serves(monkeypatch):
    monkeypatch.setattr(BaseWSGIServer, "serve_forever", BaseWSGIServer.server_close)


@pytest.fixture
def capstone():
    Path(FILE).write_text(starter_with(SOLUTIONS), "utf-8")


def test_a_faulty_tool_stops_the_app_at_its_start(never_serves):
    edit("conversations.py", "    return [\n", "    return [lambda code: 0,\n")
    assert "Add one, such as `code: str`" in last_words_of("web_app")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"Book a seat in a class."', "...", "Do exercise 1 of lesson 13"),
        ("def book_seat(code)", "def book_seat(name)", "the same parameters"),
        (', "book_seat": book_seat', "", "add it to FUNCTIONS"),
        ("FUNCTIONS = {", 'FUNCTIONS = {"f": lambda x: 0, ', "no type hint"),
        ("NEEDS_APPROVAL = ", "OTHER = ", "NEEDS_APPROVAL"),
        ("def ask(", "def ask((", "and start the app again"),
    ],
)
def test_a_faulty_capstone_stops_its_app_at_the_start(
    old, new, words, capstone, never_serves
):
    edit(FILE, old, new)
    assert words in last_words_of("capstone_app")


def test_an_untouched_capstone_stops_its_app_at_the_start(never_serves):
    assert "Do exercise 1 of lesson 13" in last_words_of("capstone_app")


@pytest.mark.parametrize(
    ("name", "lesson"), [("web_app.py", "16"), ("scripted_model.py", "13")]
)
def test_the_capstone_says_how_to_update_an_old_file(
    name, lesson, capstone, never_serves
):
    put_in_old_copies([name])
    said = last_words_of("capstone_app")
    assert f"Your {name} is from an older course" in said and f"update {lesson}" in said
    assert name in files_of(lesson_named(lesson))


def capstone_chats():
    module = import_module("capstone_app")
    client = client_for(module.scripted_reply)
    return module.CapstoneChats(client, "m", Path(), load(FILE))


@pytest.mark.parametrize("old", [[], ["conversations.py"]], ids=["new", "old"])
def test_a_tool_with_every_mark_forgotten_still_needs_approval(old, capstone):
    put_in_old_copies(old)
    make_the_lessons_edit()
    edit("seats.py", "    @acts\n", "")
    edit(FILE, 'NEEDS_APPROVAL = ["book_seat"]', "NEEDS_APPROVAL = []")
    chats = capstone_chats()

    assert chats.ask("Noah", "Book a seat in PY101.").pending
    assert chats.ask("Noah", "Cancel my seat in PY101.").pending
    assert "Bookings: none" in chats.ask("Noah", "Show my bookings.").text


def test_only_reads_cannot_drop_an_approval_that_the_capstone_asks_for(capstone):
    edit("capstone_app.py", "ONLY_READS = [", 'ONLY_READS = ["book_seat", ')
    assert capstone_chats().ask("Noah", "Book a seat in PY101.").pending


def test_no_seat_is_given_twice_or_cancelled_by_another_student():
    timetable = [{"code": "A", "subject": "Git", "day": "Monday", "seats": 3}]
    seats = import_module("seats").Seats("seats.db", timetable)
    with ThreadPoolExecutor(10) as pool:
        tries = [pool.submit(seats.book_seat, number, "A") for number in range(10)]
    lucky = [number for number, one in enumerate(tries) if not one.exception()]
    assert len(lucky) == 3

    with pytest.raises(ValueError, match="is full"):
        seats.book_seat(99, "A")
    with pytest.raises(ValueError, match="no seat"):
        seats.cancel_seat(99, "A")
    seats.cancel_seat(lucky[0], "A")
    with pytest.raises(ValueError, match="already"):
        seats.book_seat(lucky[1], "A")
    assert seats.find_classes("git")[0]["seats"] == 1


def test_the_lessons_cells_and_suggestions_work_after_its_edit(capsys):
    def run_cells():
        for cell in code_cells(LESSON):
            run(cell.source, namespace)
        return capsys.readouterr().out.partition("After a restart")[2]

    namespace = {"__name__": "__main__", "display": repr}
    assert "Monday, Seats: 3" in run_cells()
    make_the_lessons_edit()
    assert "Monday, Seats: 2" in run_cells()

    noah = sign_in(start_app())
    for question in import_module("web_app").RECORDED:
        page = send(noah, question=question)
    assert "Needs your approval: Send email" in page
