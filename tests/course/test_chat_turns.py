"""The chat between and during its turns: the queue, asking afresh, and trying again."""

import httpx2
import pytest

from coursekit import Agent
from coursekit.calling import acts, history
from coursekit.course.scripted import (
    asks_for,
    client_for,
    says,
    scripted_client,
    tool_call,
)
from coursekit.course.widgets import ASKED_AFRESH, Chat, Finder
from coursekit.tools import OUTBOX, send_email
from tests.course.test_widgets import (
    buttons,
    on_screen,
    questions_in,
    type_and_press_enter,
    unhurried,  # noqa: F401 (a fixture)
)


def mail(call_id="c1"):
    return tool_call(call_id, "send_email", to="a@example.com", body="Hi")


def widget_with(*replies, kind=Chat, tools=(send_email,), **options):
    client, requests = scripted_client(*replies)
    return kind(Agent(client, "scripted", tools, **options), ["Mail?", "B?"]), requests


def click(widget, *labels):
    for label in labels:
        buttons(widget)[label].click()


@pytest.mark.parametrize("choice", ["Allow", "Refuse", "New conversation"])
def test_a_queued_question_waits_behind_an_approval(choice):
    chat, requests = widget_with(asks_for(mail()), *[says("Yes")] * 3)
    chat.ask("Send")
    type_and_press_enter(chat, "second", is_queued=True)
    type_and_press_enter(chat, "third", is_queued=True)
    assert chat.box.queue == ["second", "third"] and len(requests) == 1

    click(chat, choice)
    assert questions_in(requests[-1])[-2:] == ["second", "third"]
    assert chat.box.queue == [] and OUTBOX.exists() == (choice == "Allow")


def test_a_queued_question_is_asked_when_the_conversation_went_on_elsewhere():
    chat, requests = widget_with(asks_for(mail(), mail("c2")), says("Yes"))
    chat.ask("Send")
    type_and_press_enter(chat, "second", is_queued=True)
    chat.agent.reset()
    click(chat, "Allow")
    assert questions_in(requests[-1]) == ["second"] and not OUTBOX.exists()


def test_the_finder_keeps_an_answer_that_a_queued_question_follows():
    finder, requests = widget_with(says("One"), says("Two"), kind=Finder)
    finder.ask("first")
    type_and_press_enter(finder, "second", is_queued=True)
    assert "One" in on_screen(finder) and "Two" in on_screen(finder)
    assert on_screen(finder).count("rests on no search") == 2
    assert questions_in(requests[-1]) == ["second"]


@pytest.mark.parametrize("failures", [0, 1])
def test_a_refused_question_is_asked_afresh_with_the_same_request(failures):
    turn = [asks_for(mail()), says("Over")]
    chat, requests = widget_with(says("Hi"), *turn, *[400] * failures, *turn)
    chat.ask("Hello")
    click(chat, "Mail?", "Refuse")
    assert {"Mail?", "B?"} <= set(buttons(chat))
    for _ in range(failures):
        chat.ask("This gets no reply")

    click(chat, "Mail?", "Allow")
    assert requests[-2] == requests[1] and ASKED_AFRESH in on_screen(chat)
    assert len(list(OUTBOX.iterdir())) == 1 and "Mail?" not in buttons(chat)


def test_asking_a_refused_question_forgets_no_later_turn():
    chat, requests = widget_with(asks_for(mail()), *[says("Yes")] * 3)
    click(chat, "Mail?", "Refuse", "B?", "Mail?")
    assert questions_in(requests[-1]) == ["Mail?", "B?", "Mail?"]


@pytest.mark.parametrize("choices", [("Allow", "Refuse"), ("Refuse", "Allow")])
def test_a_turn_in_which_something_was_done_is_never_forgotten(choices):
    chat, requests = widget_with(asks_for(mail(), mail("c2")), *[says("Yes")] * 2)
    click(chat, "Mail?", *choices)
    assert "Mail?" not in buttons(chat)
    chat.ask("Mail?")
    assert questions_in(requests[-1]) == ["Mail?", "Mail?"]


def refusal(status, **error):
    return httpx2.Response(status, json={"error": {"message": "No.", **error}})


def no_words(reason):
    choice = {"message": {"role": "assistant"}, "finish_reason": reason}
    return httpx2.Response(200, json={"choices": [choice]})


@pytest.mark.parametrize(
    ("reply", "can_work"),
    [
        *[(refusal(status), True) for status in (408, 429, 500, 503)],
        *[(refusal(status), False) for status in (400, 401, 402, 403, 404)],
        (refusal(429, code="insufficient_quota"), False),
        (refusal(500, message="It exceeds the context size."), False),
        (no_words("stop"), True),
        (no_words("length"), False),
        (no_words("content_filter"), False),
    ],
)
def test_try_again_is_offered_only_where_it_can_work(reply, can_work):
    replies = iter([asks_for(mail()), reply])
    chat = Chat(Agent(client_for(lambda _: next(replies)), "scripted", [send_email]))
    chat.ask("Send")
    click(chat, "Allow")
    assert "send_email (done)" in on_screen(chat)
    assert ("Try again" in buttons(chat)) == can_work
    assert ("Trying again" in on_screen(chat)) == can_work


@pytest.mark.parametrize("parallel", [False, True])
def test_a_call_shows_as_it_starts_with_no_result_yet(parallel):
    seen = []

    def look() -> str:
        """Look."""
        seen.append(on_screen(chat))
        return "the view"

    calls = asks_for(tool_call("c1", "look"), tool_call("c2", "look"))
    chat, _ = widget_with(calls, says("Done"), tools=[look], parallel=parallel)
    chat.ask("Go")
    assert ["Running look" in screen for screen in seen] == [True, True]
    assert "look({})" in seen[0] and "tool result" not in seen[0]
    assert on_screen(chat).count("the view") == 2
    assert "Interrupted" not in on_screen(chat) and "Running" not in on_screen(chat)


def test_a_call_that_is_interrupted_says_so():
    @acts
    def stop() -> str:
        """Stop."""
        raise KeyboardInterrupt

    chat, _ = widget_with(asks_for(tool_call("c1", "stop")), tools=[stop])
    chat.ask("Go")
    click(chat, "Allow")
    assert history.INTERRUPTED in on_screen(chat) and not chat.box.is_busy
