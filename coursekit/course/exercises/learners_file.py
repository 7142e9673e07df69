"""Lesson 13's answers are in a file: import it afresh, and say what is wrong with it."""

import linecache
import re
import sys
from importlib.util import decode_source
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import Any

from coursekit.course.display import AMBER, GREY, Drawing
from coursekit.course.exercise import Exercise, verdict
from coursekit.errors import CoursekitError
from coursekit.folder.lessons import NOTEBOOKS

FILE = "assistant.py"
SAVE = "save the file (Ctrl+S, or Cmd+S on a Mac), and run this cell again."


def load(name: str) -> ModuleType:
    """Import a file as it is saved now. `import` would keep an old copy, or its old bytecode."""
    path = Path(name).resolve()
    if not path.is_file():
        raise CoursekitError(
            f"There is no {name} in {path.parent}. If you moved or renamed it, put it back. "
            "If it is lost, start the course again, which gives you a new one."
        )
    try:
        source = decode_source(path.read_bytes())
    except (SyntaxError, UnicodeError):
        raise CoursekitError(
            f"{name} is not saved as UTF-8. Save it so in your editor."
        ) from None
    try:
        module = module_from(source, str(path))
    except (Exception, SystemExit) as error:
        raise CoursekitError(
            f"{name}{fault_in(path, error)}\nMend it, {SAVE}"
        ) from None
    FileExercise.loaded = source
    return module


def module_from(source: str, file: str) -> ModuleType:
    module = sys.modules["assistant"] = ModuleType(
        "assistant"
    )  # dataclasses look for it there
    module.__file__ = file
    linecache.cache[file] = (
        len(source),
        None,
        source.splitlines(True),
        file,
    )  # for tracebacks
    exec(compile(source, file, "exec"), vars(module))
    return module


def fault_in(path: Path, error: BaseException) -> str:
    lines = [
        frame.lineno
        for frame in extract_tb(error.__traceback__)
        if frame[0] == str(path)
    ]
    if isinstance(error, SyntaxError) and not lines:
        return f", line {error.lineno}, is not valid Python: {error.msg}."
    return f"{f', line {lines[-1]},' if lines else ''} raised {type(error).__name__}: {error}"


class FileExercise(Exercise):
    """An exercise whose answer is in a file. A kernel cannot see edits that are not saved."""

    loaded = ""  # the file's text when it was last imported
    checked = ""  # and when this exercise was last checked

    def check(self, answer: Any) -> Drawing:
        result, before, self.checked = super().check(answer), self.checked, self.loaded
        label, _, words = result.text.partition(": ")
        if label == "Not tried yet" and self.loaded:
            return verdict(
                label,
                words.replace("and run the cell again.", f"in {FILE}, {SAVE}"),
                GREY,
            )
        if label == "Not yet" and before and before == self.loaded:
            unsaved = f"{FILE} is the same as at the last check. If you have changed it, {SAVE}"
            return verdict(label, f"{words}\n{unsaved}", AMBER)
        return result


def starter_with(answers: dict[int, str]) -> str:
    """The text of the file as it is handed out, with each answer under its exercise's heading."""
    sections = re.split(r"(?m)^(?=# )", (NOTEBOOKS / FILE).read_text("utf-8"))
    for number, answer in answers.items():
        at = next(
            i
            for i, text in enumerate(sections)
            if text.startswith(f"# Exercise {number}:")
        )
        sections[at] = f"{sections[at].splitlines()[0]}\n\n\n{answer.strip()}\n\n\n"
    return "".join(sections)
