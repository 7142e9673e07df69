"""What every check shares: the guard against an endless loop, and "Not tried yet"."""

import sys
import textwrap
import threading
import tracemalloc
from functools import partial

import pytest

from coursekit.calling import acts
from coursekit.course import exercise
from coursekit.course.exercise import Mistake, has_blank, is_unchanged
from coursekit.course.exercises import lesson06
from coursekit.course.scripted import scripted_client
from tests.course.running import run

# Each body, and the line that the verdict must quote.
ENDLESS = {
    "a forgotten step": (
        "i, names = 0, []\nwhile i < len(messages):\n    names.append(messages[i])",
        "while i < len(messages):",
    ),
    "nothing at all": ("while True:\n    pass", "while True:"),
    "a list that grows": (
        "for m in messages: messages.append(m)",
        "for m in messages: messages.append(m)",
    ),
    "a comprehension": (
        "return [messages.append(m) for m in messages]",
        "return [messages.append(m) for m in messages]",
    ),
    "except Exception": (
        "while True:\n    try: 1 / 0\n    except Exception: pass",
        "while True:",
    ),
    "a bare except, around a loop that ends": (
        "while messages:\n    try:\n        for n in range(500):\n            pass\n"
        "    except:\n        continue",
        "while messages:",
    ),
    "a bare except around it all": (
        "try:\n    while messages:\n        pass\nexcept:\n    return []",
        "while messages:",
    ),
    "an inner loop": (
        "for m in messages:\n    while m:\n        pass",
        "while m:",
    ),
    "a generator": (
        "def each():\n    while True:\n        yield 1\nreturn list(each())",
        "while True:",
    ),
}


def answer_with(body, **names):
    """Define `tools_used` as a notebook's cell would."""
    namespace = {"__name__": "__main__", **names}
    run(f"def tools_used(messages):\n{textwrap.indent(body, '    ')}", namespace)
    return namespace["tools_used"]


@pytest.mark.parametrize(("body", "line"), ENDLESS.values(), ids=ENDLESS)
def test_an_endless_loop_is_stopped_and_quoted(body, line, monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")  # as in a browser
    text = lesson06.exercise_1.check(answer_with(body)).text
    assert text.startswith("Not yet") and "does not end" in text
    assert f"`{line}`" in text
    assert sys.gettrace() is None


def test_an_endless_loop_is_stopped_before_it_fills_the_memory():
    answer = answer_with("found = []\nwhile True:\n    found.append({'name': 'add'})")
    tracemalloc.start()
    try:
        with pytest.raises(Mistake, match="does not end"):
            exercise.run(answer, [])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 50_000_000


def test_a_loop_of_requests_is_stopped_after_few_rounds():
    client, requests = scripted_client()  # It refuses every request.
    body = (
        "while True:\n"
        "    try:\n"
        "        return client.chat.completions.create(model='m', messages=messages)\n"
        "    except Exception:\n"
        "        pass"
    )
    with pytest.raises(Mistake, match="does not end"):
        exercise.run(
            answer_with(body, client=client), [{"role": "user", "content": "Hi"}]
        )
    assert len(requests) < 1_000


def test_a_wrapped_answer_is_watched_too():
    with pytest.raises(Mistake, match="does not end"):
        exercise.run(partial(answer_with("while True:\n    pass"), []))


@pytest.mark.parametrize(
    "body",
    [
        "for n in range(50_000):\n    total = n\nreturn 'ended'",
        "for n in range(20):\n    for m in range(20_000):\n        m\nreturn 'ended'",
    ],
    ids=["many light rounds", "a few heavy rounds"],
)
def test_a_long_loop_that_ends_is_left_alone(body):
    assert exercise.run(answer_with(body), []) == "ended"


def test_a_debugger_keeps_its_hook():
    def debugger(frame, event, argument):
        return None

    sys.settrace(debugger)
    try:
        during = exercise.run(sys.gettrace)
        after = sys.gettrace()
    finally:
        sys.settrace(None)
    assert during is debugger and after is debugger


GIVEN = """
def tools_used(messages):
    return sorted(messages, key=lambda message: message["role"] + "ab")
"""


def test_layout_and_comments_are_no_change():
    reflowed = (
        "# Hmm.\nreturn sorted(\n    messages,\n"
        "    key=lambda message: message['role'] + 'a' 'b',\n)"
    )
    assert is_unchanged(answer_with(reflowed), GIVEN)
    assert not is_unchanged(answer_with(reflowed.replace("role", "name")), GIVEN)


def test_a_blank_is_found_under_a_decorator():
    assert has_blank(acts(answer_with("return ...")))
    assert not has_blank(acts(answer_with("return []")))


def test_a_function_with_no_whole_source_is_a_change():
    namespace = {}
    run("pair = (1,\n    lambda messages: [])", namespace)
    assert not is_unchanged(namespace["pair"][1], GIVEN)
    assert not is_unchanged(eval("lambda messages: []"), GIVEN)


def test_a_stub_that_acts_is_not_tried_yet():
    stub = acts(answer_with("return ..."))
    assert "Not tried yet" in repr(lesson06.exercise_2.check(stub))
