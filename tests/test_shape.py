"""The package's imports go one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import coursekit

PACKAGE = Path(coursekit.__file__).parent
ROOMS = [
    "support",
    "calling",
    "tools",
    "mcp",
    "local",
    "folder",
    "connection",
    "course",
]


def imported_by(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("room", ROOMS)
def test_a_room_imports_no_later_room(room):
    later = [["coursekit", name] for name in ROOMS[ROOMS.index(room) + 1 :]]
    names = [
        name for file in (PACKAGE / room).rglob("*.py") for name in imported_by(file)
    ]
    assert names and [name for name in names if name.split(".")[:2] in later] == []


def test_calling_leans_on_support_alone():
    files = (PACKAGE / "calling").glob("*.py")
    names = [name for file in files for name in imported_by(file)]
    ours = {name.split(".")[1] for name in names if name.startswith("coursekit.")}
    assert ours == {"support"}


def test_nothing_private_is_imported_from_the_sdk():
    names = [name for file in PACKAGE.rglob("*.py") for name in imported_by(file)]
    from_sdk = [name for name in names if name.startswith("openai.")]
    assert from_sdk and [name for name in from_sdk if "._" in name] == []


@pytest.mark.parametrize(
    ("module", "too_heavy"),
    [
        ("coursekit", ["openai", "ipywidgets", "xllamacpp", "flask", "pydantic"]),
        ("coursekit.tools", ["openai"]),
    ],
)
def test_an_import_loads_only_what_it_needs(module, too_heavy):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert module in loaded and set(too_heavy).isdisjoint(loaded)
