import re
import threading
from itertools import count

import ipywidgets as ui
import pytest
from click.testing import CliRunner
from openai import OpenAI

from coursekit import Agent, connect
from coursekit.cli import main
from coursekit.course import controls, terminal, widgets
from coursekit.course.scripted import asks_for, says, scripted_client, tool_call
from coursekit.course.widgets import Chat, Finder
from coursekit.notices import notify
from coursekit.tools import OUTBOX, calculator, search_courses, send_email
from tests.connection.fakes import chunk, events, failure


def agent_that(*replies):
    client, requests = scripted_client(*replies)
    return Agent(client, "scripted", [calculator]), requests


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """Each look at the clock is a second later, so no click is a double click."""
    monkeypatch.setattr(controls, "monotonic", count().__next__)


def type_and_press_enter(widget, text, *, is_queued=False):
    message = {"id": "1", "text": text, "is_queued": is_queued}
    widget.box._handle_custom_msg(message, [])


def parts(widget):
    return [
        widget,
        *(part for child in getattr(widget, "children", []) for part in parts(child)),
    ]


def on_screen(widget):
    return "".join(part.value for part in parts(widget) if isinstance(part, ui.HTML))


def buttons(widget):
    return {
        part.description: part for part in parts(widget) if isinstance(part, ui.Button)
    }


def questions_in(request):
    return [
        message["content"]
        for message in request["messages"]
        if message["role"] == "user"
    ]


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


@pytest.mark.parametrize(
    "search", [{}, {"level": "wizard"}], ids=["no call", "a failed call"]
)
def test_the_finder_marks_an_answer_that_rests_on_no_search(search):
    assert NO_SEARCH in on_screen(
        answered(Finder, "Try Baking for Beginners.", **search)
    )


def test_a_search_that_finds_nothing_is_still_a_search():
    assert "Check this" not in on_screen(
        answered(Finder, "There is none.", topic="cooking")
    )


@pytest.mark.parametrize(
    "form", ["{}", "See {}.", "[Git]({})", "**{}**", "`{}`", '"{}"', "<{}>"]
)
def test_the_finder_marks_only_the_links_that_no_search_returned(form):
    links = [GIT, GIT.rstrip("/"), BAKING, f"{GIT}part-2", BAKING]
    finder = answered(Finder, "\n".join(map(form.format, links)), topic="Git")
    marks = [
        f"No search returned this link: {link}" for link in (BAKING, f"{GIT}part-2")
    ]
    assert on_screen(finder).count("No search returned") == 2
    assert "\n".join(marks) in on_screen(finder)


@pytest.mark.parametrize(
    "link", ["HTTPS://example.com/a", f"{GIT}(2)", "[Git](<https://example.com/a b>)"]
)
def test_the_finder_marks_any_link_that_can_be_clicked(link):
    page = on_screen(answered(Finder, link, topic="Git"))
    (clickable,) = re.findall(r'href="([^"]+)', page)
    assert f"No search returned this link: {clickable}<" in page


def test_a_link_with_no_scheme_cannot_be_clicked():
    finder = answered(Finder, "See learn.microsoft.com/baking.", topic="Git")
    assert "href" not in on_screen(finder)


@pytest.mark.parametrize(
    "address", ["https://a.org/Mercury_(planet)", "http://a.org/é"]
)
def test_the_finder_knows_an_odd_address_that_a_search_returned(address):
    def search() -> dict:
        """Search."""
        return {"url": address, "text": f"See {address}/more\nand so on"}

    answer = says(f"See {address} and [more]({address}/more).")
    client, _ = scripted_client(asks_for(tool_call("c1", "search")), answer)
    finder = Finder(Agent(client, "scripted", [search]))
    finder.ask("Where?")
    assert on_screen(finder).count("href") == 2
    assert "Check this" not in on_screen(finder)


