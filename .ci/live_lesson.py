"""Run lesson 04 in a real kernel on the live built-in model.

The finder must send the student who is new to Azure to the first step, with its link.
"""

import os

import nbformat
from nbclient import NotebookClient

from coursekit.folder.lessons import NOTEBOOKS

CHECK = """
assert [call.name for call in reply.calls] == ["search_courses"], reply
assert reply.stop_reason == "stop" and "<tool" not in reply.text, reply
modules = "https://learn.microsoft.com/en-us/training/modules"
assert "Describe cloud computing" in reply.text, reply
assert links[:1] == [f"{modules}/describe-cloud-compute/"], reply
assert set(links) <= set(found), reply
print(reply.calls[0].arguments, reply.text, sep="\\n")
"""

lesson = nbformat.read(next(NOTEBOOKS.glob("04-*.ipynb")), 4)
lesson.cells.append(nbformat.v4.new_code_cell(CHECK))
live = {"COURSEKIT_PROVIDER": "local", "COURSEKIT_OFFLINE": "1"}
NotebookClient(lesson, timeout=600).execute(env=os.environ | live)
assert "Replayed" not in nbformat.writes(lesson)
print(
    "Lesson 04 on the live model:",
    *(output.text for output in lesson.cells[-1].outputs),
)
