"""Where settings come from: the nearest `.env` file and the environment."""

import os
from pathlib import Path

from dotenv import dotenv_values
from platformdirs import user_cache_path


def env_file() -> Path | None:
    """The `.env` in the working folder or the nearest folder above it."""
    if named := os.environ.get("COURSEKIT_ENV_FILE"):
        return Path(named)
    folders = [Path.cwd(), *Path.cwd().parents]
    return next((f / ".env" for f in folders if (f / ".env").is_file()), None)


def file_settings() -> dict[str, str]:
    """What `.env` says now. A blank value counts as not set."""
    path = env_file()
    values = dotenv_values(path, encoding="utf-8-sig", interpolate=False) if path else {}
    return {name: value.strip() for name, value in values.items() if value and value.strip()}


def option(name: str) -> str | None:
    """A `COURSEKIT_*` setting. The environment wins over `.env`."""
    return os.environ.get(name, "").strip() or file_settings().get(name)


def home() -> Path:
    """The folder for the model and the HTTP cache."""
    return Path(option("COURSEKIT_HOME") or user_cache_path("coursekit")).expanduser()
