"""The chat, the finder and stopped widgets in Chromium, on a laptop and on a phone."""

import mimetypes
from contextlib import suppress
from threading import Event
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from playwright.sync_api import expect

from classroom.tests.real_lab import choose, jupyterlab
from coursekit.folder.lessons import lesson_files
from tests.connection.fakes import chunk, events, failure, serve
from tests.loopback import serving

WIDGET = """
import os, time, openai
from coursekit import Agent
from coursekit.course.widgets import Chat, Finder
from coursekit.tools import send_email

def wait_for(file: str) -> str:
    "Wait until a file exists."
    while not os.path.exists(file):
        time.sleep(0.05)
    return "It is there."

client = openai.OpenAI(base_url="{url}", api_key="none", max_retries=0)
agent = Agent(client, "scripted", [send_email, wait_for], stream=True)
{kind}(agent, ["Offered?", "Another?"])
"""
OTHER_WIDGETS = """
from coursekit.course.forms import InstallButton, KeyForm, ProgressTable
from coursekit.course.widgets import progress

display(InstallButton(), KeyForm(), ProgressTable())
list(progress("abc"));
"""
# The model answers only once the site's server has let "/hold" go.
IN_THE_BROWSER = """
import requests
from coursekit import Agent
from coursekit.course.scripted import client_for, says
from coursekit.course.widgets import Chat

def echo(request):
    requests.get("{url}/hold")
    question = request["messages"][-1]["content"]
    return says("You said " + question + "." + "\\n\\nAnd more." * 9)

Chat(Agent(client_for(echo), "scripted"))
"""
ADVICE = "This widget is not running. Run the cells above it, and then run this cell."
SCREENS = {
    "laptop": {"viewport": {"width": 1200, "height": 700}},
    "phone": {"viewport": {"width": 390, "height": 700}, "has_touch": True},
}
server = pytest.fixture(serve, name="server")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("chat")


@pytest.fixture(scope="module")
def lab(folder, tmp_path_factory):
    with jupyterlab(folder, tmp_path_factory.mktemp("jupyter")) as server:
        yield server


@pytest.fixture
def screen():
    return "laptop"


@pytest.fixture
def start(browser, lab, folder, server, screen, tmp_path):
    """Run a notebook with a widget whose model is `server`, and give the widget."""
    page = browser.new_page(**SCREENS[screen])

    def start(kind="Chat", more_code=""):
        notebook = nbformat.read(lesson_files()[0], 4)
        notebook.cells = [
            nbformat.v4.new_code_cell(WIDGET.format(url=server.url, kind=kind)),
            nbformat.v4.new_code_cell(more_code),
            nbformat.v4.new_markdown_cell("More of the lesson.\n\n" * 40),
        ]
        name = f"{tmp_path.name}.ipynb"
        nbformat.write(notebook, folder / name)

        page.set_viewport_size(SCREENS["laptop"]["viewport"])  # for the menu
        page.goto(f"{lab['url']}lab/tree/{name}?token={lab['token']}&reset")
        run_all(page)
        page.keyboard.press("Control+b")  # This hides the list of files.
        page.set_viewport_size(SCREENS[screen]["viewport"])
        return page.locator(".course-chat")

    yield start
    page.close()


def run_all(page):
    expect(page.get_by_text("| Idle")).to_be_visible()
    choose(page, "Run", "Run All Cells")
    expect(page.locator(".course-chat:not(.stopped-widget) input")).to_be_attached()
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)


def save_and_reload(page):
    with page.expect_response("**/checkpoints?*"):
        page.locator("[data-command='docmanager:save']").first.click()
    page.reload()


def press(chat, name):
    """A new button ignores clicks for half a second, in case of a double click."""
    button = chat.get_by_role("button", name=name, exact=True)
    button.scroll_into_view_if_needed()
    chat.page.wait_for_timeout(700)
    if chat.page.evaluate("navigator.maxTouchPoints"):
        button.tap()
    else:
        button.click()


def box(chat):
    return chat.get_by_placeholder("Ask your own question")


def queue(chat):
    return chat.locator(".question-queue > div")


def ending(reason, **delta):
    return {"choices": [{"index": 0, "delta": delta, "finish_reason": reason}]}


def says(text):
    return events(chunk(text), ending("stop"))


