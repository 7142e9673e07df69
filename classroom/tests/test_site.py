"""The web site, built and served under a sub-path. Chromium reaches no other host."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import (
    BaseHTTPRequestHandler,
    SimpleHTTPRequestHandler,
    ThreadingHTTPServer,
)

import nbformat
import pytest
from playwright.sync_api import expect

from classroom import website
from classroom.recorder import CHECK_LINE, exercises_of, solve
from classroom.tests.real_lab import choose
from classroom.web import lite, runtime
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import PROJECT, hand_out, lesson_files, lesson_named
from coursekit.folder.progress import read_progress
from coursekit.local import models
from coursekit.local.server import Engine, Server
from tests.folder.old_copies import Copy, handed_out_by
from tests.local.tiny import make_model

BUILD = [sys.executable, PROJECT / "classroom/website.py"]
MAY_NEED_A_COMPUTER = ("09", "12", "15")
KEY = "secret-0123456789abcdef"
NEW_LINE = "Only the later course says this."
# To the browser, room.test is a computer in the room, and so not a secure origin.
ONLY_LOOPBACK = "MAP room.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
NOTEBOOK = "jupyterapp.shell.currentWidget"
EXECUTE = f"""async code => {{
    let printed = "";
    const running = {NOTEBOOK}.sessionContext.session.kernel.requestExecute({{code}});
    running.onIOPub = message => printed += message.content.text ?? "";
    const {{content}} = await running.done;
    if (content.status != "ok") throw Error(content.traceback.join("\\n"));
    return printed;
}}"""
CUT_OFF = """[...document.querySelectorAll(".cell *")]
    .filter(part => part.clientWidth > 1 && part.scrollWidth > part.clientWidth + 1)
    .filter(part => !part.closest("svg")).map(part => part.innerText.slice(0, 60))"""


class Files(SimpleHTTPRequestHandler):
    def end_headers(self):
        self.send_header("Cache-Control", "max-age=600")  # as GitHub Pages does
        super().end_headers()

    def log_message(self, *arguments):
        pass


class Room(ThreadingHTTPServer):
    request_queue_size = 128


class Provider(BaseHTTPRequestHandler):
    """Answers any browser, and says which key it was given."""

    def do_OPTIONS(self):
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header(
            "Access-Control-Allow-Headers",
            self.headers["Access-Control-Request-Headers"],
        )
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        text = (
            "right key"
            if self.headers["Authorization"] == f"Bearer {KEY}"
            else "wrong key"
        )
        choice = {
            "message": {"role": "assistant", "content": text},
            "finish_reason": "stop",
        }
        self.send_response(200)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [choice]}).encode())


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


@pytest.fixture(scope="module")
def builds(tmp_path_factory, online):
    """The site, and that of a later course in which some files have a new last line."""
    root, later = tmp_path_factory.mktemp("www"), tmp_path_factory.mktemp("later")
    shutil.copytree(
        PROJECT, later, ignore=shutil.ignore_patterns(".[!e]*"), dirs_exist_ok=True
    )
    for lesson in map(lesson_named, ["01", "02", "03"]):
        notebook = nbformat.read(lesson, 4)
        notebook.cells.append(nbformat.v4.new_markdown_cell(NEW_LINE))
        nbformat.write(notebook, later / "notebooks" / lesson.name)
    with (later / "notebooks/my_server.py").open("a") as file:
        file.write(f"# {NEW_LINE}\n")
    folders = {PROJECT: root / "a/course", later: root / "later"}
    jobs = [
        subprocess.Popen(
            [sys.executable, "-m", "classroom.website", folder], cwd=project, env=online
        )
        for project, folder in folders.items()
    ]
    assert [job.wait() for job in jobs] == [0, 0]
    return root


@pytest.fixture(scope="module")
def site(builds):
    with running(Room(("127.0.0.1", 0), partial(Files, directory=builds))) as origin:
        yield f"{origin}/a/course/"


@pytest.fixture(scope="module")
def online():
    return {
        name: value for name, value in os.environ.items() if name.lower() != "no_proxy"
    }


@pytest.fixture(scope="module")
def profile(browser, tmp_path_factory):
    """One learner's browser. With its disk cache, each later kernel starts sooner."""
    with browser.browser_type.launch_persistent_context(
        tmp_path_factory.mktemp("profile"),
        executable_path=shutil.which("chromium"),
        args=[f"--host-resolver-rules={ONLY_LOOPBACK}", "--no-proxy-server"],
    ) as context:
        context.set_default_timeout(60_000)
        yield context


