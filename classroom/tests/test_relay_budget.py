"""The budget is a hard bound, and an honest class can still use it."""

import json
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from classroom.room.refusals import Refusal
from classroom.room.relay import Budget, Limits
from classroom.room.relay import budget as budget_module
from classroom.tests.relayed import (
    HELLO,
    PLENTY,
    USAGE,
    as_events,
    begin_stream,
    chat_reply,
    chunk,
    like_openai,
    open_room,
    stream,
    wait_until,
)
from coursekit.folder.lessons import PROJECT

# A hello's bytes, the allowance for a provider's own prompt, and the usual cap.
INPUT = len(json.dumps({"messages": HELLO})) + 1_000
RESERVED = INPUT + 4_096


@pytest.fixture
def room(tmp_path, monkeypatch):
    with open_room(tmp_path, monkeypatch, threads=30) as room:
        yield room


def code_of(response):
    return response.json().get("error", {}).get("code")


def test_a_new_budget_is_nothing_and_limits_outlast_a_restart(tmp_path):
    budget = Budget(tmp_path / "budget")
    assert (budget.limits(), budget.limit_of(1), budget.used()) == (Limits(0, 0), 0, {})

    budget.set_limits(for_class=900, for_each=50)
    budget.set_limit_of(2, 0)
    with pytest.raises(ValueError, match="from 0 to"):
        budget.set_limits(for_class=-1, for_each=50)
    with pytest.raises(ValueError, match="from 0 to"):
        budget.set_limit_of(1, 10**30)

    again = Budget(tmp_path / "budget")
    assert again.limits() == Limits(for_class=900, for_each=50)
    assert (again.limit_of(1), again.limit_of(2)) == (50, 0)


@pytest.mark.parametrize("limits", [(0, 0), (PLENTY, 0), (0, PLENTY)])
def test_nothing_is_sent_without_both_budgets(room, limits):
    room.budget.set_limits(*limits)
    room.budget.set_limit_of(1, PLENTY)

    assert code_of(room.post()) == "no_model"
    assert room.relay.model is None
    assert "until you give a budget" in room.relay.describe()
    assert room.seen == []


def test_a_spent_budget_is_not_retried_and_the_teacher_can_raise_it(room):
    room.budget.set_limits(for_class=PLENTY, for_each=500)
    sent = []
    room.http.event_hooks["request"].append(sent.append)
    create = room.client().chat.completions.create

    with pytest.raises(openai.APIStatusError, match="Ask your teacher") as raised:
        create(model="any", messages=HELLO)

    assert raised.value.code == "budget_spent"
    assert len(sent) == 1
    assert room.relay.model is not None

    room.budget.set_limit_of(1, 10_000)
    assert create(model="any", messages=HELLO).choices
    assert code_of(room.post(learner=2)) == "budget_spent"


def test_near_the_end_a_reply_gets_what_is_left(room):
    room.budget.set_limits(for_class=PLENTY, for_each=INPUT + 1_070)

    assert [code_of(room.post()) for _ in range(3)] == [None, None, "budget_spent"]
    assert [sent.body["max_tokens"] for sent in room.seen] == [1_070, 1_028]
    assert room.post(max_tokens=100).status_code == 200


def test_25_learners_at_once_wait_their_turn_under_a_modest_budget(room):
    room.budget.set_limits(for_class=20_000, for_each=10_000)
    may_answer = threading.Event()
    room.answer = lambda handler: may_answer.wait(30) and like_openai(handler)

    with ThreadPoolExecutor(25) as pool:
        asked = [pool.submit(room.post, learner=number) for number in range(25)]
        wait_until(lambda: sum(room.relay.traffic.under_way.copy().values()) == 25)
        wait_until(lambda: len(room.seen) >= 3)
        sent_at_once = len(room.seen)
        may_answer.set()

    assert sent_at_once == 20_000 // RESERVED
    assert [request.result().status_code for request in asked] == [200] * 25
    assert {sent.body["max_tokens"] for sent in room.seen} == {4_096}
    assert room.used() == 25 * 42