def test_the_finder_marks_a_link_before_a_call_and_in_a_reply_that_broke_off(server):
    call = tool_call("c1", "search_courses", topic="Git").to_dict()
    delta = {"content": f"Perhaps {BAKING}", "tool_calls": [call]}
    server.replies = [
        events({"choices": [{"delta": delta, "finish_reason": "tool_calls"}]}),
        events(chunk(f"Or {BAKING}-2 and")),
    ]
    client = OpenAI(base_url=server.url, api_key="none")
    finder = Finder(Agent(client, "scripted", [search_courses], stream=True))
    finder.ask("Which course?")
    assert "broke off" in on_screen(finder)
    assert on_screen(finder).count("No search returned") == 2


def test_the_chat_marks_nothing():
    assert "Check this" not in on_screen(answered(Chat, BAKING))


def test_the_chat_remembers_offers_the_next_question_and_resets():
    agent, requests = agent_that(says("One"), says("Two"), says("Three"))
    chat = Chat(agent, ["A?", "B?"])
    chat.offers.children[0].click()
    chat.offers.children[0].click()
    assert questions_in(requests[-1]) == ["A?", "B?"] and not chat.offers.children
    buttons(chat)["New conversation"].click()
    type_and_press_enter(chat, "C?")
    assert questions_in(requests[-1]) == ["C?"] and "One" not in on_screen(chat)


def test_a_double_click_asks_once_even_if_the_next_question_is_already_there(
    monkeypatch,
):
    agent, requests = agent_that(says("One"), says("Two"))
    chat = Chat(agent, ["A?", "B?"])
    first = buttons(chat)["A?"]
    monkeypatch.setattr(controls, "monotonic", lambda: 100)
    first.click()
    buttons(chat)["B?"].click()
    monkeypatch.setattr(controls, "monotonic", lambda: 200)
    first.click()
    assert len(requests) == 1


def test_an_error_is_shown_and_the_next_question_takes_its_place():
    chat = Chat(Agent(*connect()))
    chat.ask("Nobody recorded this.")
    assert "no recording" in on_screen(chat) and "Try again" not in buttons(chat)
    chat.ask("Nor this.")
    assert questions_in(vars(chat.agent)) == ["Nor this."]


def test_a_turn_sends_each_result_to_the_browser_once(monkeypatch):
    sent, show = [], widgets.show
    monkeypatch.setattr(widgets, "show", lambda new: sent.append(new) or show(new))
    calls = [tool_call(f"c{n}", "calculator", expression="6*7") for n in range(30)]
    Chat(agent_that(asks_for(*calls), says("Done"))[0]).ask("Go")
    assert str(sent).count("tool_call_id") == 30


def test_a_notice_is_drawn_when_it_comes():
    def wait() -> bool:
        """Wait."""
        notify("The server is busy.")
        return "busy" in on_screen(chat)

    client, requests = scripted_client(asks_for(tool_call("c1", "wait")), says("Done"))
    chat = Chat(Agent(client, "scripted", [wait]))
    chat.ask("Go")
    assert requests[-1]["messages"][-1]["content"] == "true"


def emailing(*addresses):
    calls = [
        tool_call(f"c{n}", "send_email", to=to, body="<b>\u202e")
        for n, to in enumerate(addresses)
    ]
    client, _ = scripted_client(asks_for(*calls), says("Done"))
    return Chat(Agent(client, "scripted", [send_email]))


def test_the_chat_shows_each_call_that_acts_and_waits_for_a_click(monkeypatch):
    monkeypatch.delattr(threading.Thread, "start")  # as in a browser
    chat = emailing("a@example.com", "b@example.com")
    chat.ask("Send")
    assert "a@example.com" in on_screen(chat) and not OUTBOX.exists()
    assert r"&lt;b&gt;\u202e" in on_screen(chat)
    allow = chat.choices.children[0]
    allow.click()
    allow.click()  # a double click must not answer the second call
    assert chat.waiting[0].arguments["to"] == "b@example.com"
    chat.choices.children[1].click()
    assert ["a@example" in file.read_text("utf-8") for file in OUTBOX.iterdir()] == [
        True
    ]
    assert "Done" in on_screen(chat) and chat.agent.approve is None


