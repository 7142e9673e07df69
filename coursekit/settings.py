"""Where settings come from: a `.env` file and the environment."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import Binding, parse_stream
from platformdirs import user_cache_path, user_config_path

from coursekit.errors import CoursekitError


def own_file() -> Path:
    """The course's own `.env`, which may not exist yet. No other is ever written."""
    if named := os.environ.get("COURSEKIT_ENV_FILE"):
        return Path(named)
    clone = Path(__file__).resolve().parents[1]
    default = clone if Path.cwd().is_relative_to(clone) else user_config_path("coursekit")
    project = Path(os.environ.get("COURSEKIT_PROJECT") or default).resolve()
    return next((file for file in _nearby() if file.is_relative_to(project)), project / ".env")


def env_file() -> Path | None:
    """The `.env` to read: the working folder's, else the course's own, else the nearest above."""
    is_named = os.environ.get("COURSEKIT_ENV_FILE")
    files = [own_file()] if is_named else [Path.cwd() / ".env", own_file(), *_nearby()]
    return next(filter(os.path.isfile, files), None)


def _nearby() -> list[Path]:
    files = [folder / ".env" for folder in (Path.cwd(), *Path.cwd().parents)]
    return list(filter(os.path.isfile, files))


def is_outside(file: Path) -> bool:
    """Such a file may be another project's, so its faults must not stop the course."""
    return file not in (own_file(), Path.cwd() / ".env")


def file_settings() -> dict[str, str]:
    """What `.env` says now."""
    if not (file := env_file()):
        return {}
    try:
        entries = list(parse_stream(io.StringIO(file.read_text("utf-8-sig"))))
        fault = next(filter(None, map(_fault, entries)), None)
    except UnicodeDecodeError:
        fault = "It is not saved as UTF-8 (PowerShell's > writes UTF-16). Save it so in an editor."
    except OSError as error:
        fault = f"{error.strerror}. Check its owner and permissions."
    if fault and not is_outside(file):
        raise CoursekitError(f"{file} cannot be read. {fault}")
    pairs = [] if fault else [(entry.key, entry.value or "") for entry in entries]
    return {name.upper(): value.strip() for name, value in pairs if name and is_filled(value)}


def _fault(entry: Binding) -> str | None:
    """A bad line may hold a setting, so it is not skipped. It may hold a key, so is not quoted."""
    name, value, text = entry.key or "", entry.value, entry.original.string
    line = entry.original.line + text.removesuffix(text.lstrip()).count("\n")
    if "\0" in text:
        return f"Line {line} is in UTF-16, which PowerShell's >> writes. Retype it in an editor."
    if entry.error or (name and (value is None or not re.fullmatch(r"[\w.-]+", name))):
        return f"Line {line} is not a setting. Write it as NAME=value, or put # in front of it."
    if value and name.upper().startswith(("COURSEKIT_", "OPENAI_", "AZURE_OPENAI_")):
        if value.startswith(tuple("“”„‘’")):
            return f"Line {line} has curly quotes. Remove them."
        if not value.strip().isprintable():
            return f"Line {line} has a hidden character or a backslash in quotes. Retype it bare."
    return None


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
    file = None if value == os.environ.get(name, "").strip() else env_file()
    return (file.parent if file else Path.cwd()) / Path(value).expanduser()


def home() -> Path:
    """The folder for the model and the saved catalog."""
    return path_option("COURSEKIT_HOME") or user_cache_path("coursekit")