@pytest.fixture(scope="module")
def lab(profile, site):
    page = profile.new_page()
    page.goto(site)
    page.get_by_role("link", name="Start the course in your browser").click()
    return Lab(page)


class Lab:
    """JupyterLite on a page. One lesson is open at a time, with a kernel of its own."""

    def __init__(self, page):
        self.page, self.has_run = page, None
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            f"window.{NOTEBOOK.replace('.', '?.')}?.sessionContext?.isReady"
        )
        self.execute("")

    def command(self, name, **arguments):
        run = (
            "async ([name, args]) => void await jupyterapp.commands.execute(name, args)"
        )
        self.page.evaluate(run, [name, arguments])

    def execute(self, code):
        return self.page.evaluate(EXECUTE, code)

    def open(self, lesson):
        if (
            self.page.evaluate(f"{NOTEBOOK}.context.path")
            != f"my-lessons/{lesson.name}"
        ):
            self.page.wait_for_function(f"!{NOTEBOOK}.model.dirty")
            self.page.evaluate(f"""async () => {{
                const old = {NOTEBOOK};
                await old.sessionContext.shutdown(); old.dispose();
            }}""")
            self.command("docmanager:open", path=f"my-lessons/{lesson.name}")
            self.wait_for_kernel()
            self.has_run = None

    def run(self, lesson):
        self.open(lesson)
        if self.has_run != lesson:
            self.command("notebook:run-all-cells")
            self.has_run = lesson

    def reload(self):
        self.page.wait_for_function(f"!{NOTEBOOK}.model.dirty")  # it saves by itself
        self.page.reload()
        self.wait_for_kernel()
        self.has_run = None

    def file(self, name):
        """As the kernel reads it."""
        return self.execute(f"print(open({name!r}).read())")

    def code_cells(self):
        cells = self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")
        return [cell for cell in cells if cell["cell_type"] == "code"]

    def cell(self, text):
        """The last code cell that holds `text`, scrolled into view."""
        self.page.evaluate(
            f"""text => {{
                const notebook = {NOTEBOOK}.content;
                notebook.activeCellIndex = notebook.widgets.findLastIndex(({{model}}) =>
                    model.type == "code" && model.sharedModel.source.includes(text));
                return notebook.scrollToItem(notebook.activeCellIndex);
            }}""",
            text,
        )
        return self.page.locator(".jp-CodeCell", has_text=text).last

    def output(self, text):
        return self.cell(text).locator(".jp-OutputArea")

    def download(self, file):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download my work").click()
        download.value.save_as(file)
        return file


def code_cells(lesson):
    return [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]


def text_of(outputs):
    return "".join(
        "".join(o.get("text") or o["data"].get("text/plain", "")) for o in outputs
    )


def press(widget, label):
    """A new button ignores clicks for half a second, in case of a double click."""
    button = widget.get_by_role("button", name=label).first
    button.wait_for()
    widget.page.wait_for_timeout(1000)
    button.click()


def use_the_finder(lab):
    finder = lab.output("Finder(")
    press(finder, "")
    expect(finder).to_contain_text("Replayed")
    expect(
        finder.locator("a[href^='https://learn.microsoft.com/']").first
    ).to_be_visible()


def hold_a_chat(lab):
    chat = lab.output("Chat(")
    press(chat, "Nairobi")
    press(chat, "Berlin")
    expect(chat).to_contain_text("°C in Berlin")


