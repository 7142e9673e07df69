"""Where settings come from: one `.env` file, and the environment."""

import io
import os
import re
import sys
from pathlib import Path

from dotenv.parser import Binding, parse_stream
from platformdirs import user_cache_path, user_config_path

from coursekit.errors import CoursekitError

CLONE = Path(__file__).resolve().parents[1]  # In a clone, this holds start.py.
OUR_PREFIXES = ("COURSEKIT_", "OPENAI_", "AZURE_OPENAI_")
CURLY_QUOTES = tuple("“”„‘’")


def in_browser() -> bool:
    return sys.platform == "emscripten"


def env_file() -> Path:
    """Give the one file to read: the working folder's, or else the course's own.

    `COURSEKIT_ENV_FILE` names a file to use in place of both.
    """
    here = Path.cwd() / ".env"
    if not named_file() and is_file(here):
        return here
    return own_file()


def own_file() -> Path:
    """Give the course's own `.env`, which may not exist. No other is ever written."""
    named = named_file()
    if named:
        return named

    project = project_folder()
    nearest = nearest_file()
    if nearest and nearest.is_relative_to(project):
        return nearest
    return project / ".env"


def passed_over() -> Path | None:
    """Give a `.env` above the working folder that a learner may expect to be read.

    It never is, because it may hold another project's key.
    """
    if named_file() or is_file(env_file()):
        return None
    return nearest_file()


def named_file() -> Path | None:
    named = os.environ.get("COURSEKIT_ENV_FILE")
    return Path(named) if named else None


def nearest_file() -> Path | None:
    here = Path.cwd()
    for folder in (here, *here.parents):
        if is_file(folder / ".env"):
            return folder / ".env"
    return None


def project_folder() -> Path:
    named = os.environ.get("COURSEKIT_PROJECT")
    if named:
        return Path(named).resolve()
    if Path.cwd().is_relative_to(CLONE):
        return CLONE
    return user_config_path("coursekit").resolve()


def is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except PermissionError:  # a folder above that we may not look into
        return False


def file_settings() -> dict[str, str]:
    """Give the settings that `.env` fills in, with their names in capitals."""
    file = env_file()
    try:
        if not file.is_file():
            return {}
        return parse(file.read_text("utf-8-sig"))
    except UnicodeError:
        cause = "It is not saved as UTF-8 (PowerShell's > writes UTF-16). Save it so."
    except (ValueError, OSError) as fault:
        cause = str(fault)
    raise CoursekitError(f"{file} cannot be read. {cause}")


def parse(text: str) -> dict[str, str]:
    """Give the settings in a file's text, or raise `ValueError` for a bad line."""
    if "\0" in text:  # PowerShell's >> adds UTF-16, which can pass for UTF-8.
        raise UnicodeError

    found = {}
    for line in parse_stream(io.StringIO(text)):
        check_line(line)
        if line.key and line.value and is_filled(line.value):
            found[line.key.upper()] = line.value.strip()
    return found


def check_line(line: Binding) -> None:
    """Raise for a line that would be misread. It may hold a key, so is not quoted."""
    if line.key is None and not line.error:  # a comment
        return

    name = line.key or ""
    if line.error or line.value is None or not re.fullmatch(r"[\w.-]+", name):
        raise ValueError(
            f"Line {line_number(line)} is not a setting. "
            "Write NAME=value, or put # before it."
        )

    value = line.value.strip()
    is_odd = value.startswith(CURLY_QUOTES) or not value.isprintable()
    if is_odd and is_filled(value) and name.upper().startswith(OUR_PREFIXES):
        raise ValueError(
            f"Line {line_number(line)} has curly quotes, a hidden character, "
            "or a backslash in quotes. Retype it bare."
        )


def line_number(line: Binding) -> int:
    """Give a line's number. dotenv's own is that of the blank lines before it."""
    text = line.original.string
    space_before = text.removesuffix(text.lstrip())
    return line.original.line + space_before.count("\n")


def is_filled(value: str) -> bool:
    """Whether a value is set. A blank or a template's `<placeholder>` is not."""
    return not re.fullmatch(r"(<.*>)?", value.strip())


def option(name: str) -> str | None:
    """Give a setting such as `COURSEKIT_OFFLINE`. The environment wins over `.env`."""
    return os.environ.get(name, "").strip() or file_settings().get(name)


def path_option(name: str) -> Path | None:
    """Give a setting that names a file or a folder.

    A relative path in `.env` starts at that file, so it means the same from anywhere.
    """
    value = option(name)
    if not value:
        return None

    is_from_shell = bool(os.environ.get(name, "").strip())
    start = Path.cwd() if is_from_shell else env_file().parent
    return start / Path(value).expanduser()


def home() -> Path:
    """Give the folder for the model and the saved catalog."""
    return path_option("COURSEKIT_HOME") or user_cache_path("coursekit")
