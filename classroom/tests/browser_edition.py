"""Serve a built site, and use its JupyterLite as a learner does."""

import mimetypes
import re
import zipfile
from contextlib import contextmanager
from urllib.parse import unquote, urlsplit

import nbformat
from playwright.sync_api import expect

from classroom.recorder import CHECK_LINE, exercises_of
from classroom.web import lite
from tests.loopback import serving

PLACE = "/a/course/"  # The site must work under any path.
NEW_LINE = "Only the later course says this."
# Such as "docs/mcp.md:3: WARNING: ...". Those of pip name no place.
SPHINX_WARNING = re.compile(r".*: (?:WARNING|ERROR|CRITICAL): .*")
NOTEBOOK = "jupyterapp.shell.currentWidget"
EXECUTE = f"""async code => {{
    let printed = "";
    const running = {NOTEBOOK}.sessionContext.session.kernel.requestExecute({{code}});
    running.onIOPub = message => printed += message.content.text ?? "";
    const {{content}} = await running.done;
    if (content.status != "ok") throw Error(content.traceback.join("\\n"));
    return printed;
}}"""


def send_file(handler):
    server = handler.server
    path = unquote(urlsplit(handler.path).path)
    server.asked.append(path)
    if not server.answers(path):
        handler.close_connection = True
        return

    file = server.folder / path.removeprefix(PLACE).lstrip("/")
    if file.is_dir():
        file /= "index.html"
    if not file.is_file():
        handler.reply(404)
        return

    kind = mimetypes.guess_type(file)[0] or "application/octet-stream"
    headers = {"Cache-Control": "max-age=600"}  # as GitHub Pages does
    handler.reply(200, file.read_bytes(), kind, headers)


@contextmanager
def published(folder):
    """Serve a site on a new port, and so to a browser that has stored nothing for it.

    A test may change the server's `folder`, and `answers(path)` to fail or to wait.
    """
    with serving(send_file, keep_alive=True) as server:
        server.folder = folder
        server.asked = []
        server.answers = lambda path: True
        server.home = server.url + PLACE
        yield server


def visit(page, site, lesson):
    page.goto(site.home + lite.address(lesson))
    return Lab(page)


def code_cells(lesson):
    return [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]


def check_of(lesson, number):
    """Give the line that checks an exercise."""
    checks = [CHECK_LINE.search(cell.source) for cell in code_cells(lesson)]
    return next(each[0] for each in checks if each and each[1] == f"exercise_{number}")


def answer_to(lesson, number):
    """Give an exercise's cell with its solution, marked as the learner's."""
    solution = getattr(exercises_of(lesson), f"exercise_{number}").solution_code
    return f"{solution.strip()}  # mine\n{check_of(lesson, number)}"


def press(widget, label):
    """A new button ignores clicks for half a second, in case of a double click."""
    button = widget.get_by_role("button", name=label).first
    button.wait_for()
    widget.page.wait_for_timeout(1000)
    button.click()


class Lab:
    """JupyterLite on a page. One lesson is open at a time, with a kernel of its own."""

    def __init__(self, page):
        self.page = page
        self.has_run = None
        self.dialog = page.get_by_role("dialog")
        self.wait_for_kernel()

    def wait_for_kernel(self):
        self.page.wait_for_function(
            f"window.{NOTEBOOK.replace('.', '?.')}?.sessionContext?.isReady"
        )
        self.execute("")

    def wait_until_saved(self):
        self.page.wait_for_function(f"!{NOTEBOOK}.context.model.dirty")

    def command(self, name, **arguments):
        run = "async ([id, args]) => void await jupyterapp.commands.execute(id, args)"
        self.page.evaluate(run, [name, arguments])

    def execute(self, code):
        return self.page.evaluate(EXECUTE, code)

    def path(self):
        return self.page.evaluate(f"{NOTEBOOK}.context.path")

    def open(self, lesson):
        if self.path() == f"my-lessons/{lesson.name}":
            return

        self.wait_until_saved()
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
        self.wait_until_saved()
        self.page.reload()
        self.wait_for_kernel()
        self.has_run = None

    def file(self, name):
        """As the kernel reads it."""
        return self.execute(f"print(open({name!r}).read())")

    def code_cells(self):
        cells = self.page.evaluate(f"{NOTEBOOK}.model.toJSON().cells")
        return [cell for cell in cells if cell["cell_type"] == "code"]

    def cell(self, text, kind="code"):
        """The last cell that holds `text`, selected and scrolled into view."""
        self.page.evaluate(
            f"""([text, kind]) => {{
                const notebook = {NOTEBOOK}.content;
                notebook.activeCellIndex = notebook.widgets.findLastIndex(({{model}}) =>
                    model.type == kind && model.sharedModel.source.includes(text));
                return notebook.scrollToItem(notebook.activeCellIndex);
            }}""",
            [text, kind],
        )
        return self.page.locator(f".jp-{kind.title()}Cell:visible", has_text=text).last

    def output(self, text):
        return self.cell(text).locator(".jp-OutputArea")

    def type_in(self, text, source):
        """Replace what is in the cell that holds `text`."""
        self.cell(text).locator(".cm-content").fill(source)

    def solve(self, lesson, number):
        self.type_in(check_of(lesson, number), answer_to(lesson, number))
        self.page.keyboard.press("Control+Enter")
        expect(self.output(check_of(lesson, number))).to_contain_text("Correct")

    def choose(self, label):
        self.dialog.get_by_role("button", name=label).click()

    def download(self, folder):
        """Press the button, and give the `my-lessons` that the zip unpacks to."""
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download my work").click()
        with zipfile.ZipFile(download.value.path()) as work:
            work.extractall(folder)
        return folder / "my-lessons"
