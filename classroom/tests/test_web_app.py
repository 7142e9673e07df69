"""Lesson 16's web app: in Chromium, and then with forms that are sent at once."""

import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pytest
from openai import OpenAI
from playwright.sync_api import expect

from coursekit.folder.lessons import NOTEBOOKS, hand_out
from tests.connection.fakes import completion, failure, server  # noqa: F401 (a fixture)

MARKUP = (
    "\"><img src=x onerror='window.ran=1'><script>window.ran=1</script><i>{{ 7*7 }}</i>"
)
OWN_PAGE = {"Origin": "http://localhost"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    hand_out(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(server):  # noqa: F811
    return server


@pytest.fixture
def start():
    """Run the lesson's command and give its link. A second start kills the first."""
    running, port = [], ["0"]

    def stop():
        for process in running:
            process.kill()
            process.communicate()
        running.clear()

    def start(**settings):
        stop()
        command = [sys.executable, "web_app.py", "--port", *port]
        env = os.environ | settings
        running.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env)
        )
        link = next(
            line.split()[-1] for line in running[0].stdout if "/sign-in/" in line
        )
        port[0] = re.match(r"http://127\.0\.0\.1:(\d+)/", link)[1]
        return link

    yield start
    stop()


@pytest.fixture
def sign_in(browser):
    contexts = []

    def sign_in(link, user):
        contexts.append(browser.new_context())
        page = contexts[-1].new_page()
        page.goto(link)
        expect(page.get_by_text("This is a stand-in for sign-in")).to_be_visible()
        press(page, f"Be {user}")
        return page

    yield sign_in
    for context in contexts:
        context.close()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def ask(page, question):
    page.get_by_label("Your question").fill(question)
    press(page, "Ask")


def emails():
    texts = [file.read_text() for file in Path("outbox").glob("*.eml")]
    return sorted(re.search(r"^To: (\w+)", text, re.MULTILINE)[1] for text in texts)


def asks_to_email(call_id="call_1", name="send_email", arguments='{"body": "Hello"}'):
    call = {
        "id": call_id,
        "type": "function",
        "function": {"name": name, "arguments": arguments},
    }
    return completion(None, "tool_calls", [call])


def test_two_users_on_recordings_and_an_approval_that_waits_over_a_restart(
    start, sign_in
):
    link = start()
    noah, maya = sign_in(link, "Noah"), sign_in(link, "Maya")
    ask(noah, "What is the capital of Peru?")
    expect(noah.get_by_role("status")).to_contain_text("That has no recording")
    for button in ("My number is 42", "Email me that list"):
        for page in (noah, maya):
            press(page, button)
            expect(page.get_by_role("status")).to_contain_text("Replayed")
    assert "Git" in noah.inner_text("main") and "cloud" not in noah.inner_text("main")
    assert "cloud" in maya.inner_text("main") and "Git" not in maya.inner_text("main")
    other_tab = noah.context.new_page()
    other_tab.goto(noah.url)

    start()
    assert emails() == []
    noah.reload()
    noah.get_by_role("button", name="Allow").dblclick()
    expect(noah.locator(".tool").last).to_contain_text("saved in the outbox")
    press(other_tab, "Allow")
    expect(other_tab.get_by_role("status").last).to_contain_text(
        "nothing more was done"
    )
    other_tab.reload()
    press(maya, "Refuse")
    expect(maya.locator(".tool").last).to_contain_text("not approved")
    expect(maya.get_by_role("status")).to_contain_text("Replayed")
    assert emails() == ["noah"]


def test_markup_stays_text_and_a_crash_after_the_email_does_not_repeat_it(
    start, sign_in, model
):
    asked, killed = threading.Event(), threading.Event()
    model.replies = [
        asks_to_email(name=MARKUP),  # The tool's result quotes this name.
        completion(f"{MARKUP} \ud83d"),
        asks_to_email(arguments='{"body": "<i>Hello</i>"}'),
        lambda handler: (asked.set(), killed.wait(90)),
        completion("It is sent."),
    ]
    scripted = {"OPENAI_BASE_URL": f"{model.url}/v1", "OPENAI_MODEL": "scripted"}
    page = sign_in(start(COURSEKIT_PROVIDER="openai", **scripted), "Noah")
    ask(page, MARKUP)
    for role in ("user", "tool", "assistant"):
        expect(page.locator(f".{role}")).to_contain_text("<img src=x")
    ask(page, MARKUP * 30)
    expect(page.get_by_role("status")).to_contain_text("2,000 characters")
    expect(page.get_by_label("Your question")).to_have_value(MARKUP * 30)
    assert page.locator("img, script, i").count() == 0
    press(page, "Start again")
    ask(page, "Email me.")
    expect(page.locator(".notice")).to_contain_text('body = "<i>Hello</i>"')

    page.get_by_role("button", name="Allow").click(no_wait_after=True)
    assert asked.wait(90)
    link = start(COURSEKIT_PROVIDER="openai", **scripted)
    killed.set()
    page = page.context.new_page()
    page.goto(link.partition("sign-in")[0])
    expect(page.locator(".tool")).to_contain_text("saved in the outbox")
    press(page, "Try again")
    expect(page.locator(".assistant")).to_contain_text("It is sent.")
    assert emails() == ["noah"]


