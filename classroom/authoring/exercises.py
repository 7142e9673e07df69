"""Find a lesson's exercises, with their hints and solutions.

A teacher's own are read from their source and never run, since the cells that they
build on may ask a model.
"""

import ast
import inspect
import re
import textwrap
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from coursekit.course import numbering
from coursekit.course.exercise import Exercise
from coursekit.errors import CoursekitError
from coursekit.folder.cells import cells_of
from coursekit.folder.needs import MAGIC
from coursekit.folder.originals import number_of
from coursekit.support.text import printable

# An exercise's cell ends in such a line.
CHECK_LINE = re.compile(r"^(exercise_\d+)\.check\(.*\)(?=\s*(#.*)?\s*\Z)", re.MULTILINE)


@dataclass
class Written:
    """What an exercise's author wrote for the learner."""

    number: str
    hint_text: str
    solution_code: str


def name_cell(lesson: Path, position: int) -> str:
    """Give words by which an author can find a cell. The first has position 0."""
    source = cells_of(lesson.read_bytes())[position].source
    first_line = source.strip().partition("\n")[0]
    start = printable(textwrap.shorten(first_line, 70, placeholder=" …"))
    return f"{lesson.name}, cell {position + 1}, which starts `{start}`"


def exercises_by_name(lesson: Path) -> dict[str, Written]:
    """Give each exercise that the lesson checks, under a name such as "exercise_4".

    Raises for one that could not be solved, or whose progress would go astray.
    """
    found: dict[str, Written] = {}
    earlier: list[ast.stmt] = []
    for position, cell in enumerate(cells_of(lesson.read_bytes())):
        if not cell.is_code:
            continue

        try:
            if cell.exercise is not None:
                name = checked_in(cell.source)
                if name in found:
                    raise CoursekitError(f"{name} is taken: an earlier cell checks it.")
                found[name] = find(name, earlier, lesson.parent)
                require_own_number(name, found[name], lesson)
            statements = statements_in(cell.source)
            require_usual_names(statements)
        except CoursekitError as error:
            raise CoursekitError(f"{name_cell(lesson, position)}: {error}") from None
        earlier += statements
    return found


def checked_in(source: str) -> str:
    """Give the name of the exercise that a cell checks."""
    check = CHECK_LINE.search(source)
    if not check:
        raise CoursekitError("End the cell with its check, all on one line.")
    return check[1]


def statements_in(source: str) -> list[ast.stmt]:
    """Give the statements at the margin. Code that is not valid Python has none."""
    try:
        return ast.parse(MAGIC.sub("", source)).body
    except SyntaxError:
        return []


def require_usual_names(statements: list[ast.stmt]) -> None:
    """Raise for an exercise under another name, whose check nothing would find."""
    for statement in statements:
        name, _call = made_by(statement)
        if name and not re.fullmatch(r"exercise_[0-9]+", name):
            raise CoursekitError(
                f"Give {name} a name such as exercise_4, with its number's last part."
            )


def made_by(statement: ast.stmt) -> tuple[str, ast.Call | None]:
    """Give the variable and the call, if the statement is `name = Exercise(...)`."""
    match statement:
        case ast.Assign([ast.Name(name)], ast.Call(ast.Name("Exercise")) as call):
            return name, call
    return "", None


def find(name: str, statements: list[ast.stmt], folder: Path) -> Written:
    """Give the exercise that the statements last made or imported under this name."""
    for statement in reversed(statements):
        variable, call = made_by(statement)
        if call and variable == name:
            return read_call(call)

        if isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                if (alias.asname or alias.name) == name:
                    return find_in_module(alias.name, statement.module or "", folder)

    raise CoursekitError(
        f"An earlier cell must have `{name} = Exercise(...)`, or import {name} by "
        "name from a file beside the lesson that has that line."
    )


def find_in_module(name: str, module: str, folder: Path) -> Written:
    """Give an exercise from the package, or from a file in the lessons' folder."""
    if module.startswith(numbering.MODULE):
        exercise = getattr(import_module(module), name, None)
        if exercise is None:
            raise CoursekitError(f"{module} has no {name}.")
        return Written(exercise.saved_as, exercise.hint_text, exercise.solution_code)

    file = folder / f"{module.replace('.', '/')}.py"
    if not file.is_file():
        raise CoursekitError(f"There is no {file.name} beside the lesson.")
    try:
        statements = ast.parse(file.read_bytes()).body
    except SyntaxError as error:
        raise CoursekitError(f"{file.name}, line {error.lineno}: {error.msg}") from None

    for variable, call in map(made_by, reversed(statements)):
        if call and variable == name:
            return read_call(call)
    raise CoursekitError(f"{file.name} has no line `{name} = Exercise(...)`.")


def read_call(call: ast.Call) -> Written:
    """Give what is written between the brackets of `Exercise(...)`."""
    keywords = {str(keyword.arg): keyword.value for keyword in call.keywords}
    try:
        given = inspect.signature(Exercise).bind(*call.args, **keywords).arguments
    except TypeError as error:
        raise CoursekitError(f"Exercise(...) has a fault: {error}.") from None

    values = {"number": ""}
    for name in given.keys() & {"number", "hint_text", "solution_code"}:
        node = given[name]
        if not isinstance(node, ast.Constant) or not isinstance(node.value, str):
            raise CoursekitError(f"Write {name} as plain text in quotes.")
        values[name] = node.value

    numbering.require_free(values["number"])
    return Written(**values)


def require_own_number(name: str, exercise: Written, lesson: Path) -> None:
    """The table and the board go by the lesson and the variable, so all must agree."""
    due = f"{number_of(lesson)}.{name.removeprefix('exercise_')}"
    if exercise.number != due:
        raise CoursekitError(
            f"{name} has the number {exercise.number}, but under that name and in "
            f'this lesson it must have number="{due}".'
        )
