"""Which model file answers on this computer, and whether it can."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from coursekit import settings
from coursekit.notices import command

BUILT_IN = "SmolLM3-3B"
BUILT_IN_FILE = f"{BUILT_IN}-coursekit.gguf"
BUILT_IN_MB = 1869
RETIRED_FILE = "SmolLM2-1.7B-Instruct-coursekit.gguf"  # the built-in model of earlier versions
TEMPLATE = Path(__file__).with_name("template.jinja")
DOWNLOAD_SIZE = "The download is 6.2 GB. It needs 6.7 GB of free disk, and keeps 1.9 GB."
NO_ENGINE = (
    "llama.cpp (the xllamacpp package) is not installed: it has builds only for 64-bit Linux, "
    "Windows on x86-64 and macOS 13 or newer. The lessons still run on their recordings."
)


@dataclass(frozen=True)
class Model:
    path: Path

    @property
    def is_built_in(self) -> bool:
        return self.path.name == BUILT_IN_FILE

    @property
    def name(self) -> str:
        return BUILT_IN if self.is_built_in else self.path.stem

    @property
    def is_smollm3(self) -> bool:
        """GGUFReader would take seconds. Between key and value stand 12 bytes: type and length."""
        with self.path.open("rb") as file:
            return bool(re.search(rb"general\.architecture.{12}smollm3", file.read(4096)))


def folder() -> Path:
    return settings.home() / "coursekit-models"  # ours alone, since `model remove` deletes it


def current() -> Model:
    """The model that the settings name, or else the one installed last. It may not be there yet."""
    choice = folder() / "chosen.txt"
    last = choice.read_text("utf-8") if choice.exists() else BUILT_IN_FILE
    path = settings.path_option("COURSEKIT_LOCAL_MODEL") or folder() / last
    return Model(folder() / BUILT_IN_FILE if shared_server() or path.name == RETIRED_FILE else path)


def has_engine() -> bool:
    return find_spec("xllamacpp") is not None


def shared_server() -> str | None:
    """The address of a classroom's `coursekit serve`, which stands in for a model of one's own."""
    return os.environ.get("COURSEKIT_SERVER_URL")


def obstacle() -> str | None:
    """Why no reply can be generated, and what to do about it. None if one can."""
    if shared_server():
        return None
    return file_fault(current()) if has_engine() else NO_ENGINE


def file_fault(model: Model) -> str | None:
    if not model.path.is_file():
        if model.path == folder() / BUILT_IN_FILE:
            return f"The built-in model is not installed. Get it with {command('model install')}."
        return f"There is no model file at {model.path}. {remedy()}"
    if model.is_built_in and abs(model.path.stat().st_size / 1e6 - BUILT_IN_MB) > 1:
        return f"{model.path} is cut off, or is not the built-in model. {remedy()}"
    return None


def remedy() -> str:
    if settings.option("COURSEKIT_LOCAL_MODEL"):
        return "Point COURSEKIT_LOCAL_MODEL at a whole GGUF file, or remove that setting."
    return f"Run {command('model remove')}, then {command('model install')}."
