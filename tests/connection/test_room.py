"""An installed course in a teacher's room. The room here is a mock."""

import json
import subprocess
import sys
import threading
from datetime import datetime

import ipywidgets
import nbformat
import openai
import pytest

from classroom import recorder
from coursekit import CoursekitError, connect, doctor, notices
from coursekit.connection import choosing, replay
from coursekit.connection.room import joining, on_disk
from coursekit.connection.room.links import read_link
from coursekit.course.exercises.lesson00 import exercise_1
from coursekit.course.forms import KeyForm
from coursekit.support.secrets import hide_secrets
from tests.connection import fakes
from tests.connection.fakes import BUILT_IN, KEY, ask, completion, failure
from tests.loopback import serving

RIGHT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi?"}]
WRONG = [{"role": "user", "content": "my private answer"}]
LINK = "http://192.168.1.10:8400/join/abc123"


def answer(handler):
    room = handler.server
    path = handler.path.removeprefix("/class")
    token = handler.headers.get("Authorization", "").removeprefix("Bearer ")
    room.heard.append(f"{handler.command} {path} {handler.headers} {handler.body}")

    if room.trouble:
        room.trouble(handler)
    elif path == "/join/abc123":
        token = f"token-{len(room.heard)}-of-{room.server_port}"
        room.names[token] = handler.body["name"]
        handler.reply(201, {"token": token, "name": "Ana", "model": room.model})
    elif path.startswith("/join/"):
        failure(404, "This link is not this room's.", "wrong_code")(handler)
    elif token not in room.names:
        failure(401, "You are not in this room.", "not_in_room")(handler)
    elif handler.command == "DELETE":
        del room.names[token]
        handler.reply(204)
    elif path == "/v1/chat/completions":
        completion("from the room")(handler)
    else:
        room.events += (handler.body or {}).get("events", [])
        handler.reply(200, {"name": "Ana", "model": room.model})


