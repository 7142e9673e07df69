"""Where settings come from: the nearest `.env` file and the environment."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import Binding, parse_stream
from platformdirs import user_cache_path

from coursekit.errors import CoursekitError

OUR_PREFIXES = ("COURSEKIT_", "OPENAI_", "AZURE_OPENAI_")


def env_places() -> list[Path]:
    """Where a `.env` may be, nearest first."""
    if named := os.environ.get("COURSEKIT_ENV_FILE"):
        return [Path(named)]
    folders = [Path.cwd(), *Path.cwd().parents]
    if project := os.environ.get("COURSEKIT_PROJECT"):  # `lab --dir` may lie outside the project
        folders.append(Path(project))
    return [folder / ".env" for folder in folders]


def env_file() -> Path | None:
    """The `.env` in the working folder or the nearest folder above it."""
    return next((path for path in env_places() if path.is_file()), None)


def file_settings() -> dict[str, str]:
    """What `.env` says now."""
    path = env_file()
    entries = read_entries(path) if path else []
    pairs = [(entry.key.upper(), (entry.value or "").strip()) for entry in entries if entry.key]
    return {name: value for name, value in pairs if is_filled(value)}


def is_filled(value: str) -> bool:
    """A blank value or a template's `<placeholder>` counts as not set."""
    return not re.fullmatch(r"(<.*>)?", value.strip())


def option(name: str) -> str | None:
    """A `COURSEKIT_*` setting. The environment wins over `.env`."""
    return os.environ.get(name, "").strip() or file_settings().get(name)


def path_option(name: str) -> Path | None:
    """A relative path in `.env` starts at that file, so it means the same from every folder."""
    if not (value := option(name)):
        return None
    file = None if os.environ.get(name, "").strip() else env_file()
    return (file.parent if file else Path.cwd()) / Path(value).expanduser()


def home() -> Path:
    """The folder for the model and the HTTP cache."""
    return path_option("COURSEKIT_HOME") or user_cache_path("coursekit")


def read_entries(path: Path) -> list[Binding]:
    """Every setting and comment in a `.env`. A bad line is an error: it may hold a setting."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise CoursekitError(
            f"{path} is not saved as UTF-8 (PowerShell's > writes UTF-16). "
            "Open it in an editor and save it with the encoding UTF-8."
        ) from None
    except OSError as error:
        raise CoursekitError(
            f"{path} cannot be read ({error.strerror}). Check its owner and permissions."
        ) from None
    entries = list(parse_stream(io.StringIO(text)))
    for entry in entries:
        if fault := _fault(entry):  # The line is not quoted, since it may hold a key.
            line = entry.original.line + space_before(entry).count("\n")
            raise CoursekitError(f"Line {line} of {path} {fault}")
    return entries


def space_before(entry: Binding) -> str:
    """The blank lines that the parser counts as the start of an entry."""
    return entry.original.string.removesuffix(entry.original.string.lstrip())


def _fault(entry: Binding) -> str | None:
    name, value = entry.key, entry.value
    if "\0" in entry.original.string:
        return "is in UTF-16, which PowerShell's >> writes. Type it again in an editor."
    if entry.error or (name and (value is None or not re.fullmatch(r"[\w.-]+", name))):
        return "is not a setting. Write it as NAME=value, or put # in front of it."
    if not (name and value and name.upper().startswith(OUR_PREFIXES)):
        return None
    if value.startswith(tuple("“”„‘’")):
        return "has curly quotes. Remove them."
    if not value.strip().isprintable():
        return (
            "has a hidden character, or a backslash between double quotes. "
            "Type the value again, with no quotes."
        )
    return None