def approve_a_mail(lab):
    chat, count = lab.output("Chat("), "import glob; print(len(glob.glob('outbox/*')))"
    before = int(lab.execute(count))
    for choice, result, emails in [
        ("Refuse", "not approved", 0),
        ("Allow", "saved in the outbox", 1),
    ]:
        press(chat, "New conversation")
        press(chat, "Email me")
        press(chat, choice)
        expect(chat).to_contain_text(result)
        assert int(lab.execute(count)) == before + emails


def call_an_async_tool(lab):
    """The lesson's own call is `parallel`, which needs threads."""
    printed = lab.execute("""
tools = toolbox([Tool(count_seats_async, tool_schema(count_seats))])
print(run_call(tool_call("call_1", "count_seats", subject="SQL"), tools).result)
""")
    assert "'free_seats': 9" in printed


AFTERWARDS = {
    "04": use_the_finder,
    "08": hold_a_chat,
    "10": approve_a_mail,
    "15": call_an_async_tool,
}


def test_work_outlasts_a_reload_and_goes_on_from_the_zip(lab, tmp_path):
    lesson, check = lesson_named("00"), "exercise_2.check(ask)"
    lab.run(lesson)
    right = exercises_of(lesson).exercise_2.solution_code.strip()
    for code, verdict in [
        (right.replace(".content", ""), "Not yet"),
        (right, "Correct"),
    ]:
        lab.cell(check).locator(".cm-content").fill(f"{code}  # mine\n{check}")
        lab.page.keyboard.press("Control+Enter")
        expect(lab.output(check)).to_contain_text(verdict)

    lab.reload()
    expect(lab.cell(check)).to_contain_text("# mine")
    lab.run(lesson)
    expect(lab.output("ProgressTable()")).to_contain_text("passed")

    shutil.unpack_archive(lab.download(tmp_path / "work.zip"), tmp_path)
    assert hand_out(folder := tmp_path / "my-lessons") == []
    assert "00.2" in read_progress(folder).passed
    notebook = nbformat.read(folder / lesson.name, 4)
    assert (
        "# mine" in str(notebook.cells)
        and notebook.metadata.kernelspec.name == "python3"
    )


def choose_server(lab, address):
    lab.run(lesson_named("00"))
    form = lab.output("KeyForm()")
    form.get_by_text("Another server").click()
    for name, value in {
        "BASE_URL": f"{address}/v1",
        "MODEL": "any",
        "API_KEY": KEY,
    }.items():
        form.get_by_label(f"OPENAI_{name}").fill(value)
        lab.page.keyboard.press("Tab")
    expect(form.get_by_placeholder("Key received")).to_be_visible()
    form.get_by_role("button", name="Save").click()
    expect(form.get_by_placeholder("Saved")).to_be_visible()


@pytest.fixture
def back_to_recordings(lab):
    yield
    lab.execute("import os; os.remove(os.environ['COURSEKIT_ENV_FILE'])")


@pytest.mark.usefixtures("back_to_recordings")
def test_a_key_from_the_form_is_kept_but_not_in_the_zip(lab, tmp_path):
    with running(ThreadingHTTPServer(("127.0.0.1", 0), Provider)) as address:
        choose_server(lab, address)
        lab.reload()
        lab.execute("from coursekit import Agent, connect")
        ask = "print(Agent(*connect()).ask('Hello').text)"
        assert "right key" in lab.execute(ask)
    with zipfile.ZipFile(lab.download(tmp_path / "work.zip")) as work:
        assert not [name for name in work.namelist() if KEY.encode() in work.read(name)]


@pytest.mark.usefixtures("back_to_recordings")
def test_an_instructors_server_answers_this_site(lab, site, tmp_path):
    engine = Engine(make_model(tmp_path / models.BUILT_IN_FILE))
    origin = site.removesuffix("/a/course/")
    with running(Server(engine, ("127.0.0.1", 0), KEY, 12, [origin])) as address:
        choose_server(lab, address)
        printed = lab.execute("""
client, model = connect()
ask = dict(model=model, messages=[{"role": "user", "content": "Hi"}], max_tokens=5)
print(client.chat.completions.create(**ask).choices[0].finish_reason)
chunks = list(client.chat.completions.create(**ask, stream=True))
print(chunks[-1].choices[0].finish_reason)
""")
    assert set(printed.split()[-2:]) <= {"stop", "length"} and "Replayed" not in printed