def calls(name, arguments):
    call = {"id": "c1", "function": {"name": name, "arguments": arguments}}
    return events(ending("tool_calls", tool_calls=[call]))


def sends():
    return calls("send_email", '{"to": "a@example.com", "body": "Hi"}')


def held(reply, until):
    """Give a reply that comes only once the event `until` is set."""

    def answer(handler):
        until.wait(90)
        with suppress(OSError):  # The kernel may be gone.
            reply(handler)

    return answer


def asked(server):
    return [seen.body["messages"][-1]["content"] for seen in server.seen]


@pytest.mark.parametrize(("kind", "screen"), [("Chat", "laptop"), ("Finder", "phone")])
def test_nothing_that_is_typed_is_lost_or_joined(start, server, kind):
    chat = start(kind)
    go = Event()
    server.replies = [
        held(says("**1250*3**"), go),
        *map(says, ["Two", "Three", "Four"]),
    ]

    box(chat).press_sequentially("first\nsecond\n<b>third\n<b>third\nand half of")
    expect(chat).to_contain_text("Waiting for the model")
    expected = ["Queued second", "Queued <b>third", "Queued <b>third"]
    expect(queue(chat)).to_have_text(expected, use_inner_text=True)

    go.set()
    expect(chat).to_contain_text("Four")
    expect(chat.locator("strong")).to_have_text("1250*3")
    expect(queue(chat)).to_have_count(0)

    chat.page.keyboard.type(" the last")  # The box has kept the cursor.
    press(chat, "Ask")
    expect(chat.get_by_text("and half of the last")).to_be_visible()
    expect(chat).to_contain_text("Four")
    assert asked(server) == [
        *["first", "second", "<b>third", "<b>third"],
        "and half of the last",
    ]


def test_shift_and_enter_asks_and_does_not_run_the_cell(start, server):
    chat = start()
    server.replies = [says("Hello")]
    box(chat).fill("Hi")
    box(chat).press("Shift+Enter")
    expect(chat).to_contain_text("Hello")


@pytest.mark.parametrize("screen", ["phone"])
def test_refuse_and_then_allow_with_a_question_in_the_queue(start, server, folder):
    chat = start()
    go = Event()
    server.replies = [sends(), says("Not sent"), held(sends(), go)]
    server.replies += [says("It went"), failure(401, "Wrong key")]
    press(chat, "Offered?")
    press(chat, "Refuse")
    press(chat, "Offered?")
    expect(chat).to_contain_text("Waiting for the model")
    box(chat).press_sequentially("Thanks\n")

    go.set()
    expect(chat.get_by_role("button", name="Allow")).to_be_in_viewport()
    save_and_reload(chat.page)  # The kernel lives on, and so does the widget.
    expect(queue(chat)).to_contain_text("Thanks")
    press(chat, "Allow")
    expect(chat).to_contain_text("Wrong key")
    expect(chat.get_by_role("button", name="Try again")).to_have_count(0)
    expect(chat.page.get_by_text(ADVICE)).to_have_count(0)
    assert server.seen[2].body == server.seen[0].body
    assert len(list(folder.glob("outbox/*"))) == 1


def test_a_call_shows_while_it_runs(start, server, folder):
    chat = start()
    server.replies = [calls("wait_for", '{"file": "go"}'), says("Done")]
    press(chat, "Offered?")
    expect(chat).to_contain_text("Running wait_for")
    expect(chat).to_contain_text('wait_for({"file": "go"})')
    expect(chat).not_to_contain_text("tool result")

    (folder / "go").touch()
    expect(chat).to_contain_text("It is there.")


@pytest.mark.parametrize("screen", SCREENS)
@pytest.mark.parametrize("kind", ["Chat", "Finder"])
def test_each_reply_starts_on_the_screen(start, server, kind):
    chat = start(kind)
    for number, lines in enumerate([1, 60, 1, 8, 60, 60, 1]):
        server.replies = [says(f"Reply {number}.\n\n" + "And more.\n\n" * lines)]
        if number == 1:
            press(chat, "Offered?")
        else:
            box(chat).press_sequentially("Go on\n")
        expect(chat.get_by_text(f"Reply {number}.")).to_be_attached()
        expect(chat).not_to_contain_text("Waiting for the model")
        expect(chat.get_by_text(f"Reply {number}.")).to_be_in_viewport(ratio=1)
    expect(box(chat)).to_be_in_viewport(ratio=1)


