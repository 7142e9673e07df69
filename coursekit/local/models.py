"""Which model file answers on this computer, and whether it can."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from coursekit import advice, settings

BUILT_IN = "SmolLM3-3B"
TEMPLATE = Path(__file__).with_name("template.jinja")
# The built-in model of the first release, which today's recordings do not fit.
RETIRED_FILE = "SmolLM2-1.7B-Instruct-coursekit.gguf"


@dataclass(frozen=True)
class Build:
    """One file of the built-in model. All come from the same published weights."""

    file: str
    file_mb: int
    # The most that an install holds at once: the first shard, beside its tensors.
    disk_mb: int
    memory_mb: int

    @property
    def path(self) -> Path:
        """Where it is when it is installed."""
        return folder() / self.file

    @property
    def sizes(self) -> str:
        """What a user should know before an install."""
        return (
            f"The download is 6.2 GB. It needs {gigabytes(self.disk_mb)} of free disk, "
            f"keeps {gigabytes(self.file_mb)}, and runs in {gigabytes(self.memory_mb)} "
            "of memory."
        )


def gigabytes(megabytes: float) -> str:
    """Give a size as a user reads it."""
    return f"{megabytes / 1000:.1f} GB"


DEFAULT = Build(
    f"{BUILT_IN}-coursekit-Q8_0.gguf", file_mb=3276, disk_mb=7800, memory_mb=4100
)
SMALL = Build(f"{BUILT_IN}-coursekit.gguf", file_mb=1869, disk_mb=6700, memory_mb=2700)
BUILDS = {DEFAULT.file: DEFAULT, SMALL.file: SMALL}

BUILT_IN_FILE = DEFAULT.file
DOWNLOAD_SIZE = DEFAULT.sizes
NO_ENGINE = (
    "llama.cpp (xllamacpp) has no build for this system. "
    "Recordings and keys still work."
)


def folder() -> Path:
    """Give the folder of installed models. It is ours alone: `remove` deletes it."""
    return settings.home() / "coursekit-models"


def slots_folder() -> Path:
    """Give the folder in which `slot_cache.py` keeps its files."""
    return folder() / "slots"


def current() -> Path:
    """Give the model that the settings name, or else the one that was installed last.

    The file may not be there yet.
    """
    model = settings.path_option("COURSEKIT_LOCAL_MODEL") or installed_last()
    if model is None or model.name == RETIRED_FILE or shared_server():
        return built_in()
    return model


def built_in() -> Path:
    """Give the built-in model's file: the default, unless only the small is here."""
    if SMALL.path.exists() and not DEFAULT.path.exists():
        return SMALL.path
    return DEFAULT.path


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
    return BUILT_IN if model.name in BUILDS else model.stem


def is_built_in() -> bool:
    """Whether the model that answers is the one that made the recordings."""
    return current().name in BUILDS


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
    build = BUILDS.get(model.name)
    if not model.is_file():
        if build and model == build.path:
            return f"The built-in model is not installed. {how_to_install(build)}"
        return (
            f"There is no model at {model}. "
            "Check COURSEKIT_LOCAL_MODEL, or install it again."
        )

    if build and abs(model.stat().st_size / 1e6 - build.file_mb) > 1:
        fault = f"{model} is cut off, or is not the built-in model."
        return f"{fault} {how_to_install(build)}"
    return None


def how_to_install(build: Build | None = None) -> str:
    """Give the advice that ends a message about a missing model."""
    if build == SMALL:
        return f"Run `{advice.command('model install --small')}`."
    return f"Use the button in lesson 00, or run `{advice.command('model install')}`."


def how_to_save_memory(model: Path) -> str:
    """Give the advice that ends a message about a model that did not load."""
    if model.name != DEFAULT.file:
        return "Close other programs to free some memory."
    return (
        "Close other programs to free some memory, or get the model's small file "
        f"with `{advice.command('model install --small')}`."
    )


def news() -> str | None:
    """Give word of the better file, once, to someone who is using the small one."""
    if current().name != SMALL.file or obstacle() or shared_server():
        return None
    if not mark_as_told():
        return None
    return (
        "The built-in model now has a file that is right more often. It is slower, "
        f"and runs in {gigabytes(DEFAULT.memory_mb)} of memory. To get it, run "
        f"`{advice.command('model install')}`. Your present file goes on working."
    )


def mark_as_told() -> bool:
    """Note that the user knows of both files. Give True if that is newly noted."""
    with suppress(OSError):
        folder().mkdir(parents=True, exist_ok=True)
        (folder() / "told.txt").touch(exist_ok=False)
        return True
    return False
