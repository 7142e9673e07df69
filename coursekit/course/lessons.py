"""The lessons in their solved form, and the samples in the manual."""

import re
from importlib import import_module
from pathlib import Path
from typing import Any

from coursekit.folder.lessons import PROJECT

CHECK_LINE = re.compile(r"^(exercise_\d+)\.check\(.*\)\Z", re.MULTILINE)
SAMPLE = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)

# A widget's suggested questions need recordings too, with a yes and with a no to any approval.
ASK_EVERY_WIDGET = """
from coursekit.course.widgets import AgentPanel

for widget in {value for value in list(globals().values()) if isinstance(value, AgentPanel)}:
    for allowed in (True, False):
        widget.reset()
        for question in widget.questions:
            turn = widget.ask(question)
            while turn.pending:
                turn.answer(turn.pending, allowed)
            assert turn.error is None, turn.error
"""


def doc_samples() -> dict[Path, list[str]]:
    """The Python samples on each page of the manual. A page's samples run in order."""
    pages = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]
    found = {page: SAMPLE.findall(page.read_text("utf-8")) for page in pages}
    return {page: samples for page, samples in found.items() if samples}


def exercises_of(lesson: Path) -> Any:
    return import_module(f"coursekit.course.exercises.lesson{lesson.name[:2]}")


def solve(source: str, lesson: Path) -> str:
    """A code cell with the solution in place of the stub. An exercise's cell ends in its check."""
    if not (check := CHECK_LINE.search(source)):
        return source
    solution = getattr(exercises_of(lesson), check[1]).solution_code.strip()
    return f"{solution}\n\n\nverdict = {check[0]}\nassert {check[1]}.passed, verdict"