@pytest.mark.parametrize("lesson", lesson_files(), ids=lambda lesson: lesson.name[:2])
def test_a_lesson_runs_and_its_solutions_pass(lab, lesson):
    lab.run(lesson)
    for stored, cell in zip(code_cells(lesson), lab.code_cells(), strict=True):
        outputs = cell["outputs"]
        faults = [
            o
            for o in outputs
            if o["output_type"] == "error" or o.get("name") == "stderr"
        ]
        assert cell["execution_count"] and not faults, (cell["source"], faults)
        if reason := stored.metadata.get("needs_computer"):
            assert lesson.name[:2] in MAY_NEED_A_COMPUTER
            assert reason in str(outputs[0]) and text_of(outputs[1:]) == text_of(
                stored.outputs
            )
    if go_on := AFTERWARDS.get(lesson.name[:2]):
        go_on(lab)
    for cell in code_cells(lesson):
        if CHECK_LINE.search(cell.source) and "needs_computer" not in cell.metadata:
            lab.execute(solve(cell.source, lesson))


def test_the_kernel_sees_an_edit_to_the_capstones_file(lab):
    lesson, check = lesson_named("13"), "exercise_1.check("
    lab.run(lesson)
    expect(lab.output(check)).not_to_contain_text("Correct")
    right = exercises_of(lesson).exercise_1.solution_code
    lab.command("docmanager:open", path="my-lessons/assistant.py")
    lab.page.locator(".jp-FileEditor .cm-content").click()
    lab.page.keyboard.press("Control+End")
    lab.page.keyboard.insert_text(f"\n{right}")
    lab.page.wait_for_function(f"!{NOTEBOOK}.context.model.dirty")
    lab.command("application:close")
    lab.cell(check).locator(".cm-content").press("Control+Enter")
    expect(lab.output(check)).to_contain_text("Correct")


def test_a_new_build_refreshes_what_was_only_run_and_keeps_work(lab, builds, tmp_path):
    only_run, worked_in, not_open = map(lesson_named, ["01", "02", "03"])
    lab.run(worked_in)
    right = exercises_of(worked_in).exercise_1.solution_code.strip()
    check = next(
        c.source for c in code_cells(worked_in) if "exercise_1.check" in c.source
    )
    check = check.splitlines()[-1]
    lab.cell(check).locator(".cm-content").fill(f"{right}  # mine\n{check}")
    lab.page.keyboard.press("Control+Enter")
    expect(lab.output(check)).to_contain_text("Correct")
    lab.execute("print('# mine', file=open('my_server.py', 'a'), flush=True)")
    lab.run(only_run)

    website.publish(builds / "later", builds / "a/course")
    lab.reload()
    notice = lab.page.get_by_role("dialog")
    expect(notice).to_contain_text(
        f"Update My Lessons. {worked_in.name} my_server.py Update My Lessons Later"
    )
    notice.get_by_role("button", name="Later").click()
    assert NEW_LINE in lab.page.evaluate(f"{NOTEBOOK}.model.toString()")
    assert NEW_LINE in lab.file(only_run.name) and NEW_LINE in lab.file(not_open.name)
    for name in (worked_in.name, "my_server.py"):
        assert "# mine" in lab.file(name) and NEW_LINE not in lab.file(name)

    shutil.unpack_archive(lab.download(tmp_path / "work.zip"), tmp_path)
    folder = tmp_path / "my-lessons"
    assert "02.1" in read_progress(folder).passed
    assert "# mine" in (folder / worked_in.name).read_text("utf-8")

    files = lab.page.locator(".jp-DirListing-content")
    files.get_by_text(worked_in.name).click()
    lab.page.keyboard.press("F2")
    files.locator("input.jp-DirListing-editor").fill("mine.ipynb")
    lab.page.keyboard.press("Enter")
    expect(files).to_contain_text("mine.ipynb")
    expect(files).to_contain_text(worked_in.name)
    assert NEW_LINE in lab.file(worked_in.name)
    lab.reload()
    lab.page.get_by_role("button", name="Download my work").wait_for()
    assert not notice.count() and "# mine" in lab.file("mine.ipynb")
    newest = json.loads((builds / "later/run/lab/handed-out.json").read_bytes())
    assert json.loads(lab.file(LEDGER))[worked_in.name] == newest[worked_in.name]


