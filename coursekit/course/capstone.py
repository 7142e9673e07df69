"""Lesson 13's way out of the notebook: from the learner's cells to a script."""

import ast
import dis
import inspect
import linecache
import re
from itertools import count
from pathlib import Path
from pprint import pformat
from typing import Any

from coursekit.course.exercises import lesson13
from coursekit.errors import CoursekitError

Names = dict[str, Any]
PARTS = {"TOOLS": lesson13.exercise_1, "run_tool": lesson13.exercise_2, "ask": lesson13.exercise_3}


def finished_parts(notebook: Names) -> Names:
    """The three parts: the learner's own where they have passed, and else the solution's."""
    names = dict(notebook)
    for part, exercise in PARTS.items():
        if not exercise.passed:
            print(f"{part} is the worked solution's, until you pass its exercise.")
            source, file = exercise.solution_code, f"<the solution for {part}>"
            linecache.cache[file] = (len(source), None, source.splitlines(True), file)
            exec(compile(source, file, "exec"), names)
    return {part: names[part] for part in PARTS}


def as_script(names: Names) -> str:
    """`main`, and each function, value and import of the notebook that it needs."""
    needed = list(needed_by("main", names, {}))
    functions = [name for name in needed if is_own_function(names[name])]
    imports = [line for name in needed if (line := import_line(name, names[name]))]
    values = [n for n in needed if n not in functions and not import_line(n, names[n])]
    blocks = [
        "\n".join(sorted(imports)),
        *(inspect.getsource(names[name]).strip() for name in functions),
        "\n".join(f"{name} = {literal(name, names[name])}" for name in values),
        'if __name__ == "__main__":\n    main()\n',
    ]
    return "\n\n\n".join(blocks)


def needed_by(name: str, names: Names, found: dict[str, None]) -> dict[str, None]:
    if name in names and name not in found:
        found[name] = None
        for other in mentions(names[name]):
            needed_by(other, names, found)
    return found


def mentions(value: Any) -> list[str]:
    """The notebook's names that a function, or a dict or list of functions, refers to."""
    if is_own_function(value):
        return global_names(value.__code__)
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else []
    return [item.__name__ for item in items if inspect.isfunction(item)]


def global_names(code: Any) -> list[str]:
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    return own + [name for c in code.co_consts if inspect.iscode(c) for name in global_names(c)]


def is_own_function(value: Any) -> bool:
    return inspect.isfunction(value) and value.__module__ == "__main__"


def import_line(name: str, value: Any) -> str | None:
    if inspect.ismodule(value):
        return f"import {value.__name__}" + ("" if name == value.__name__ else f" as {name}")
    if callable(value) and hasattr(value, "__name__") and value.__module__ != "__main__":
        alias = "" if name == value.__name__ else f" as {name}"
        return f"from {value.__module__} import {value.__name__}{alias}"
    return None


def literal(name: str, value: Any) -> str:
    """A value as Python source. A function inside it stands there by its name."""
    text = re.sub(r"<function (\w+) at \w+>", r"\1", pformat(value, width=100, sort_dicts=False))
    try:
        ast.parse(text)
    except SyntaxError:
        raise CoursekitError(
            f"{name} cannot be written into a script. Make it inside the function that uses it."
        ) from None
    return text


def save_script(script: str) -> Path:
    names = (Path(f"my_assistant{f'_{n}' if n > 1 else ''}.py") for n in count(1))
    path = next(path for path in names if not path.exists())
    path.write_text(script, "utf-8")
    return path
