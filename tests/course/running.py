"""Run a lesson's cells in this process, which is much quicker than a kernel."""

import ast
import linecache
import sys
from pathlib import Path

import nbformat

from classroom.recorder import ASK_EVERY_WIDGET, solve
from coursekit.folder.lessons import hand_out

sys.path.append("")  # as in a kernel, a lesson can import the files beside it


def code_cells(lesson):
    return [cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"]


def run(source, namespace):
    """Run one cell as IPython does: its source and its last value are kept."""
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)

    cell = ast.parse(source)
    if not cell.body or not isinstance(cell.body[-1], ast.Expr):
        exec(compile(cell, name, "exec"), namespace)
        return

    last = ast.Expression(cell.body.pop().value)
    exec(compile(cell, name, "exec"), namespace)
    # The widgets are found among these values.
    namespace[name] = eval(compile(last, name, "eval"), namespace)


def run_lesson(lesson, *, solved):
    hand_out(Path.cwd())
    namespace = {"__name__": "__main__", "display": repr}
    for cell in code_cells(lesson):
        run(solve(cell.source, lesson) if solved else cell.source, namespace)
    if solved:
        run(ASK_EVERY_WIDGET, namespace)
    return namespace