def serve_room(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(joining.SWITCH, raising=False)
    monkeypatch.setattr(on_disk, "RETRY_SECONDS", 0.02)
    with serving(answer) as room:
        room.link = f"{room.url}/class/join/abc123"
        room.heard, room.events, room.names = [], [], {}
        room.model = "school-model"
        room.trouble = None
        yield room

        room.trouble = None
        joining.leave()
        wait_until_sent()


room = pytest.fixture(serve_room, name="room")
other_room = pytest.fixture(serve_room, name="other_room")


def join(room):
    joining.join(read_link(room.link), "Ana")


def wait_until_sent():
    for thread in threading.enumerate():
        if thread.name == "room":
            thread.join(30)
            assert not thread.is_alive()


def outcomes(room):
    wait_until_sent()
    return [event["outcome"] for event in room.events]


def reply():
    return ask(*connect()).choices[0].message.content


@pytest.mark.parametrize(
    "pasted",
    [
        f" {LINK}/\n",
        f"<{LINK}>",
        f"“{LINK}”",
        f"Learners join at: {LINK}.",
        f"[Join]({LINK}?utm_source=chat#top)",
        f"\u200b{LINK[:-2]}\u200b{LINK[-2:]}\u00a0",
        LINK.upper(),
        LINK.removeprefix("http://"),
        "https://mail.example/?url=http%3A%2F%2F192.168.1.10%3A8400%2Fjoin%2Fabc123&x=1",
    ],
)
def test_a_link_is_read_however_it_was_pasted(pasted):
    assert str(read_link(pasted)) == LINK


@pytest.mark.parametrize(
    "link", ["https://example.org/a/Class/join/x1", "http://[::1]:8400/join/x1"]
)
def test_a_link_with_no_scheme_gets_the_likely_one(link):
    assert str(read_link(link.partition("://")[2])) == link


@pytest.mark.parametrize(
    "pasted",
    ["", "abc123", "http://a:8400/board/#secret", "http://a/join/", "a" * 9999],
)
def test_what_is_no_link_is_named_and_not_quoted(pasted):
    with pytest.raises(CoursekitError, match=r"^That is not a join link.*code\.$"):
        read_link(pasted)


def test_only_numbers_outcomes_and_times_are_sent_and_only_while_joined(room):
    exercise_1.check(RIGHT)
    assert not on_disk.own_folder().exists()

    join(room)
    exercise_1.check([...])  # not tried yet
    exercise_1.check(WRONG)
    exercise_1.hint()
    exercise_1.solution()
    exercise_1.check(RIGHT)
    assert outcomes(room) == ["failed", "hint", "solution", "passed"]
    for event in room.events:
        assert set(event) == {"exercise", "outcome", "at"}
        assert event["exercise"] == "00.1"
        assert datetime.fromisoformat(event["at"]).tzinfo

    joining.leave()
    exercise_1.check(RIGHT)
    assert len(outcomes(room)) == 4 and room.names == {}
    assert "private" not in str(room.heard)


def test_a_check_does_not_wait_for_a_room_that_never_answers(room):
    join(room)
    is_back = threading.Event()
    gave_up = []
    room.trouble = lambda handler: gave_up.append(not is_back.wait(5))
    exercise_1.check(WRONG)
    exercise_1.check(RIGHT)
    assert gave_up == [] and room.events == []

    room.trouble = None
    is_back.set()
    assert outcomes(room) == ["failed", "passed"]


@pytest.mark.parametrize(
    ("trouble", "arrives"),
    [
        (fakes.hang_up, True),
        (failure(429, "Too fast", "too_fast"), True),
        (fakes.send(200, fakes.LOGIN_PAGE, "text/html"), True),
        (fakes.send(200, {}), True),
        (fakes.send(400, fakes.LOGIN_PAGE, "text/html"), True),
        (fakes.send(401, fakes.LOGIN_PAGE, "text/html"), True),
        (failure(413, "Too many", "too_many_events"), False),
    ],
)
def test_an_event_is_sent_again_unless_the_room_itself_refuses(room, trouble, arrives):
    def once(handler):
        room.trouble = None
        trouble(handler)

    join(room)
    room.trouble = once
    exercise_1.hint()
    assert outcomes(room) == (["hint"] if arrives else [])


def test_what_an_earlier_kernel_could_not_send_goes_at_the_next_connect(room):
    join(room)
    room.trouble = fakes.hang_up
    code = (
        "from coursekit.connection.room import joining\n"
        "for place in range(250): joining.report(f'00.{place % 9}', 'failed')"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

    room.trouble = None
    connect()
    assert len(outcomes(room)) == 250
    assert room.events == sorted(room.events, key=lambda event: event["at"])


def test_another_room_gets_nothing_of_the_first(room, other_room):
    join(room)
    room.trouble = fakes.hang_up
    exercise_1.hint()
    join(other_room)
    exercise_1.solution()
    assert outcomes(other_room) == ["solution"]
    assert next(iter(room.names)) not in str(other_room.heard)


def test_a_learners_own_key_is_neither_sent_nor_changed(room, dotenv, server, capsys):
    dotenv(**fakes.compatible(server), COURSEKIT_PROVIDER="openai")
    before = dotenv.path.read_bytes()
    join(room)
    assert reply() == "from the room"
    assert "room at 127.0.0.1" in capsys.readouterr().out
    assert KEY not in str(room.heard)
    assert not choosing.choose().url.startswith(room.url)  # as a teacher's relay asks

    KeyForm().go_back()
    assert connect()[0].provider.kind == "built-in"
    exercise_1.hint()
    assert outcomes(room) == ["hint"]

    joining.leave()
    assert connect()[0].api_key == KEY and dotenv.path.read_bytes() == before


def test_a_model_that_is_turned_on_later_is_picked_up(room):
    room.model = None
    join(room)
    assert connect()[0].provider.kind == "built-in"
    room.model = "school-model"
    assert connect()[1] == "school-model"


def test_the_environment_wins_over_the_room(room, monkeypatch):
    join(room)
    monkeypatch.setenv("COURSEKIT_PROVIDER", "recorded")
    assert connect()[0].provider.kind == "recorded"


def test_recordings_answer_first_only_for_the_built_in_model(room, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("COURSEKIT_RECORD", str(replay.PACKAGED))
        ask(*connect("recorded"))
    join(room)
    assert ask(connect()[0], BUILT_IN).choices[0].message.content == "from the room"

    room.model = BUILT_IN
    with notices.collect() as said:
        assert reply() == "Hi"
    assert said == [replay.REPLAYED]
    own_question = ask(*connect(), temperature=0.5)
    assert own_question.choices[0].message.content == "from the room"


@pytest.mark.parametrize("model", ["school-model", BUILT_IN])
@pytest.mark.parametrize(
    ("trouble", "cause"),
    [
        (fakes.hang_up, "does not answer"),
        (fakes.send(502, fakes.LOGIN_PAGE, "text/html"), "does not answer"),
        (failure(403, "Your budget is spent.", "budget_spent"), "budget is spent"),
    ],
)
def test_a_failed_request_gives_the_way_back(room, model, trouble, cause):
    room.model = model
    join(room)
    room.trouble = trouble
    client, model = connect()
    with pytest.raises(openai.APIError, match=f"{cause}.*Go back to the recordings"):
        ask(client.with_options(max_retries=0), model)


def test_a_removed_learner_is_told_once_and_goes_back(room):
    join(room)
    client, model = connect()
    room.names.clear()
    with pytest.raises(openai.AuthenticationError, match=r"no longer.*recordings"):
        ask(client, model)

    told = []
    for _ in range(3):
        with notices.collect(told.append):
            exercise_1.hint()
        wait_until_sent()
    assert told == [joining.REMOVED]
    assert sum("POST /api/events" in line for line in room.heard) == 1
    assert connect()[0].provider.kind == "built-in"


def test_the_form_joins_once_shows_no_token_and_leaves(room):
    forms = [KeyForm(), KeyForm()]  # as in two notebooks
    assert "never your code" in forms[0].room.membership.value
    for form in [*forms, *forms]:
        form.room.link.value = room.link
        form.room.name.value = "Ana"
        form.room.join()
    [token] = room.names
    assert "as Ana" in KeyForm().room.membership.value
    assert "school-model" in form.who_answers.value
    assert token not in json.dumps(ipywidgets.Widget.get_manager_state())
    assert hide_secrets(token) == "***"

    room.trouble = fakes.hang_up
    form.room.leave()
    assert "does not know that" in form.room.status.value
    assert joining.current_seat() is None


def test_a_key_saved_in_the_room_answers_until_the_learner_turns_back(room, server):
    join(room)
    form = KeyForm()
    form.choose("openai", fakes.compatible(server))
    assert connect()[0].api_key == KEY
    assert form.room.model_button in form.room.children
    form.room.use_model()
    assert reply() == "from the room"


def test_a_wrong_link_keeps_the_seat_that_the_learner_has(room, other_room):
    join(room)
    with pytest.raises(CoursekitError, match="not this room's"):
        joining.join(read_link(f"{other_room.link}4"), "Ana")
    assert reply() == "from the room"


def test_a_schools_proxy_is_not_asked_for_a_nearby_room(room, server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url)
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("NO_PROXY", "")
    join(room)
    assert reply() == "from the room" and server.seen == []


def test_the_doctor_reports_on_the_room(room):
    assert "nothing is sent" in doctor.check_room()
    join(room)
    assert "You are Ana" in doctor.check_room()
    room.trouble = fakes.hang_up
    with pytest.raises(CoursekitError, match="does not answer"):
        doctor.check_room()


def test_the_recorder_sends_nothing(room):
    join(room)
    room.heard.clear()
    cell = nbformat.v4.new_code_cell(
        "from coursekit import connect\n"
        "from coursekit.course.exercises.lesson00 import exercise_1\n"
        "connect(), exercise_1.hint()"
    )
    recorder.execute(nbformat.v4.new_notebook(cells=[cell]))
    assert room.heard == [] and joining.keeper().waiting() == []
