"""Every lesson in the browser edition, with its widgets and the files that it names."""

import pytest
from playwright.sync_api import expect

from classroom.recorder import CHECK_LINE, exercises_of, solve
from classroom.tests.browser_edition import NOTEBOOK, code_cells, press
from coursekit.folder import sources
from coursekit.folder.lessons import PROJECT, lesson_files, lesson_named

MAY_NEED_A_COMPUTER = ("09", "12", "15")


def text_of(outputs):
    return "".join(
        "".join(o.get("text") or o["data"].get("text/plain", "")) for o in outputs
    )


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


@pytest.mark.parametrize("lesson", lesson_files(), ids=lambda lesson: lesson.name[:2])
def test_a_lesson_runs_and_its_solutions_pass(lab, site, lesson):
    site.asked.clear()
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

    if lesson.name < "05":
        assert [path for path in site.asked if "/later-" in path] == []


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


def test_a_late_package_names_the_remedy_and_comes_at_the_next_try(lab, site):
    lab.open(lesson_named("14"))
    for name in ("rules.pdf", "rules.docx"):
        content = (PROJECT / "tests/course/documents" / name).read_bytes()
        lab.execute(f"""
from pathlib import Path
Path("/tmp/mine").mkdir(exist_ok=True)
Path("/tmp/mine/{name}").write_bytes({content!r})
""")

    site.answers = lambda path: False
    with pytest.raises(Exception, match="pypdf comes from the course's site"):
        lab.execute("import pypdf")
    site.answers = lambda path: True

    read = "from coursekit.course.documents import read_pages; read_pages('/tmp/mine')"
    assert "Read 2 of 2 files" in lab.execute(read)


def test_a_link_opens_the_file_that_a_lesson_names(lab):
    lab.open(lesson_named("09"))
    name = "coursekit/local/template.jinja"
    lab.cell(name, "markdown").get_by_role("link", name=name).click()
    expect(lab.page.locator(".jp-FileEditor")).to_contain_text(sources.NOTE)
    shown = lab.page.evaluate(f"{NOTEBOOK}.context.model.toString()")
    assert shown.endswith((PROJECT / name).read_text("utf-8"))
    lab.command("application:close")


def test_stop_offers_a_restart_which_ends_the_cell(lab):
    lab.open(lesson_named("01"))
    lab.type_in("= connect(", "print('begun', flush=True)\nwhile True: pass")
    lab.page.keyboard.press("Control+Enter")
    expect(lab.output("while True")).to_contain_text("begun")

    lab.page.get_by_role("button", name="Interrupt the kernel").click()
    expect(lab.dialog).to_contain_text("only by restarting Python")
    lab.choose("Restart Python")
    lab.page.wait_for_function(
        f"{NOTEBOOK}.sessionContext.session.kernel.status == 'idle'"
    )
    assert lab.execute("print(6 * 7)") == "42\n"
    expect(lab.cell("while True")).to_be_visible()