def test_the_last_releases_storage_is_updated_from_the_menu(browser, site, tmp_path):
    lesson = lesson_named("06")  # It is the same in both builds.
    old = handed_out_by("18cd743", tmp_path / "old")
    with Copy(old / lesson.name) as copy:
        copy.answer(2)
        copy.ask_something_else()
    # As if the learner had changed a page, of which there is now a newer one.
    (old / "templates/chat.html").write_text("my page")
    ledger = json.loads((old / LEDGER).read_bytes()) | {"templates/chat.html": "old"}

    # The browser stored the files that were opened, and the ledger twice.
    opened = [lesson.name, lesson_named("01").name, "templates/chat.html"]
    stored = {f"my-lessons/{name}": (old / name).read_text("utf-8") for name in opened}
    for path in (f"my-lessons/{LEDGER}", ".last-seen.json"):
        stored[path] = json.dumps(ledger)

    with browser.new_page() as page:
        page.set_default_timeout(90_000)
        page.goto(site + lite.address(lesson_named("00")))
        page.get_by_role("button", name="Download my work").wait_for()
        for path, text in stored.items():
            page.evaluate("file => write(jupyterapp, ...file)", [path, text])
        page.reload()

        dialog = page.get_by_role("dialog")
        expect(dialog).to_contain_text(f"Lessons. {lesson.name} templates/chat.html")
        dialog.get_by_role("button", name="Later").click()
        lab = Lab(page)
        lab.run(lesson)
        error = lab.output("Is this recorded?")
        expect(error).to_contain_text("lesson 06 is outdated. Choose File ▸ Update My")
        assert "Choose File ▸ Update My Lessons" in lab.file("UPDATES.txt")

        choose(page, "File", "Update My Lessons")
        expect(dialog).to_contain_text("Carried over: your answer to exercise 2.")
        dialog.get_by_role("button", name="Go on").click()
        added = lab.cell("Is this recorded?")
        added.locator(".cm-content").fill("")
        lab.reload()
        lab.run(lesson)
        expect(lab.output("# mine")).to_contain_text("Correct")
        assert "has no recording" not in str(lab.code_cells())
        shutil.unpack_archive(lab.download(tmp_path / "work.zip"), tmp_path)

    folder = tmp_path / "my-lessons"
    assert "Is this recorded?" in (folder / f"{lesson.stem}.old-1.ipynb").read_text()
    assert (folder / "templates.old-1/chat.html").read_text() == "my page"
    assert not (folder / "UPDATES.txt").exists() and hand_out(folder) == []


def test_a_kernel_waits_for_a_service_worker_that_comes_late(browser, builds):
    class Slow(Files):
        def do_GET(self):
            time.sleep(3 if "service-worker" in self.path else 0)
            super().do_GET()

    server = Room(("127.0.0.1", 0), partial(Slow, directory=builds))
    with running(server) as origin, browser.new_page() as page:
        page.goto(f"{origin}/a/course/{lite.address(lesson_named('00'))}")
        lab = Lab(page)
        lab.execute("__import__('pathlib').Path('mine.txt').write_text('kept')")
        lab.reload()  # The second load registers the worker again.
        assert lab.file("mine.txt").strip() == "kept"


