"""Exercises whose answers are in a file, as lesson 13's are.

`load` imports the file afresh, and says what is wrong if it cannot.
"""

import linecache
import re
import sys
from importlib.util import decode_source
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import ClassVar

from coursekit.course.display import GREY, Drawing
from coursekit.course.exercise import Exercise, verdict
from coursekit.errors import CoursekitError
from coursekit.folder.lessons import NOTEBOOKS

FILE = "assistant.py"
SAVE = "save the file (Ctrl+S, or Cmd+S on a Mac)"
RUN_AGAIN = "run this cell again"


class FileExercise(Exercise):
    """An exercise that reminds the learner to save, for a kernel sees only the disk."""

    loaded_text: ClassVar[str] = ""  # the file when `load` last imported it
    checked_text = ""  # the file when this exercise was last checked

    def check(self, answer: object) -> Drawing:
        result = super().check(answer)
        self.checked_text = self.loaded_text
        return result

    def not_tried(self, task: str) -> Drawing:
        if not self.loaded_text:  # The answer came from a cell.
            return super().not_tried(task)
        return verdict(
            "Not tried yet", f"{task} in {FILE}, {SAVE}, and {RUN_AGAIN}.", GREY
        )

    def not_yet(self, mistake: str) -> Drawing:
        if self.checked_text and self.checked_text == self.loaded_text:
            mistake += (
                f"\n{FILE} is the same as at the last check. "
                f"If you have changed it, {SAVE}, and {RUN_AGAIN}."
            )
        return super().not_yet(mistake)


def load(name: str, *, then: str = RUN_AGAIN) -> ModuleType:
    """Import a file as it is saved now. A plain `import` would keep an old copy.

    If the file has a fault, the error's last words are `then`.
    """
    path = Path(name).resolve()
    if not path.is_file():
        raise CoursekitError(
            f"There is no {name} in {path.parent}. If you moved or renamed it, put it "
            "back. If it is lost, start the course again, which gives you a new one."
        )

    try:
        source = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError):
        message = f"{name} is not saved as UTF-8. Save it so in your editor."
        raise CoursekitError(message) from None

    try:
        module = module_from(source, str(path))
    except (Exception, SystemExit) as error:
        fault = describe_fault(name, path, error)
        raise CoursekitError(f"{fault}\nMend it, {SAVE}, and {then}.") from None

    FileExercise.loaded_text = source
    return module


def module_from(source: str, file: str) -> ModuleType:
    """Run some source as the module `assistant`, and give that module."""
    module = ModuleType("assistant")
    module.__file__ = file
    # A dataclass looks for its module in the first, and a traceback reads the second.
    sys.modules["assistant"] = module
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)

    exec(compile(source, file, "exec"), vars(module))
    return module


def describe_fault(name: str, path: Path, error: BaseException) -> str:
    """Say what went wrong as the file was imported, and on which of its lines."""
    frames = extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if frame.filename == str(path)]
    raised = f"raised {type(error).__name__}: {error}"

    if lines:
        return f"{name}, line {lines[-1]}, {raised}"
    if isinstance(error, SyntaxError):
        return f"{name}, line {error.lineno}, is not valid Python: {error.msg}."
    return f"{name} {raised}"


def starter_with(answers: dict[int, str]) -> str:
    """Give the file as it is handed out, with answers in the place of their stubs."""
    starter = (NOTEBOOKS / FILE).read_text("utf-8")
    # A section runs from one comment at the margin to the next.
    sections = re.split(r"^(?=# )", starter, flags=re.MULTILINE)

    for position, section in enumerate(sections):
        heading = re.match(r"# Exercise (\d+):.*", section)
        if heading and int(heading[1]) in answers:
            answer = answers[int(heading[1])].strip()
            sections[position] = f"{heading[0]}\n\n\n{answer}\n\n\n"
    return "".join(sections)
