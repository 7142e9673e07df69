"""What the board says, and who may read it."""

import re
from datetime import UTC, datetime, timedelta

import pytest

from classroom.room.overview import overview
from classroom.tests.small_room import SmallRoom, refusal, tell


@pytest.fixture
def room(tmp_path):
    return SmallRoom(tmp_path)


def after(room, minutes):
    now = datetime.now(UTC) + timedelta(minutes=minutes)
    return overview(room.room.learners(), [], now)


def test_three_misses_or_five_minutes_is_a_call_for_help(room):
    tell(room.join("Once"), "00.1 failed")
    tell(room.join("Thrice"), *["00.2 failed"] * 3)
    tell(room.join("Moved on"), *["00.2 failed"] * 3, "00.3 passed")
    tell(room.join("Reran"), "00.1 passed", *["00.2 failed"] * 4, "00.1 passed")
    tell(room.join("Only read"), "00.2 hint")
    gone = room.join("Left")
    tell(gone, *["00.1 failed"] * 3)
    gone.delete("/api/me")

    assert after(room, 4)["need_help"] == [4, 2]
    assert after(room, 5)["need_help"] == [4, 2, 1]
    assert after(room, 5)["hardest"] == [
        {"exercise": "00.2", "people": 3},
        {"exercise": "00.1", "people": 1},
    ]
    assert after(room, 60)["need_help"] == after(room, 60)["hardest"] == []


def test_ten_quiet_minutes_is_idle(room):
    room.join("Ana")
    states = [after(room, minutes)["rows"][0]["state"] for minutes in (-5, 9, 10)]
    assert states == ["active", "active", "idle"]


def test_a_miss_of_yesterday_is_not_a_days_wait(room):
    ana = room.join("Ana")
    tell(ana, "00.1 failed")
    learner = room.room.by_id[1]
    learner.stuck_since -= timedelta(days=1)
    learner.checked_at -= timedelta(days=1)
    tell(ana, "00.1 failed")
    assert room.state()["need_help"] == []


def test_the_columns_are_the_sites_and_any_other_that_was_sent(room):
    tell(room.join("Ana"), "01.10 passed", "30.1 hint")
    assert room.state()["columns"] == [
        {"title": "Lesson 00", "exercises": ["00.1", "00.2", "00.3"]},
        {"title": "Lesson 01", "exercises": ["01.1", "01.2", "01.3", "01.10"]},
        {"title": "", "exercises": ["30.1"]},
    ]


def test_no_learner_reads_the_board_or_presses_its_buttons(room):
    ana = room.join("Ana")
    token = ana.environ_base["HTTP_AUTHORIZATION"].split()[1]
    assert ana.post("/board/enter", json={"secret": token}).status_code == 403
    assert ana.post("/board/enter", json={"secret": ""}).status_code == 403

    replies = {}
    for rule in room.app.url_map.iter_rules():
        if rule.endpoint.startswith("board."):
            [method] = rule.methods - {"HEAD", "OPTIONS"}
            path = re.sub("<.*>", "1", rule.rule)
            replies[path] = ana.open(path, method=method, json={"secret": "é"})

    allowed = {path for path, reply in replies.items() if reply.status_code != 403}
    assert allowed == {"/board", "/board/"} and len(replies) > 5
    page = replies["/board/"].text
    assert room.room.settings.board_secret not in page and "Ana" not in page


def test_no_script_and_no_other_site_gets_the_cookie(room):
    cookie = room.entered.headers["Set-Cookie"]
    assert "HttpOnly" in cookie and "SameSite=Strict" in cookie and "Path" not in cookie

    form = room.teacher.put("/board/door", data='{"is_open": false}')
    assert refusal(form) == (400, "bad_request")

    secret = {"secret": room.room.settings.board_secret}
    proxied = {"Origin": "https://school.example"}
    reply = room.anyone.post("/board/enter", json=secret, headers=proxied)
    assert "Secure" in reply.headers["Set-Cookie"] and "Secure" not in cookie


def test_the_teacher_sets_budgets_and_sees_what_each_has_used(room):
    room.join("Ana")
    room.join("Ben")
    room.teacher.put("/board/budget", json={"for_class": "1.5M", "for_each": "20,000"})
    room.teacher.put("/board/learners/2/budget", json={"limit": "50k"})
    room.budget.settle(room.budget.reserve(1, 100, 100), 42)

    wrong = room.teacher.put(
        "/board/budget", json={"for_class": "9M", "for_each": "-1"}
    )
    assert refusal(wrong) == (400, "bad_amount")
    nobody = room.teacher.put("/board/learners/3/budget", json={"limit": "1"})
    assert refusal(nobody) == (404, "no_such_learner")
    assert room.state()["budget"] == {
        "for_class": 1_500_000,
        "for_each": 20_000,
        "used_by_class": 42,
        "used": {"1": 42},
        "limits": {"1": 20_000, "2": 50_000},
    }
