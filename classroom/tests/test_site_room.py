"""The browser edition in a real room, on plain HTTP as from another computer."""

import os

import httpx2
from playwright.sync_api import expect

from classroom.tests.browser_edition import Lab
from classroom.tests.real_room import running_room
from coursekit.folder.lessons import lesson_named
from coursekit.folder.progress import read_progress
from tests.connection.fakes import completion
from tests.loopback import serving

BUDGET = ["--budget", "1M", "--each", "100k"]
HINT = """
from coursekit.course.exercises.lesson00 import exercise_1, exercise_2
exercise_2.hint()
"""
ASK = """
from coursekit import Agent, connect
try:
    print(Agent(*connect()).ask("Hello").text)
except Exception as error:
    print(error)
"""
PASSED = """
from pathlib import Path
from coursekit.folder.progress import read_progress
print(*sorted(read_progress(Path()).passed))
"""


def stored_by(folder):
    return "".join(file.read_text("utf-8") for file in folder.rglob("*.jsonl"))


def wait_until(page, condition):
    for _ in range(300):
        if condition():
            return
        page.wait_for_timeout(200)
    raise AssertionError("It never happened.")


def test_a_learner_joins_outlasts_the_room_and_leaves(profile, builds, tmp_path):
    site = builds / "today"
    folder = tmp_path / "room"
    lesson = lesson_named("00")

    with serving(completion("A live reply")) as provider, profile.new_page() as page:
        teacher = {
            **os.environ,
            "COURSEKIT_PROVIDER": "openai",
            "OPENAI_BASE_URL": f"{provider.url}/v1",
            "OPENAI_MODEL": "school-model",
        }
        button = page.get_by_role("button", name="Room:")

        with running_room(site, folder, *BUDGET, env=teacher) as room:
            page.goto(room.link.replace("127.0.0.1", "room.test"))
            page.get_by_label("Your name").fill("Ana")
            page.keyboard.press("Enter")
            page.wait_for_url("**/run/lab/**")
            lab = Lab(page)
            expect(button).to_have_text("Room: joined")
            assert not page.evaluate("isSecureContext") and not lab.dialog.count()
            token = page.evaluate("storedSeat().token")

            assert "A live reply" in lab.execute(ASK)
            lab.execute(HINT)
            lab.solve(lesson, 1)
            wait_until(page, lambda: "00.1" in stored_by(folder))
            assert "hint" in stored_by(folder) and "mine" not in stored_by(folder)

        # The room is gone.
        lab.solve(lesson, 2)
        expect(button).to_have_text("Room: away")
        assert "Room button and choose Go back to the recordings" in lab.execute(ASK)
        button.click()
        lab.choose("Go back to the recordings")
        lab.choose("Go on")
        assert "Recordings of the built-in model" in lab.execute(ASK)
        page.evaluate("write(jupyterapp, 'my-lessons/notes.txt', 'an edit')")
        lab.wait_until_saved()
        address = page.url
        page.goto("about:blank")

        with running_room(site, folder, *BUDGET, port=room.port, env=teacher):
            page.goto(address)
            lab = Lab(page)
            wait_until(page, lambda: stored_by(folder).count('"passed":true') == 2)
            assert lab.execute(PASSED).split() == ["00.1", "00.2"]
            assert lab.file("notes.txt").strip() == "an edit"
            assert "Recordings of the built-in model" in lab.execute(ASK)

            work = lab.download(tmp_path)
            assert read_progress(work).passed == {"00.1", "00.2"}
            files = [file for file in work.rglob("*") if file.is_file()]
            assert not [file for file in files if token.encode() in file.read_bytes()]

            button.click()
            lab.choose("Leave the room")
            expect(lab.dialog).to_contain_text("You have left")
            lab.execute(HINT)
            assert page.evaluate("Object.keys(localStorage).join()").count("room") == 0
            bearer = {"Authorization": f"Bearer {token}"}
            assert httpx2.get(f"{room.base}/api/me", headers=bearer).status_code == 401