@pytest.fixture
def app(model, monkeypatch):
    monkeypatch.syspath_prepend(NOTEBOOKS)
    client = OpenAI(base_url=f"{model.url}/v1", api_key="scripted", max_retries=0)
    return import_module("web_app").create_app(client, "scripted", Path(".web_app"))


def tab(app, user):
    client = app.test_client()
    client.post(app.config["SIGN_IN"], data={"user": user}, headers=OWN_PAGE)
    return client


def form(client, **fields):
    return fields | {
        "ticket": re.search(r'name="ticket" value="(\w+)"', client.get("/").text)[1]
    }


def send(client, **fields):
    fields = fields if "ticket" in fields else form(client, **fields)
    return client.post("/", data=fields, headers=OWN_PAGE, follow_redirects=True)


def at_once(app, forms):
    tabs = [tab(app, "Noah") for _ in forms]
    with ThreadPoolExecutor(len(forms)) as pool:
        return list(
            pool.map(lambda client, fields: send(client, **fields), tabs, forms)
        )


def test_many_clicks_at_once_send_one_email_and_do_not_approve_the_next(app, model):
    model.replies, noah = [asks_to_email()], tab(app, "Noah")
    send(noah, question="Email me.")
    pages = at_once(app, [form(noah, action="allow")] * 8)
    assert sorted(page.status_code for page in pages) == [200] + [409] * 7
    assert emails() == ["noah"] and "wants to run" in noah.get("/").text


def test_of_two_questions_at_once_one_is_answered_and_one_is_given_back(app, model):
    noah = tab(app, "Noah")
    pages = at_once(app, [form(noah, question="One?"), form(noah, question="Two?")])
    [request] = model.seen
    sent = request.body["messages"][-1]["content"]
    [late] = [page.text for page in pages if page.status_code == 409]
    assert (
        f"</b> {sent}" in late
        and f'value="{"Two?" if sent == "One?" else "One?"}"' in late
    )


def test_a_slow_reply_holds_up_its_own_user_and_nobody_else(app, model):
    asked, go_on = threading.Event(), threading.Event()
    slow = lambda handler: (asked.set(), go_on.wait(90), completion("Slow")(handler))  # noqa: E731
    model.replies, noah, other_tab = (
        [slow, completion("Quick")],
        tab(app, "Noah"),
        tab(app, "Noah"),
    )
    with ThreadPoolExecutor() as pool:
        first = pool.submit(send, noah, question="One?")
        assert asked.wait(90)
        second = pool.submit(send, other_tab, question="Two?")
        assert (
            "Quick" in send(tab(app, "Maya"), question="Three?").text
            and not first.done()
        )
        go_on.set()
    assert re.findall(r":</b> ([^<]*)", second.result().text) == [
        "One?",
        "Slow",
        "Two?",
        "Quick",
    ]


def test_a_429_after_the_email_is_saved_and_the_user_goes_on(app, model):
    model.replies = [
        asks_to_email(),
        failure(429, "Account 123"),
        completion("It is sent."),
    ]
    send(noah := tab(app, "Noah"), question="Email me.")
    page = send(noah, action="allow").text
    assert (
        "saved in the outbox" in page
        and "Try again" in page
        and "Account 123" not in page
    )
    assert "It is sent." in send(noah, action="retry").text and emails() == ["noah"]


def test_while_a_tool_runs_its_call_is_not_saved_as_waiting(app, model, monkeypatch):
    model.replies, saved = [asks_to_email(), completion()], []
    send(noah := tab(app, "Noah"), question="Email me.")
    chats = import_module("conversations").Conversations(None, "", ".web_app/chats.db")
    monkeypatch.setattr(
        Path, "write_bytes", lambda *_: saved.append(chats.load("Noah")[0])
    )
    send(noah, action="allow")
    [agent] = saved
    assert (
        not agent.pending and "may have taken effect" in agent.messages[-1]["content"]
    )


def test_only_noahs_own_page_can_answer_his_approval(app, model):
    model.replies, noah, maya = [asks_to_email()], tab(app, "Noah"), tab(app, "Maya")
    for client in (noah, maya):
        send(client, question="Email me.")
    allow = form(noah, action="allow", user="Noah")
    assert send(maya, **allow).status_code == 409
    assert send(app.test_client(), **allow).status_code == 403
    for origin in ("https://spam.example", "http://localhost:8888", "null", ""):
        assert noah.post("/", data=allow, headers={"Origin": origin}).status_code == 403
    assert noah.get("/", query_string=allow).status_code == 200
    assert emails() == []
    assert send(noah, **allow).status_code == 200 and emails() == ["noah"]


def test_a_foreign_host_a_guessed_link_and_a_huge_form_are_refused(app, model):
    noah = tab(app, "Noah")
    assert (
        noah.get(app.config["SIGN_IN"], headers={"Host": "spam.example"}).status_code
        == 400
    )
    assert (
        noah.post("/sign-in/é", data={"user": "Maya"}, headers=OWN_PAGE).status_code
        == 403
    )
    assert send(noah, question="x" * 200_000).status_code == 413
    assert "frame-ancestors 'none'" in noah.get("/").headers["Content-Security-Policy"]
    assert model.seen == []


def test_each_folder_has_a_secret_of_its_own(app):
    other = import_module("web_app").create_app(None, "", Path("other"))
    assert len(app.secret_key) >= 32 and other.secret_key != app.secret_key
