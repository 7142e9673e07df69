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

from coursekit.course.exercises.lesson13 import SOLUTIONS
from coursekit.course.learners_file import FILE, starter_with
from coursekit.folder.lessons import NOTEBOOKS, hand_out
from tests.connection.fakes import failure, server  # noqa: F401 (a fixture)
from tests.course.web_lesson import CAPSTONE_SECTION, make_the_lessons_edit
from tests.loopback import as_events

MARKUP = (
    "\"><img src=x onerror='window.ran=1'><script>window.ran=1</script><i>{{ 7*7 }}</i>"
)
OWN_PAGE = {"Origin": "http://localhost"}
NOT_FOR_STUDENTS = re.compile(r"[{}]|\\n|\*\*|\w_\w|Tell the user|call again")
SCREENS = {
    "laptop": {"viewport": {"width": 1280, "height": 720}},
    "phone": {
        "viewport": {"width": 360, "height": 640},
        "is_mobile": True,
        "has_touch": True,
    },
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    hand_out(tmp_path)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def model(server):  # noqa: F811
    server.replies = [says("Hi")]
    return server


@pytest.fixture
def start():
    """Run a command of the lesson's and give its link. It kills the one before."""
    running = []
    port = "0"

    def stop():
        for process in running:
            process.kill()
            process.communicate()
        running.clear()

    def start(arguments="web_app.py", model=None):
        nonlocal port
        stop()
        env = dict(os.environ)
        if model:
            env["COURSEKIT_PROVIDER"] = "openai"
            env["OPENAI_BASE_URL"] = f"{model.url}/v1"
            env["OPENAI_MODEL"] = "scripted"

        command = [sys.executable, *arguments.split(), "--port", port]
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=env)
        running.append(process)
        link = next(line.split()[-1] for line in process.stdout if "/sign-in/" in line)
        port = re.match(r"http://127\.0\.0\.1:(\d+)/", link)[1]
        return link

    start.stop = stop
    yield start
    stop()


@pytest.fixture
def sign_in(browser):
    """Give a user's page. The test fails if its script does, or breaks the policy."""
    contexts = []
    faults = []

    def note_violation(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    def sign_in(link, user, **options):
        context = browser.new_context(**options)
        contexts.append(context)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", note_violation)

        page = context.new_page()
        page.goto(link)
        expect(page.get_by_text("This is a stand-in for sign-in")).to_be_visible()
        press(page, f"Be {user}")
        return page

    yield sign_in
    for context in contexts:
        context.close()
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name)


def press(page, name):
    """Click a button, and wait until the app has dealt with it."""
    with page.expect_response(lambda response: response.request.method == "POST"):
        button(page, name).click()
    expect(button(page, "Start again")).to_be_enabled()


def ask(page, question):
    page.get_by_label("Your question").fill(question)
    press(page, "Ask")


def emails():
    texts = [file.read_text() for file in Path("outbox").glob("*.eml")]
    return sorted(re.search(r"^To: (\w+)", text, re.MULTILINE)[1] for text in texts)


def streams(*parts, finish):
    """A streamed reply. A part is a delta, or an event for which the reply waits."""

    def reply(handler):
        def write(delta, finish_reason=None):
            choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
            handler.wfile.write(as_events([{"choices": [choice]}]).encode())

        handler.send_response(200)
        handler.send_header("content-type", "text/event-stream")
        handler.end_headers()
        for part in parts:
            if isinstance(part, threading.Event):
                part.wait(90)
            else:
                write(part)
        write({}, finish)

    return reply


def says(*parts):
    deltas = [{"content": part} if isinstance(part, str) else part for part in parts]
    return streams(*deltas, finish="stop")


def asks_to_email(*waits, name="send_email", arguments='{"body": "Hello"}'):
    function = {"name": name, "arguments": arguments}
    call = {"index": 0, "id": "call_1", "type": "function", "function": function}
    return streams(*waits, {"tool_calls": [call]}, finish="tool_calls")


def test_two_users_on_recordings_and_an_approval_that_waits_over_a_restart(
    start, sign_in
):
    link = start()
    noah = sign_in(link, "Noah")
    maya = sign_in(link, "Maya", java_script_enabled=False)
    ask(noah, "What is the capital of Peru?")
    expect(noah.get_by_role("status")).to_contain_text("That has no recording")
    expect(button(noah, "Try again")).to_have_count(0)
    for name in ("My number is 42", "Email me that list"):
        for page in (noah, maya):
            press(page, name)
            expect(page.get_by_role("status")).to_contain_text("Replayed")
    assert "Git" in noah.inner_text("main") and "cloud" not in noah.inner_text("main")
    assert "cloud" in maya.inner_text("main") and "Git" not in maya.inner_text("main")
    other_tab = noah.context.new_page()
    other_tab.goto(noah.url)

    start()
    assert emails() == []
    noah.reload()
    button(noah, "Allow").dblclick()
    expect(noah.locator(".tool").last).to_contain_text("Done: Send email")
    expect(button(noah, "Start again")).to_be_enabled()
    press(other_tab, "Allow")
    expect(other_tab.locator("#notices")).to_contain_text("nothing more was done")
    press(maya, "Refuse")
    expect(maya.locator(".tool").last).to_contain_text("Not done, because you refused")
    expect(maya.get_by_role("status")).to_contain_text("Replayed")
    assert emails() == ["noah"]


