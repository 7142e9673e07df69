"""Which model file answers on this computer, and whether it can."""

import os
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from coursekit import settings

BUILT_IN = "SmolLM2-1.7B-Instruct"
BUILT_IN_FILE = f"{BUILT_IN}-coursekit.gguf"
BUILT_IN_MB = 1015
TOOL_PROMPT_KEY = "coursekit.tool_prompt"
DOWNLOAD_SIZE = "The download is 3.4 GB. It needs 4.7 GB of free disk, and keeps 1.0 GB."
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

    @cached_property
    def tool_prompt(self) -> str:
        """The built-in model's trained prompt, which `convert` stores at the head of its file."""
        with self.path.open("rb") as file:
            entry = file.read(4096).partition(TOOL_PROMPT_KEY.encode())[2]
        length = int.from_bytes(entry[4:12], "little")  # after the key: a type, a length, the text
        return entry[12 : 12 + length].decode()


def folder() -> Path:
    """A name that nothing else uses, since `model remove` empties it."""
    return settings.home() / "coursekit-models"


def choice_file() -> Path:
    """Holds the file name of the model that was installed last."""
    return folder() / "chosen.txt"


def current() -> Model:
    """The model that the settings choose. Its file may not be there yet."""
    if shared_server():
        return Model(folder() / BUILT_IN_FILE)
    if path := settings.path_option("COURSEKIT_LOCAL_MODEL"):
        return Model(path)
    chosen = choice_file().read_text("utf-8") if choice_file().exists() else BUILT_IN_FILE
    return Model(folder() / chosen)


def has_engine() -> bool:
    return find_spec("xllamacpp") is not None


def shared_server() -> str | None:
    """The address of a classroom's `coursekit serve`, which stands in for a model of one's own."""
    return os.environ.get("COURSEKIT_SERVER_URL")


def obstacle() -> str | None:
    """Why no reply can be generated, and what to do about it. None if one can."""
    return None if shared_server() else local_obstacle()


def local_obstacle() -> str | None:
    return file_fault(current()) if has_engine() else NO_ENGINE


def file_fault(model: Model) -> str | None:
    if not model.path.is_file():
        if model.path == folder() / BUILT_IN_FILE:
            return f"The built-in model is not installed. Install it with {command('install')}."
        return f"There is no model file at {model.path}. {remedy()}"
    with model.path.open("rb") as file:
        if file.read(4) != b"GGUF":
            return f"{model.path} is not a GGUF model file. {remedy()}"
    if model.is_built_in and round(model.path.stat().st_size / 1e6) != BUILT_IN_MB:
        return f"{model.path} is cut off, or is not the built-in model. {remedy()}"
    return None


def remedy() -> str:
    if settings.option("COURSEKIT_LOCAL_MODEL"):
        return "Point COURSEKIT_LOCAL_MODEL at a whole GGUF file, or remove that setting."
    return f"Run {command('remove')}, then {command('install')}."


def command(action: str) -> str:
    """`coursekit` is on the PATH only inside JupyterLab, and start.py is only in the clone."""
    program = "python start.py" if Path("start.py").exists() else "coursekit"
    return f"`{program} model {action}`"
