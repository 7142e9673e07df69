import os
import subprocess
import sys

import pytest

from coursekit.course.capstone import save_script
from coursekit.course.scripted import tool_call
from coursekit.folder.lessons import lesson_files
from tests.connection.fakes import completion
from tests.course.running import run_lesson


@pytest.mark.parametrize("solved", [True, False])
def test_the_script_needs_only_openai_and_asks_before_it_books(server, solved):
    script = run_lesson(lesson_files()[13], solved=solved)["script"]
    assert "coursekit" not in script
    booking = tool_call("c1", "book_seat", code="PY101").to_dict()
    server.replies = [completion(None, "tool_calls", [booking]), completion("Booked.")]
    settings = {"OPENAI_BASE_URL": server.url, "OPENAI_API_KEY": "x", "OPENAI_MODEL": "m"}
    output = subprocess.check_output(
        [sys.executable, save_script(script)], input=b"Book\ny\n\n", env=os.environ | settings
    )
    assert b"Allow book_seat" in output and b"Booked." in output
    assert "Monday" in server.seen[1].body["messages"][-1]["content"]


def test_an_earlier_script_is_kept():
    assert [save_script(text).read_text() for text in ("one", "two")] == ["one", "two"]
    assert save_script("three").name == "my_assistant_3.py"