def test_requests_together_under_new_names_cannot_pass_the_classs_budget(room):
    def dearest(handler):
        usage = {"total_tokens": INPUT + handler.body["max_tokens"]}
        handler.reply(200, chat_reply(usage))

    room.answer = dearest
    room.budget.set_limits(for_class=30_000, for_each=PLENTY)
    with ThreadPoolExecutor(25) as pool:
        codes = pool.map(lambda number: code_of(room.post(learner=number)), range(25))

    assert Counter(codes) == {None: 6, "class_budget_spent": 19}
    assert sum(INPUT + sent.body["max_tokens"] for sent in room.seen) == 30_000
    assert room.used() == 30_000


def test_a_budget_that_is_only_held_is_not_called_spent(room, monkeypatch):
    monkeypatch.setattr(budget_module, "WAIT_SECONDS", 0)
    room.budget.set_limits(for_class=10_000, for_each=10_000)
    room.budget.reserve(2, 9_000, 9_000)

    response = room.post()

    assert (response.status_code, code_of(response)) == (429, "room_busy")
    assert room.budget.used() == {}


@pytest.mark.parametrize(
    ("usage", "charged"),
    [
        (USAGE | {"total_tokens": 900}, 900),  # Gemini's thinking
        ({"prompt_tokens": 30, "completion_tokens": 12}, 42),
        (None, RESERVED),
        ({"prompt_tokens": 30}, RESERVED),
        (dict.fromkeys(USAGE, 0), RESERVED),
        (dict.fromkeys(USAGE, -5), RESERVED),
        (dict.fromkeys(USAGE, "42"), RESERVED),
        (dict.fromkeys(USAGE, 10**30), RESERVED),
    ],
)
def test_a_reply_costs_its_count_or_else_its_reservation(room, usage, charged):
    room.answer = lambda handler: handler.reply(200, chat_reply(usage))

    assert room.post().status_code == 200
    assert room.used() == charged


def test_a_count_past_the_bound_is_charged_and_the_teacher_is_warned(room, capsys):
    room.answer = lambda handler: handler.reply(200, chat_reply({"total_tokens": 9000}))
    room.post()

    assert room.used() == 9_000
    assert "can go past a budget" in capsys.readouterr().err


def test_of_a_streams_running_counts_only_the_last_is_believed(room):
    halfway = chunk("Hi", usage={"total_tokens": 5})
    room.answer = lambda handler: stream(handler, [halfway])
    room.post(stream=True)
    assert room.used() > RESERVED

    end = chunk("!", "stop", usage=USAGE)
    room.answer = lambda handler: stream(handler, [halfway, end])
    room.post(learner=2, stream=True)
    assert room.budget.used()[2] == 42


def test_a_learner_who_leaves_stops_the_model_and_pays_the_reservation(room):
    has_stopped = threading.Event()

    def endless(handler):
        begin_stream(handler, [])
        with suppress(OSError):
            while not has_stopped.wait(0.002):
                handler.wfile.write(as_events([chunk("la")]).encode())
        has_stopped.set()

    room.answer = endless
    create = room.client().chat.completions.create
    with create(model="any", messages=HELLO, stream=True) as chunks:
        next(chunks)

    assert has_stopped.wait(30)
    assert room.used() == RESERVED + len(', "stream": true')


def test_nothing_is_sent_if_the_reservation_cannot_be_written(room, capsys):
    room.budget.database.execute("PRAGMA query_only = ON")

    assert room.post().status_code == 502
    assert "cannot be written" in capsys.readouterr().err
    assert room.seen == []


def test_nothing_is_sent_or_charged_if_the_disk_does_not_confirm_it(room):
    with patch("os.fsync", side_effect=OSError("The disk is gone")):
        assert room.post().status_code == 502

    assert room.seen == []
    assert room.budget.charged().total() == 0


