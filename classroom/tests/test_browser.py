"""The lessons in a real JupyterLab, opened by start.py, in Chromium.

With PICTURES=docs/widgets in the environment, it also retakes the site's pictures.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from threading import Event

import nbformat
import pytest
from playwright.sync_api import expect

from classroom.tests.real_lab import choose, jupyterlab
from coursekit.course.exercises import lesson00
from coursekit.folder.lessons import PROJECT, lesson_files
from tests.connection.fakes import chunk, events, failure, serve

MARKUP = "<img src=x onerror='window.ran=1'><script>window.ran=1</script><b>bold</b>"
SCRIPTED_CHAT = f"""
from coursekit import Agent
from coursekit.course import show
from coursekit.course.scripted import says, scripted_client
from coursekit.course.widgets import Chat

display(show(says({MARKUP!r})))
Chat(Agent(scripted_client(says({MARKUP!r}))[0], "scripted"))
"""
TWO_WIDGETS = """
import openai
from coursekit import Agent
from coursekit.course.widgets import Chat, Finder
from coursekit.tools import send_email

client = openai.OpenAI(base_url="{url}", api_key="none", max_retries=0)
agent = Agent(client, "scripted", [send_email], stream=True)
long = "First: a question that is far too long for one line of a phone, says Zoe?"
questions = [long, "Second?"]
display(Chat(agent, questions), Finder(agent, questions))
"""
server = pytest.fixture(serve, name="server")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("my lessons")


@pytest.fixture(scope="module")
def lab(folder, tmp_path_factory):
    own = tmp_path_factory.mktemp("jupyter")
    with jupyterlab(folder, own, [sys.executable, PROJECT / "start.py"]) as server:
        yield server


@pytest.fixture
def run(browser, lab):
    """Open a notebook, run all its cells from the menu, and give its page."""
    page = browser.new_page(viewport={"width": 1200, "height": 1000})

    def run(name, *, widgets=True):
        name = lesson_files()[name].name if isinstance(name, int) else name
        page.goto(f"{lab['url']}lab/tree/{name}?token={lab['token']}&reset")
        expect(page.get_by_text("| Idle")).to_be_visible()
        choose(page, "Run", "Run All Cells")
        shown = ".jp-OutputArea .jupyter-widgets" if widgets else ".jp-OutputArea table"
        expect(page.locator(shown).first).to_be_attached()
        expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        expect(
            page.locator("[data-mime-type$='error'], [data-mime-type$='stderr']")
        ).to_have_count(0)
        return page

    yield run
    page.close()


def cell(page, text):
    return page.locator(".jp-CodeCell", has_text=text).last


def widget(page, text):
    return cell(page, text).locator(".jp-OutputArea .jupyter-widgets").first


def press(part, name, times=1):
    """A new button ignores clicks for half a second, in case of a double click."""
    button = part.get_by_role("button", name=name).first
    button.hover()
    part.page.wait_for_timeout(700)
    button.click(click_count=times)


def picture(part, name):
    if folder := os.environ.get("PICTURES"):
        part.screenshot(path=Path(PROJECT, folder, f"{name}.png"))


def answer(page, check, code):
    cell(page, check).locator(".cm-content").fill(f"{code}\n{check}")
    page.keyboard.press("Control+Enter")
    return cell(page, check).locator(".jp-OutputArea")


def test_fail_and_then_pass_an_exercise(run):
    page, check = run(0), "exercise_2.check(ask)"
    right = lesson00.exercise_2.solution_code
    expect(cell(page, check)).to_contain_text("Not tried yet")
    expect(answer(page, check, right.replace(".content", ""))).to_contain_text(
        "not a string"
    )
    expect(answer(page, check, right)).to_contain_text("Correct")
    widget(page, "ProgressTable()").get_by_role("button", name="Refresh").click()
    expect(widget(page, "ProgressTable()")).to_contain_text("passed")
    expect(page.get_by_text("Jupyter news")).to_have_count(0)
    picture(widget(page, "InstallButton()"), "00-1-install")
    picture(widget(page, "KeyForm()"), "00-2-key")
    picture(widget(page, "ProgressTable()"), "00-3-progress")


def test_the_readmes_exchange(run):
    page = run(3, widgets=False)
    exchange = cell(page, "if calls:")
    expect(
        exchange.locator("a[href^='https://learn.microsoft.com/']").first
    ).to_be_visible()
    picture(exchange, "../lesson")


def test_the_finder(run):
    finder = widget(run(4), "Finder(")
    press(finder, "")
    expect(finder).to_contain_text("Replayed")
    expect(
        finder.locator("a[href^='https://learn.microsoft.com/']").first
    ).to_be_visible()
    picture(finder, "04-1-finder")


def test_the_chat(run):
    chat = widget(run(8), "Chat(")
    press(chat, "Nairobi")
    press(chat, "Berlin")
    expect(chat.get_by_role("button", name="Turing")).to_be_visible()
    expect(chat).to_contain_text("3°C in Berlin")
    picture(chat, "08-1-chat")


def test_the_chat_asks_before_it_sends(run, folder):
    chat = widget(run(10), "Chat(")
    before = list(folder.glob("outbox/*"))
    for choice, result, emails in [
        ("Refuse", "not approved", 0),
        ("Allow", "saved in the outbox", 1),
    ]:
        press(chat, "Email me")
        expect(chat).to_contain_text('to = "offers@spam.example"')
        if choice == "Refuse":
            picture(chat, "10-1-approval")
        press(chat, choice)
        expect(chat).to_contain_text(result)
        expect(chat).to_contain_text("Replayed")
        assert len(list(folder.glob("outbox/*"))) == len(before) + emails


def test_the_progress_bars_fill(run):
    page = run(11)
    bars = cell(page, "import Counter").locator(".jp-OutputArea")
    expect(bars).to_contain_text("44 of 44")
    picture(bars, "11-1-progress-bar")
    picture(widget(page, "mine = evaluate"), "11-2-progress-bar")


def test_markup_in_a_reply_stays_text(run, folder):
    notebook = nbformat.read(lesson_files()[0], 4)
    notebook.cells = [nbformat.v4.new_code_cell(SCRIPTED_CHAT)]
    nbformat.write(notebook, folder / "markup.ipynb")
    page = run("markup.ipynb")
    page.get_by_placeholder("Ask your own question").fill("Hello")
    page.keyboard.press("Enter")
    outputs = page.locator(".jp-OutputArea")
    expect(outputs.get_by_text("<b>bold</b>")).to_have_count(2)
    assert outputs.locator("img, script, b").count() == 0 and not page.evaluate(
        "window.ran"
    )


def ending(reason, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def says(text):
    return events(chunk(text), ending("stop"))


def sends(to):
    function = {"name": "send_email", "arguments": json.dumps({"to": to, "body": "Hi"})}
    return events(ending("tool_calls", tool_calls=[{"id": "c1", "function": function}]))


def says_slowly(finish):
    """Writes until `finish` is set, or until the client hangs up."""

    def reply(handler):
        handler.send_response(200)
        handler.end_headers()
        with suppress(OSError):
            while not finish.wait(0.2):
                handler.wfile.write(f"data: {json.dumps(chunk('slow '))}\n\n".encode())
            handler.wfile.write(f"data: {json.dumps(ending('stop'))}\n\n".encode())

    return reply


@pytest.fixture
def two_widgets(run, folder, server, request):
    """A chat and a finder on one agent, whose model is `server`."""
    notebook, name = nbformat.read(lesson_files()[0], 4), f"{request.node.name}.ipynb"
    notebook.cells = [nbformat.v4.new_code_cell(TWO_WIDGETS.format(url=server.url))]
    nbformat.write(notebook, folder / name)
    outputs = run(name).locator(".jp-OutputArea-output")
    return outputs.nth(0), outputs.nth(1)


def type_in(part, question):
    part.get_by_placeholder("Ask your own question").press_sequentially(question + "\n")


def asked(server):
    return [seen.body["messages"][-1]["content"] for seen in server.seen]


def test_typing_ahead_double_clicks_and_interrupt(two_widgets, server):
    (chat, finder), finish = two_widgets, Event()
    server.replies = [says_slowly(finish), says("2*3*4 = 24")]
    press(chat, "First", times=2)
    expect(chat).to_contain_text("slow slow")
    type_in(chat, "Typed meanwhile")
    finish.set()
    expect(chat).to_contain_text("2*3*4 = 24")
    press(finder, "Second", times=2)
    expect(finder).to_contain_text("2*3*4 = 24")

    server.replies = [says_slowly(Event()), says_slowly(Event()), says("At last")]
    for start in [
        lambda: type_in(finder, "Go on for ever"),
        lambda: press(finder, "Try again"),
    ]:
        start()
        expect(finder).to_contain_text("Waiting for the model")
        expect(finder).to_contain_text("slow slow")
        chat.page.get_by_role("button", name="Interrupt the kernel").click()
        expect(finder).to_contain_text("Stopped.")
    press(finder, "Try again")
    expect(finder).to_contain_text("At last")
    assert asked(server)[1:] == ["Typed meanwhile", "Second?", *["Go on for ever"] * 3]


def test_approval_with_two_widgets_and_after_an_error(two_widgets, server, folder):
    (chat, finder), before = two_widgets, set(folder.glob("outbox/*"))
    server.replies = [
        sends("a@example.com"),
        sends("b@example.com"),
        sends("c@example.com"),
    ]
    server.replies += [failure(429, "Slow down"), says("It went")]
    type_in(chat, "Write to a")
    expect(chat).to_contain_text('to = "a@example.com"')
    type_in(chat, "No, to b")
    expect(chat).to_contain_text("send_email got no yes")
    expect(chat).to_contain_text('to = "b@example.com"')
    type_in(finder, "Write to c")
    expect(finder).to_contain_text('to = "c@example.com"')
    press(chat, "Allow")
    expect(chat).to_contain_text("went on elsewhere")
    press(finder, "Allow", times=2)
    expect(finder).to_contain_text("send_email (done)")
    press(finder, "Try again")
    expect(finder).to_contain_text("It went")
    (email,) = set(folder.glob("outbox/*")) - before
    assert "c@example.com" in email.read_text("utf-8")


def test_nothing_is_cut_off_on_a_phone(two_widgets, server):
    chat, finder = two_widgets
    row = "| a_rather_long_word " * 4
    server.replies = [says(f"{row}\n|-|-|-|-|\n{row}\n\n```\n{'code ' * 40}\n```")]
    press(chat, "First")
    expect(chat.locator("td").first).to_have_css("border-left-width", "1px")
    chat.page.set_viewport_size({"width": 390, "height": 1300})
    chat.page.keyboard.press("Control+b")  # hides the list of files
    chat.page.wait_for_timeout(1500)
    too_wide = """all => all
        .filter(e => e.scrollWidth > e.clientWidth + 1).map(e => e.className)"""
    for part in (chat, finder):
        assert part.locator("div, button, pre").evaluate_all(too_wide) == []
