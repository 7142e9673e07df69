"""Where settings come from: a `.env` file and the environment."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream
from platformdirs import user_cache_path, user_config_path

from coursekit.errors import CoursekitError

OURS = ("COURSEKIT_", "OPENAI_", "AZURE_OPENAI_")


def nearby_files() -> list[Path]:
    return [
        *filter(
            os.path.isfile, (up / ".env" for up in (Path.cwd(), *Path.cwd().parents))
        )
    ]


def own_file() -> Path:
    """The course's own `.env`, which may not exist yet. No other is ever written."""
    if named := os.environ.get("COURSEKIT_ENV_FILE"):
        return Path(named)
    clone = Path(__file__).resolve().parents[1]
    default = (
        clone if Path.cwd().is_relative_to(clone) else user_config_path("coursekit")
    )
    project = Path(os.environ.get("COURSEKIT_PROJECT") or default).resolve()
    return next(
        (file for file in nearby_files() if file.is_relative_to(project)),
        project / ".env",
    )


def env_file() -> Path:
    """The `.env` to read: the working folder's, else the course's own, else the nearest above."""
    files = [Path.cwd() / ".env", own_file(), *nearby_files()]
    found = next(filter(os.path.isfile, files), own_file())
    return own_file() if os.environ.get("COURSEKIT_ENV_FILE") else found


def is_outside() -> bool:
    """Whether the file may be another project's, whose faults must not stop the course."""
    return env_file() not in (own_file(), Path.cwd() / ".env")


def file_settings() -> dict[str, str]:
    try:
        return (
            parse(file.read_text("utf-8-sig")) if (file := env_file()).is_file() else {}
        )
    except (ValueError, OSError) as fault:
        if is_outside():
            return {}
        encoding = (
            "It is not saved as UTF-8 (PowerShell's > writes UTF-16). Save it so."
        )
        cause = encoding if isinstance(fault, UnicodeError) else fault
        raise CoursekitError(f"{file} cannot be read. {cause}") from None


def parse(text: str) -> dict[str, str]:
    """A bad line may hold a setting, so it is not skipped. It may hold a key, so is not quoted."""
    if "\0" in text:
        raise UnicodeError
    found = {}
    for name, value, (source, line), error in parse_stream(io.StringIO(text)):
        line += source.removesuffix(source.lstrip()).count("\n")
        if error or (name and (value is None or not re.fullmatch(r"[\w.-]+", name))):
            raise ValueError(
                f"Line {line} is not a setting. Write NAME=value, or put # before it."
            )
        if name and value and is_filled(value):
            found[name := name.upper()] = value = value.strip()
            if name.startswith(OURS) and (
                value[0] in "“”„‘’" or not value.isprintable()
            ):
                causes = "curly quotes, a hidden character, or a backslash in quotes"
                raise ValueError(f"Line {line} has {causes}. Retype it bare.")
    return found


def is_filled(value: str) -> bool:
    """A blank value or a template's `<placeholder>` counts as not set."""
    return not re.fullmatch(r"(<.*>)?", value.strip())


def option(name: str) -> str | None:
    """A `COURSEKIT_*` setting. The environment wins over `.env`."""
    return os.environ.get(name, "").strip() or file_settings().get(name)


def path_option(name: str) -> Path | None:
    """A relative path in `.env` starts at that file, so it means the same from every folder."""
    start = Path.cwd() if os.environ.get(name, "").strip() else env_file().parent
    return start / Path(value).expanduser() if (value := option(name)) else None


def home() -> Path:
    return path_option("COURSEKIT_HOME") or user_cache_path("coursekit")