SERVE = """
import sys
from classroom.room.relay import Budget, Relay
from classroom.tests.relayed import learner_id, serving_relay

with serving_relay(Relay(Budget(sys.argv[1]), learner_id)) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def test_a_request_that_was_under_way_is_still_charged_after_a_kill(room, tmp_path):
    file = tmp_path / "killed.sqlite"
    Budget(file).set_limits(for_class=PLENTY, for_each=PLENTY)
    command = [sys.executable, "-c", SERVE, file]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

    with subprocess.Popen(command, cwd=PROJECT, text=True, **pipes) as server:
        room.url = server.stdout.readline().strip()
        room.post(learner=1)

        room.answer = lambda handler: (server.kill(), server.wait())
        with pytest.raises(openai.APIConnectionError):
            client = room.client(learner=2, max_retries=0)
            client.chat.completions.create(model="any", messages=HELLO)

    assert Budget(file).used() == {1: 42, 2: RESERVED}


LEARNERS = st.integers(1, 4)
STEPS = st.one_of(
    st.tuples(st.just("ask"), LEARNERS, st.integers(1, 40), st.integers(0, 40)),
    st.tuples(st.just("end"), st.integers(0, 9), st.none() | st.floats(0, 1)),
    st.tuples(st.just("raise_limits"), st.integers(0, 30), st.integers(0, 30)),
    st.tuples(st.just("crash")),
)


class Accounts:
    """Takes each step on a real budget, and keeps a provider's worst-case bill."""

    def __init__(self, file):
        self.file = file
        self.budget = Budget(file)
        self.budget.set_limits(for_class=150, for_each=70)
        self.limits = Limits(150, 70)
        self.bill = Counter()
        self.under_way = []

    def ask(self, learner, least, extra):
        class_left = self.limits.for_class - self.bill.total()
        left = min(class_left, self.limits.for_each - self.bill[learner])
        try:
            reservation = self.budget.reserve(learner, least, least + extra)
        except Refusal as refusal:
            # It is called spent only if it is, and busy only if someone is in the way.
            assert (refusal.status == 403) == (left < least)
            assert refusal.status == 403 or self.under_way
        else:
            assert least <= reservation.tokens == min(least + extra, left)
            self.under_way.append(reservation)

    def end(self, position, share):
        if not self.under_way:
            return
        reservation = self.under_way.pop(position % len(self.under_way))
        count = None if share is None else int(reservation.tokens * share)
        self.budget.settle(reservation, count)
        self.budget.settle(reservation, 0)
        cost = reservation.tokens if count is None else count
        self.bill[reservation.learner_id] += cost

    def raise_limits(self, for_class, for_each):
        old = self.limits
        self.limits = Limits(old.for_class + for_class, old.for_each + for_each)
        self.budget.set_limits(self.limits.for_class, self.limits.for_each)

    def crash(self):
        self.bill = self.worst_bill()
        self.under_way = []
        self.budget.close()
        self.budget = Budget(self.file)

    def worst_bill(self):
        bill = self.bill.copy()
        for reservation in self.under_way:
            bill[reservation.learner_id] += reservation.tokens
        return bill


@settings(max_examples=30)
@given(st.lists(STEPS, min_size=20, max_size=50))
def test_no_order_of_requests_and_crashes_passes_a_limit(steps):
    no_waiting = patch.object(budget_module, "WAIT_SECONDS", 0)
    no_flushing = patch.object(Budget, "flush")
    with no_waiting, no_flushing, tempfile.TemporaryDirectory() as folder:
        accounts = Accounts(Path(folder, "budget"))
        for name, *arguments in steps:
            getattr(accounts, name)(*arguments)

            worst = accounts.worst_bill()
            assert worst.total() <= accounts.limits.for_class
            assert max(worst.values(), default=0) <= accounts.limits.for_each
            assert accounts.budget.used() == +accounts.bill
        accounts.budget.close()