SLOW_TOOL = """
import time
from pathlib import Path


def get_completed(student_id: int):
    while not Path("go on").exists():
        time.sleep(0.05)
    return ["Git"]
"""


def make_the_tool_slow():
    """It then runs until there is a file named "go on"."""
    with Path("conversations.py").open("a") as file:
        file.write(SLOW_TOOL)


@pytest.mark.parametrize("screen", SCREENS)
def test_a_slow_turn_shows_each_step_in_every_tab(screen, start, sign_in, model):
    call_now = threading.Event()
    close_the_bold = threading.Event()
    model.replies = [
        asks_to_email(call_now, name="get_completed", arguments="{}"),
        says("You have **one**:\n\n- **Gi", close_the_bold, "t**"),
    ]
    make_the_tool_slow()
    page = sign_in(start(model=model), "Noah", **SCREENS[screen])
    box = page.get_by_label("Your question")
    box.fill("What have I finished?")
    box.press("Enter")
    expect(page.locator(".working")).to_contain_text("of at most 120")
    box.fill("typed meanwhile")
    box.press("Enter")

    other_tab = page.context.new_page()
    other_tab.goto(page.url)
    tabs = (page, other_tab)
    for tab in tabs:
        expect(tab.locator(".user")).to_have_text("What have I finished?")
        expect(tab.locator("button:enabled")).to_have_count(0)

    call_now.set()
    for tab in tabs:
        expect(tab.locator(".tool")).to_have_text("Running: Get completed")

    Path("go on").touch()
    for tab in tabs:
        expect(tab.locator(".assistant strong")).to_have_text("one")
        assert not NOT_FOR_STUDENTS.search(tab.inner_text("main"))
    page.screenshot(path="writing.png")

    close_the_bold.set()
    for tab in tabs:
        expect(tab.locator(".assistant li strong")).to_have_text("Git")
        expect(tab.locator(".tool")).to_have_text("Done: Get completed")
        expect(button(tab, "Ask")).to_be_enabled()
    expect(box).to_have_value("typed meanwhile")
    assert len(model.seen) == 2


@pytest.mark.parametrize("screen", SCREENS)
def test_after_allow_and_refuse_the_page_says_which_mail_went(
    screen, start, sign_in, model
):
    model.replies = [
        asks_to_email(arguments=r'{"body": "Dear Noah,\n\nWell done."}'),
        asks_to_email(arguments='{"body": "%s"}' % ("Again" * 30)),
        says("Nothing was sent."),
    ]
    page = sign_in(start(model=model), "Noah", **SCREENS[screen])
    ask(page, "Email me.")
    assert not NOT_FOR_STUDENTS.search(page.inner_text("main"))
    button(page, "Allow").dblclick(delay=100)
    expect(page.locator(".call")).to_contain_text("Again")
    expect(button(page, "Refuse")).to_be_in_viewport()
    page.screenshot(path="approval.png")
    press(page, "Refuse")

    done = re.compile(r"^Done: Send email\s+Body: Dear Noah,\s+Well done.")
    refused = re.compile("^Not done, because you refused: Send email")
    expect(page.locator(".tool")).to_have_text([done, refused])
    expect(page.locator(".assistant")).to_be_in_viewport()
    assert not NOT_FOR_STUDENTS.search(page.inner_text("main"))
    assert (
        page.evaluate("document.documentElement.scrollWidth")
        <= page.viewport_size["width"]
    )
    assert emails() == ["noah"]
    page.screenshot(path="refused.png")


def test_a_hung_model_meets_the_limit_and_a_dead_app_loses_no_question(
    start, sign_in, model
):
    too_late = threading.Event()
    model.replies = [says(too_late, "Late"), says("Hi")]
    page = sign_in(start("web_app.py --limit 3", model), "Noah")
    ask(page, "Hello?")
    expect(page.get_by_role("status")).to_contain_text("That took too long")
    too_late.set()

    start.stop()
    page.get_by_label("Your question").fill("Are you there?")
    button(page, "Ask").click()
    expect(page.get_by_role("alert")).to_contain_text("The app does not answer")
    expect(page.get_by_label("Your question")).to_have_value("Are you there?")

    start(model=model)
    press(page, "Try again")
    expect(page.locator("#messages .card")).to_have_text(["Hello?", "Hi"])
    expect(page.get_by_role("alert")).to_be_hidden()


