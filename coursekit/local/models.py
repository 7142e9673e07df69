"""Which model file answers on this computer, and whether it can."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

from coursekit import advice, settings

BUILT_IN = "SmolLM3-3B"
BUILT_IN_FILE = f"{BUILT_IN}-coursekit.gguf"
BUILT_IN_MB = 1869
# The built-in model of the first release, which today's recordings do not fit.
RETIRED_FILE = "SmolLM2-1.7B-Instruct-coursekit.gguf"

TEMPLATE = Path(__file__).with_name("template.jinja")

DOWNLOAD_SIZE = (
    "The download is 6.2 GB. It needs 6.7 GB of free disk, and keeps 1.9 GB."
)
NO_ENGINE = (
    "llama.cpp (xllamacpp) has no build for this system. "
    "Recordings and keys still work."
)


def folder() -> Path:
    """Give the folder of installed models. It is ours alone: `remove` deletes it."""
    return settings.home() / "coursekit-models"


def current() -> Path:
    """Give the model that the settings name, or else the one that was installed last.

    The file may not be there yet.
    """
    built_in = folder() / BUILT_IN_FILE
    model = settings.path_option("COURSEKIT_LOCAL_MODEL") or installed_last()
    if model is None or model.name == RETIRED_FILE or shared_server():
        return built_in
    return model


def installed_last() -> Path | None:
    """Give the model that `choose` was last called with."""
    choice = folder() / "chosen.txt"
    if not choice.exists():
        return None
    return folder() / choice.read_text("utf-8")


def choose(model: Path) -> None:
    """Make an installed model the one that answers."""
    (folder() / "chosen.txt").write_text(model.name, "utf-8")


def name_of(model: Path) -> str:
    """Give the name that stands for a model file in requests."""
    return BUILT_IN if model.name == BUILT_IN_FILE else model.stem


def is_built_in() -> bool:
    """Whether the model that answers is the one that made the recordings."""
    return current().name == BUILT_IN_FILE


def shared_server() -> str | None:
    """Give the address of a classroom's server, which stands in for one's own."""
    return os.environ.get("COURSEKIT_SERVER_URL")


def has_engine() -> bool:
    """Whether llama.cpp is installed."""
    return bool(find_spec("xllamacpp"))


def obstacle() -> str | None:
    """Say why no reply can be generated, and what to do. Give None if one can."""
    if sys.platform == "emscripten":
        return "The built-in model does not run in a browser."
    if shared_server():
        return None
    if not has_engine():
        return NO_ENGINE
    return file_fault(current())


def file_fault(model: Path) -> str | None:
    """Say what is wrong with a model's file. Give None if it looks whole."""
    if not model.is_file():
        if model == folder() / BUILT_IN_FILE:
            return f"The built-in model is not installed. {how_to_install()}"
        return (
            f"There is no model at {model}. "
            "Check COURSEKIT_LOCAL_MODEL, or install it again."
        )

    megabytes = model.stat().st_size / 1e6
    if model.name == BUILT_IN_FILE and abs(megabytes - BUILT_IN_MB) > 1:
        return f"{model} is cut off, or is not the built-in model. {how_to_install()}"
    return None


def how_to_install() -> str:
    """Give the advice that ends a message about a missing model."""
    return f"Use the button in lesson 00, or run `{advice.command('model install')}`."


INSTALL = how_to_install()