def test_a_reader_who_scrolls_away_is_left_there(start, server):
    chat = start()
    go = Event()
    server.replies = [held(says("At last"), go)]
    press(chat, "Offered?")
    expect(chat).to_contain_text("Waiting for the model")
    chat.page.mouse.wheel(0, 2000)
    expect(chat).not_to_be_in_viewport()

    go.set()
    expect(chat.get_by_role("button", name="Another?")).to_be_attached()
    expect(chat).not_to_be_in_viewport()


def test_after_a_restart_and_a_reload_each_widget_says_to_run_its_cell(start, server):
    chat = start(more_code=OTHER_WIDGETS)
    page = chat.page
    advice = page.get_by_text(ADVICE)
    go = Event()
    server.replies = [held(says("Too late"), go)]
    box(chat).press_sequentially("first\nsecond\n")
    expect(chat).to_contain_text("Waiting for the model")
    expect(advice).to_have_count(0)

    choose(page, "Kernel", "Restart Kernel…")
    page.get_by_role("button", name="Confirm Kernel Restart").click()
    expect(advice).to_have_count(5)
    go.set()
    expect(queue(chat)).to_have_text("Not asked second", use_inner_text=True)
    box(chat).press_sequentially("third\n")
    expect(box(chat)).to_have_value("third")

    save_and_reload(page)
    expect(advice).to_have_count(5)
    expect(page.locator(".jp-OutputArea", has_text="model not found")).to_have_count(0)

    run_all(page)
    expect(advice).to_have_count(0)
    choose(page, "Kernel", "Shut Down Kernel")
    expect(advice).to_have_count(5)


@pytest.fixture
def site(builds):
    """The browser edition. A request for /hold waits for the event `go`."""
    built = builds / "today"

    def answer(handler):
        file = built / unquote(urlsplit(handler.path).path).lstrip("/")
        if file.name == "hold":
            server.go.wait(90)
            handler.reply(200)
        elif file.is_file():
            kind, _ = mimetypes.guess_type(file)
            handler.reply(200, file.read_bytes(), kind or "application/octet-stream")
        else:
            handler.reply(404)

    with serving(answer) as server:
        server.go = Event()
        yield server


def test_the_browser_edition_on_a_phone(browser, site):
    page = browser.new_page(**SCREENS["phone"])
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(f"{site.url}/run/lab/index.html?path=my-lessons/00-start-here.ipynb")
    tab = "window.jupyterapp?.shell.currentWidget"
    page.wait_for_function(f"{tab}?.sessionContext?.isReady")
    codes = [IN_THE_BROWSER.format(url=site.url), OTHER_WIDGETS]
    page.evaluate(
        f"""codes => {{
            const notebook = {tab}.model.sharedModel;
            const cells = codes.map(source => ({{cell_type: "code", source}}));
            notebook.insertCells(0, cells);
            notebook.deleteCellRange(codes.length, notebook.cells.length);
        }}""",
        codes,
    )

    def run(command):
        page.evaluate(f"void jupyterapp.commands.execute('notebook:{command}')")

    run("run-all-cells")
    chat = page.locator(".course-chat")
    expect(page.get_by_text("3 of 3")).to_be_attached()
    box(chat).tap()
    page.keyboard.type("first\nsecond\nthird")
    press(chat, "Ask")
    expect(chat).to_contain_text("Waiting for the model")
    expect(queue(chat)).to_have_text(
        ["Queued second", "Queued third"], use_inner_text=True
    )
    site.go.set()
    expect(chat.get_by_text("You said third.")).to_be_in_viewport()
    expect(chat.get_by_text("You said")).to_have_count(3)

    advice = page.get_by_text(ADVICE)
    expect(advice).to_have_count(0)
    run("restart-kernel")
    page.get_by_role("button", name="Confirm Kernel Restart").tap()
    expect(advice).to_have_count(5)

    page.wait_for_function(f"!{tab}.model.dirty")  # It saves by itself.
    page.reload()
    expect(advice).to_have_count(5)
    page.wait_for_function(f"{tab}?.sessionContext?.isReady")
    run("run-all-cells")
    expect(box(chat)).to_be_attached()
    expect(advice).to_have_count(0)

    assert [url for url in addresses if site.url not in url] == []
    page.close()