def test_on_plain_http_the_page_warns_first_and_a_lesson_runs(profile, site, tmp_path):
    lesson = lesson_named("00")
    with profile.new_page() as page:
        page.goto(site.replace("127.0.0.1", "room.test") + lite.address(lesson))
        expect(page.get_by_role("dialog")).to_contain_text("cannot keep all your work")
        page.get_by_role("button", name="Go on").click()
        lab = Lab(page)
        lab.run(lesson)
        assert all(cell["execution_count"] for cell in lab.code_cells())
        work = zipfile.ZipFile(lab.download(tmp_path / "work.zip"))
        assert b"Replayed" in work.read(f"my-lessons/{lesson.name}")


@pytest.mark.parametrize("width", [375, 1280])
def test_each_lesson_reads_whole_with_nothing_from_elsewhere(profile, site, width):
    with profile.new_page() as page:
        page.set_viewport_size({"width": width, "height": 700})
        asked = []
        page.on("request", lambda request: asked.append(request.url))
        for lesson in lesson_files():
            page.goto(f"{site}notebooks/{lesson.stem}.html")
            page.evaluate(
                "document.querySelectorAll('details').forEach(it => it.open = true)"
            )
            assert page.evaluate("document.documentElement.scrollWidth") <= width, (
                lesson.name
            )
            assert page.evaluate(CUT_OFF) == [], lesson.name
            assert page.evaluate(
                "[...document.images].every(image => image.naturalWidth)"
            )
            outputs = str(page.locator(".cell_output").all_inner_texts())
            assert (
                "(A widget." not in outputs and "not tried yet" not in outputs.lower()
            )
            checks = [
                cell for cell in code_cells(lesson) if CHECK_LINE.search(cell.source)
            ]
            assert page.locator("details.help pre").count() == len(checks) > 0
            link = page.get_by_role("link", name="Run this lesson")
            assert link.evaluate("link => link.href") == site + lite.address(lesson)
        page.goto(f"{site}search.html?q=orphan")
        expect(page.locator("#search-results")).to_contain_text("Conversations")
        assert [url for url in asked if not url.startswith((site, "data:"))] == []


def test_a_reader_finds_the_lessons_files_and_the_start(profile, site):
    with profile.new_page() as page:
        page.goto(f"{site}notebooks/{lesson_named('13').stem}.html")
        expect(page.locator("details.file[open] pre")).to_be_visible()
        expect(page.locator("details.file[open] pre")).to_contain_text("def run_tool(")
        for number, name in [("12", "my_server.py"), ("16", "web_app.py")]:
            page.goto(f"{site}notebooks/{lesson_named(number).stem}.html")
            with page.expect_download() as download:
                page.get_by_role("link", name=name).first.click()
            original = (PROJECT / "notebooks" / name).read_bytes()
            assert download.value.path().read_bytes().startswith(original)
        page.goto(f"{site}README.html")
        link = page.get_by_role("link", name="Open the course in your browser")
        assert link.evaluate("link => link.href") == site + lite.address(
            lesson_named("00")
        )


def folder_with(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def test_a_rebuild_deletes_its_own_stale_pages_and_nothing_else(tmp_path):
    site, style = tmp_path / "site", {"_static/course.css": ""}
    website.publish(
        folder_with(tmp_path / "first", style | {"docs/old.html": ""}), site
    )
    assert website.is_free(folder_with(site, {"CNAME": "", ".git/HEAD": ""}))
    website.publish(folder_with(tmp_path / "second", style | {"new.html": ""}), site)
    assert website.files_in(site) == {
        *style,
        "new.html",
        "CNAME",
        ".git/HEAD",
        website.LEDGER,
    }


def test_the_build_refuses_a_folder_that_is_not_our_site(tmp_path):
    folder_with(tmp_path, {"index.html": "mine"})
    done = subprocess.run([*BUILD, tmp_path], capture_output=True, text=True)
    assert done.returncode and "something other than this site" in done.stderr
    assert website.files_in(tmp_path) == {"index.html"}


def test_a_changed_package_has_a_new_address(tmp_path):
    def address(build, code):
        packages = folder_with(
            tmp_path / build / "packages", {"coursekit/agent.py": code}
        )
        return runtime.pack(packages, packages.parent).name

    assert (
        address("first", "a = 1")
        == address("again", "a = 1")
        != address("changed", "a = 2")
    )
