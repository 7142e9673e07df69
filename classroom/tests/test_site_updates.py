"""A new version of the site, for a learner who has work in the old one."""

import json

from playwright.sync_api import expect

from classroom.tests.browser_edition import (
    NEW_LINE,
    NOTEBOOK,
    Lab,
    published,
)
from classroom.tests.real_lab import choose
from classroom.web import lite
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import hand_out, lesson_named
from coursekit.folder.progress import read_progress
from tests.folder.old_copies import Copy, handed_out_by


def test_a_new_build_refreshes_what_was_only_run_and_keeps_work(
    lab, site, builds, tmp_path
):
    only_run, worked_in, not_open = map(lesson_named, ["01", "02", "03"])
    lab.run(worked_in)
    lab.solve(worked_in, 1)
    lab.execute("print('# mine', file=open('my_server.py', 'a'), flush=True)")
    lab.run(only_run)

    site.folder = builds / "later"
    lab.reload()
    notice = lab.page.get_by_role("dialog")
    expect(notice).to_contain_text(f"Update My Lessons. {worked_in.name} my_server.py")
    expect(notice.get_by_role("button")).to_have_text(["Update My Lessons", "Later"])
    notice.get_by_role("button", name="Later").click()
    assert NEW_LINE in lab.page.evaluate(f"{NOTEBOOK}.model.toString()")
    assert NEW_LINE in lab.file(only_run.name) and NEW_LINE in lab.file(not_open.name)
    for name in (worked_in.name, "my_server.py"):
        assert "# mine" in lab.file(name) and NEW_LINE not in lab.file(name)

    folder = lab.download(tmp_path)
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


def test_the_last_releases_storage_is_updated_from_the_menu(profile, builds, tmp_path):
    lesson = lesson_named("03")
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

    with published(builds / "today") as site, profile.new_page() as page:
        page.goto(site.home + lite.address(lesson_named("00")))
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
        expect(error).to_contain_text("lesson 03 is outdated. Choose File ▸ Update My")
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
        folder = lab.download(tmp_path)

    assert "Is this recorded?" in (folder / f"{lesson.stem}.old-1.ipynb").read_text()
    assert (folder / "templates.old-1/chat.html").read_text() == "my page"
    assert not (folder / "UPDATES.txt").exists() and hand_out(folder) == []
