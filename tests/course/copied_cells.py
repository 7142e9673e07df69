"""The cells of lesson 17 that a reader is told to copy, ready for tests to call."""

import json
from functools import cache

import pytest

from coursekit.calling import run_call, toolbox
from coursekit.folder.originals import NOTEBOOKS, lesson_named
from tests.course.running import code_cells

LESSON = lesson_named("17")
TO_COPY = "# Copy to your project."


def cells_with(text):
    return [cell.source for cell in code_cells(LESSON) if text in cell.source]


@cache
def definitions():
    """Give the names in the cells that a reader is told to copy."""
    names = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(NOTEBOOKS)
        exec("\n".join(cells_with(TO_COPY)), names)
    return names


def call(tool, approve=None, /, **arguments):
    function = {"name": tool.name, "arguments": json.dumps(arguments)}
    return run_call({"id": "1", "function": function}, toolbox([tool]), approve)
