import pytest
from click.testing import CliRunner

from coursekit import Agent, connect
from coursekit.cli import main
from coursekit.course import terminal
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call
from coursekit.course.widgets import Chat, Finder
from coursekit.tools import OUTBOX, calculator, search_courses, send_email
from tests.connection.fakes import chunk, events, failure


def agent_that(*replies):
    client, requests = scripted_client(*replies)
    return Agent(client, "scripted", [calculator]), requests


def type_and_press_enter(widget, text):
    widget.text.value = text
    widget.text._handle_custom_msg({"event": "submit"}, [])


def on_screen(widget):
    return "".join(view.children[0].value for view in widget.turns.children)


def questions_in(request):
    return [message["content"] for message in request["messages"] if message["role"] == "user"]


def test_the_finder_shows_call_result_and_answer_and_forgets_between_questions():
    call = asks_for(tool_call("c1", "calculator", expression="6*7"))
    agent, requests = agent_that(call, says("<b>Done</b>"), says("Hello"))
    finder = Finder(agent, ["First?"])
    finder.offers.children[0].click()
    assert all(part in on_screen(finder) for part in ["6*7", ">42<", "&lt;b&gt;Done"])
    type_and_press_enter(finder, "Second?")
    assert questions_in(requests[-1]) == ["Second?"]
    assert "6*7" not in on_screen(finder)


GIT = "https://learn.microsoft.com/en-us/training/modules/intro-to-git/"
BAKING = "https://learn.microsoft.com/baking"
NO_SEARCH = "This answer rests on no search, so the model may have made it up."


def answered(widget_class, answer, **search):
    calls = [asks_for(tool_call("c1", "search_courses", **search))] if search else []
    client, _ = scripted_client(*calls, says(answer))
    widget = widget_class(Agent(client, "scripted", [search_courses]))
    widget.ask("Which course?")
    return widget


@pytest.mark.parametrize("search", [{}, {"level": "wizard"}], ids=["no call", "a failed call"])
def test_the_finder_marks_an_answer_that_rests_on_no_search(search):
    assert NO_SEARCH in on_screen(answered(Finder, "Try Baking for Beginners.", **search))


def test_a_search_that_finds_nothing_is_still_a_search():
    assert answered(Finder, "There is none.", topic="cooking").turn.doubts == []


@pytest.mark.parametrize("form", ["{}", "See {}.", "[Git]({})", "**{}**", "`{}`", '"{}"', "<{}>"])
def test_the_finder_marks_only_the_links_that_no_search_returned(form):
    links = [GIT, GIT.rstrip("/"), BAKING, f"{GIT}part-2", BAKING]
    finder = answered(Finder, "\n".join(map(form.format, links)), topic="Git")
    marks = [f"No search returned this link: {link}" for link in (BAKING, f"{GIT}part-2")]
    assert finder.turn.doubts == marks
    assert "\n".join(marks) in on_screen(finder)


def test_the_chat_marks_nothing():
    assert "Check this answer" not in on_screen(answered(Chat, BAKING))


def test_the_chat_remembers_offers_the_next_question_and_resets():
    agent, requests = agent_that(says("One"), says("Two"), says("Three"))
    chat = Chat(agent, ["A?", "B?"])
    chat.offers.children[0].click()
    chat.offers.children[0].click()
    assert questions_in(requests[-1]) == ["A?", "B?"] and not chat.offers.children
    chat.controls.children[-1].click()
    type_and_press_enter(chat, "C?")
    assert questions_in(requests[-1]) == ["C?"] and "One" not in on_screen(chat)


def test_an_error_costs_one_turn_and_leaves_the_question_in_the_box():
    chat = Chat(Agent(*connect()))
    type_and_press_enter(chat, "Nobody recorded this.")
    assert "no recording" in on_screen(chat)
    assert (chat.text.value, chat.agent.messages) == (
        "Nobody recorded this.",
        [{"role": "user", "content": "Nobody recorded this."}],
    )


def emailing(*addresses):
    calls = [
        tool_call(f"c{n}", "send_email", to=to, body="<b>\u202e") for n, to in enumerate(addresses)
    ]
    client, _ = scripted_client(asks_for(*calls), says("Done"))
    return Chat(Agent(client, "scripted", [send_email]))


def test_the_chat_shows_each_call_that_acts_and_waits_for_a_click():
    chat = emailing("a@example.com", "b@example.com")
    turn = chat.ask("Send")
    assert "a@example.com" in on_screen(chat) and not OUTBOX.exists()
    assert r"&lt;b&gt;\u202e" in on_screen(chat)
    allow = turn.buttons.children[0]
    allow.click()
    allow.click()  # a double click must not answer the second call
    assert turn.pending.arguments["to"] == "b@example.com"
    turn.buttons.children[1].click()
    assert ["a@example" in file.read_text("utf-8") for file in OUTBOX.iterdir()] == [True]
    assert "Done" in on_screen(chat) and chat.agent.approve is None


def test_a_call_that_nobody_answers_never_runs():
    chat = emailing("a@example.com")
    allow = chat.ask("Send").buttons.children[0]
    type_and_press_enter(chat, "Never mind")
    allow.click()
    assert not OUTBOX.exists() and questions_in(vars(chat.agent)) == ["Send", "Never mind"]


def answer(text):
    end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
    return events(chunk(text), end, "[DONE]")


@pytest.fixture
def chat_with(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "a-model")
    command = ["chat", "--provider", "openai"]
    return lambda typed: CliRunner().invoke(main, command, input=typed, color=True)


def test_the_terminal_chat_outlives_an_error_and_prints_no_control_codes(server, chat_with):
    server.replies = [answer("\x1b]0;title\x07Hi"), failure(400, "Bad \x1b[2J"), answer("Fine")]
    result = chat_with("one\ntwo\nthree\n/reset\nfour\n")
    assert result.exit_code == 0
    assert "?]0;title?Hi" in result.output and "\x1b[2J" not in result.output
    assert [questions_in(seen.body) for seen in server.seen[2:]] == [["one", "three"], ["four"]]


@pytest.mark.parametrize(("typed", "emails"), [("y\n", 1), ("\n", 0), ("no\n", 0), ("", 0)])
def test_the_terminal_chat_asks_before_it_acts(server, chat_with, typed, emails):
    call = tool_call("c1", "send_email", to="a@example.com", body="Hi").to_dict()
    asks = {"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    server.replies = [events(asks, "[DONE]"), answer("Done")]
    assert 'to = "a@example.com"' in chat_with(f"Send\n{typed}").output
    assert len(list(OUTBOX.glob("*.eml"))) == emails


def test_ctrl_c_in_the_terminal_chat_costs_one_turn(server, chat_with, monkeypatch):
    def write(text, colour=None):
        if text == "Interrupt me":
            raise KeyboardInterrupt

    monkeypatch.setattr(terminal, "write", write)
    server.replies = [answer("Hi"), answer("Interrupt me"), answer("Fine")]
    assert chat_with("one\ntwo\nthree\n/quit\n").exit_code == 0
    assert questions_in(server.seen[-1].body) == ["one", "three"]