def test_markup_stays_text_and_a_crash_after_the_email_does_not_repeat_it(
    start, sign_in, model
):
    asked = threading.Event()
    killed = threading.Event()
    model.replies = [
        asks_to_email(name=MARKUP),
        says(f"{MARKUP} ![a](http://127.0.0.1/a.png) \ud83d"),
        asks_to_email(arguments='{"body": "<i>Hello</i>"}'),
        lambda handler: (asked.set(), killed.wait(90)),
        says("It is sent."),
    ]
    page = sign_in(start(model=model), "Noah")
    ask(page, MARKUP)
    for role in ("user", "tool", "assistant"):
        expect(page.locator(f".{role}")).to_contain_text("<img src=x")
    ask(page, MARKUP * 30)
    expect(page.get_by_role("status")).to_contain_text("2,000 characters")
    expect(page.get_by_label("Your question")).to_have_value(MARKUP * 30)
    assert page.locator("img, script:not([src='/static/chat.js']), i").count() == 0
    press(page, "Start again")
    ask(page, "Email me.")
    expect(page.locator(".call")).to_contain_text("Body: <i>Hello</i>")

    button(page, "Allow").click()
    assert asked.wait(90)
    start(model=model)
    killed.set()
    press(page, "Try again")  # The page comes back with no reload.
    expect(page.locator(".tool")).to_contain_text("Done: Send email")
    expect(page.locator(".assistant")).to_contain_text("It is sent.")
    assert emails() == ["noah"]


def test_the_lessons_steps_put_the_capstone_behind_the_app(start, sign_in):
    Path(FILE).write_text(starter_with({1: SOLUTIONS[1]}), "utf-8")
    make_the_lessons_edit()
    steps = dict(re.findall(r"^(\d)\. (.*)", CAPSTONE_SECTION, re.MULTILINE))
    [command] = re.findall("`python (.*?)`", steps["3"])

    def follow(step, page):
        for name in re.findall(r"\*\*(.*?)\*\*", steps[step]):
            if name == "Be someone else":
                page.get_by_role("link", name=name).click()
            else:
                press(page, name)
        assert not NOT_FOR_STUDENTS.search(page.inner_text("main"))
        return page.locator(".assistant").last

    link = start(command)
    page = sign_in(link, "Maya", **SCREENS["phone"])
    page.goto(link)
    expect(follow("4", page)).to_contain_text("(Scripted model) Booked: PY101")

    page.goto(start(command))
    expect(follow("5", page)).to_contain_text("You have no seat in PY101.")
    expect(page.locator(".tool")).to_contain_text("Failed: Cancel seat")
    press(page, "Find the classes")
    expect(page.locator(".assistant").last).to_contain_text("Monday, Seats: 2")
    expect(page.locator(".assistant").last).to_be_in_viewport(ratio=1)
    page.screenshot(path="capstone.png")

    expect(follow("6", page)).to_contain_text("Bookings: PY101")
    press(page, "Cancel my seat")
    press(page, "Allow")
    press(page, "Find the classes")
    expect(page.locator(".assistant").last).to_contain_text("Monday, Seats: 3")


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
    assert emails() == ["noah"] and "Needs your approval" in noah.get("/").text


def test_of_two_questions_at_once_one_is_answered_and_one_is_given_back(app, model):
    noah = tab(app, "Noah")
    pages = at_once(app, [form(noah, question="One?"), form(noah, question="Two?")])
    [request] = model.seen
    sent = request.body["messages"][-1]["content"]
    not_sent = "Two?" if sent == "One?" else "One?"

    [late] = [page.text for page in pages if page.status_code == 409]
    assert f'value="{not_sent}"' in late
    assert f'"card user">{sent}<' in noah.get("/").text


def test_a_slow_reply_holds_up_no_page_and_no_other_user(app, model):
    asked = threading.Event()
    go_on = threading.Event()

    def slow(handler):
        asked.set()
        says(go_on, "Slow")(handler)

    model.replies = [slow, says("Quick")]
    other_tab = tab(app, "Noah")
    with ThreadPoolExecutor() as pool:
        first = pool.submit(send, tab(app, "Noah"), question="One?")
        assert asked.wait(90)
        busy_page = other_tab.get("/").text
        second = send(other_tab, question="Two?", ticket="")
        mayas = send(tab(app, "Maya"), question="Three?")
        assert not first.done()
        go_on.set()

    assert "One?" in busy_page and not re.search(r'"ticket" value="\w', busy_page)
    assert "still working" in second.text and 'value="Two?"' in second.text
    assert "Quick" in mayas.text and "Slow" in first.result().text


def test_a_429_after_the_email_is_saved_and_the_user_goes_on(app, model):
    model.replies = [
        asks_to_email(),
        failure(429, "Account 123"),
        says("It is sent."),
    ]
    send(noah := tab(app, "Noah"), question="Email me.")
    page = send(noah, action="allow").text
    assert (
        "Done: Send email" in page and "Try again" in page and "Account 123" not in page
    )
    assert "It is sent." in send(noah, action="retry").text and emails() == ["noah"]


def test_while_a_tool_runs_its_call_is_not_saved_as_waiting(app, model, monkeypatch):
    model.replies, saved = [asks_to_email(), says("Hi")], []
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
