"""Which model file answers on this computer, and whether it can."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from coursekit import settings

BUILT_IN = "SmolLM3-3B"
BUILT_IN_FILE, BUILT_IN_MB = f"{BUILT_IN}-coursekit.gguf", 1869
RETIRED_FILE = (
    "SmolLM2-1.7B-Instruct-coursekit.gguf"  # the built-in model of earlier versions
)
TEMPLATE = Path(__file__).with_name("template.jinja")
DOWNLOAD_SIZE = (
    "The download is 6.2 GB. It needs 6.7 GB of free disk, and keeps 1.9 GB."
)
INSTALL = "Use the button in lesson 00, or run `python start.py model install`."
NO_ENGINE = "llama.cpp (xllamacpp) has no build for this system. Recordings and keys still work."


def folder() -> Path:
    return (
        settings.home() / "coursekit-models"
    )  # ours alone, since `model remove` deletes it


def current() -> Path:
    """The model that the settings name, or else the one installed last. It may not be there yet."""
    choice = folder() / "chosen.txt"
    last = choice.read_text("utf-8") if choice.exists() else BUILT_IN_FILE
    path = settings.path_option("COURSEKIT_LOCAL_MODEL") or folder() / last
    return (
        folder() / BUILT_IN_FILE
        if shared_server() or path.name == RETIRED_FILE
        else path
    )


def name_of(model: Path) -> str:
    return BUILT_IN if model.name == BUILT_IN_FILE else model.stem


def is_built_in() -> bool:
    return current().name == BUILT_IN_FILE


def shared_server() -> str | None:
    """The address of a classroom's `coursekit serve`, which stands in for a model of one's own."""
    return os.environ.get("COURSEKIT_SERVER_URL")


def obstacle() -> str | None:
    """Why no reply can be generated, and what to do about it. None if one can."""
    if sys.platform == "emscripten":
        return "The built-in model does not run in a browser."
    fault = file_fault(current()) if find_spec("xllamacpp") else NO_ENGINE
    return None if shared_server() else fault


def file_fault(model: Path) -> str | None:
    if model == folder() / BUILT_IN_FILE and not model.is_file():
        return f"The built-in model is not installed. {INSTALL}"
    if not model.is_file():
        return f"There is no model at {model}. Check COURSEKIT_LOCAL_MODEL, or install it again."
    if (
        model.name == BUILT_IN_FILE
        and abs(model.stat().st_size / 1e6 - BUILT_IN_MB) > 1
    ):
        return f"{model} is cut off, or is not the built-in model. {INSTALL}"
    return None