def test_a_call_that_nobody_answers_never_runs():
    chat = emailing("a@example.com")
    chat.ask("Send")
    allow = buttons(chat)["Allow"]
    type_and_press_enter(chat, "Never mind")
    allow.click()
    assert not OUTBOX.exists() and questions_in(vars(chat.agent)) == [
        "Send",
        "Never mind",
    ]
    assert "Not sent or done: send_email" in on_screen(chat) and "Allow" not in buttons(
        chat
    )


def test_a_yes_in_one_widget_never_answers_another_widgets_call():
    asks = [
        asks_for(tool_call("c1", "send_email", to=f"{n}@example.com", body="Hi"))
        for n in "ab"
    ]
    agent = Agent(scripted_client(*asks, says("Done"))[0], "scripted", [send_email])
    first, second = Chat(agent), Finder(agent)
    first.ask("Write to a")
    second.ask("Write to b")
    buttons(first)["Allow"].click()
    assert "went on elsewhere" in on_screen(first) and not OUTBOX.exists()
    buttons(second)["Allow"].click()
    assert ["b@example" in file.read_text("utf-8") for file in OUTBOX.iterdir()] == [
        True
    ]


def answer(text):
    end = {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}
    return events(chunk(text), end, "[DONE]")


def asks_to_send():
    call = tool_call("c1", "send_email", to="a@example.com", body="Hi").to_dict()
    return events(
        {"choices": [{"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}]}
    )


def cut_inside_a_character(handler):
    handler.send_response(200)
    handler.end_headers()
    handler.wfile.write('data: {"choices":[{"delta":{"content":"好'.encode()[:-1])


TROUBLES = {
    "Slow down": [failure(429, "Slow down")] * 3,
    "Out of order": [failure(500, "Out of order")] * 3,
    "broke off": [events(chunk("Half a"))],
    "was empty": [answer("")],
    "Calls so far": [cut_inside_a_character],
}


@pytest.mark.parametrize("words", TROUBLES)
def test_trying_again_says_what_ran_and_does_not_repeat_it(server, chat_with, words):
    script = [asks_to_send(), *TROUBLES[words], answer("It went")]
    server.replies = list(script)
    chat = Chat(Agent(*connect("openai"), [send_email], stream=True))
    chat.ask("Send")
    buttons(chat)["Allow"].click()
    assert words in on_screen(chat) and "send_email (done)" in on_screen(chat)
    buttons(chat)["Try again"].click()
    assert "It went" in on_screen(chat) and words not in on_screen(chat)

    server.replies = list(script)
    output = chat_with("Send\ny\n/retry\n/retry\n").output
    assert all(p in output for p in [words, "send_email (done)", "It went"])
    assert (
        "empty" not in output.partition("It went")[2]
    )  # The second /retry asks nothing.
    assert len(list(OUTBOX.glob("*.eml"))) == 2  # the widget's and the terminal's


@pytest.fixture
def chat_with(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_MODEL", "a-model")
    command = ["chat", "--provider", "openai"]
    return lambda typed: CliRunner().invoke(main, command, input=typed, color=True)


def test_the_terminal_chat_outlives_an_error_and_prints_no_control_codes(
    server, chat_with
):
    server.replies = [
        answer("\x1b]0;title\x07Hi"),
        failure(400, "Bad \x1b[2J"),
        answer("Fine"),
    ]
    result = chat_with("one\ntwo\nthree\n/reset\nfour\n")
    assert result.exit_code == 0
    assert r"\x1b]0;title\x07Hi" in result.output and "\x1b[2J" not in result.output
    assert [questions_in(seen.body) for seen in server.seen[2:]] == [
        ["one", "three"],
        ["four"],
    ]


@pytest.mark.parametrize(
    ("typed", "emails"), [("y\n", 1), ("\n", 0), ("no\n", 0), ("", 0)]
)
def test_the_terminal_chat_asks_before_it_acts(server, chat_with, typed, emails):
    server.replies = [asks_to_send(), answer("Done")]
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
