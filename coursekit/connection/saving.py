"""Write one provider's settings into `.env`."""

import os
import tempfile
from pathlib import Path

from coursekit import settings
from coursekit.connection.providers import SETTINGS, hosted_provider, own_settings
from coursekit.errors import CoursekitError
from coursekit.notices import notify

CHOICE = "COURSEKIT_PROVIDER"


def save_settings(values: dict[str, str]) -> Path:
    """Make these the provider's only settings, and choose it. Returns the file's path."""
    filled = {name for name, value in values.items() if settings.is_filled(value)}
    kind = next((kind for kind, names in SETTINGS.items() if filled <= set(names)), None)
    if not filled or kind is None:
        raise CoursekitError("Fill in the settings of one provider: Azure, OpenAI or a server.")
    values = own_settings(kind, values)
    hosted_provider(kind, values, "the form")

    path = settings.env_file() or _new_env_file()
    chosen_before = settings.file_settings().get(CHOICE)
    # All its old settings go, so that an old key cannot travel to a new address.
    text = _rewritten(path, {**values, CHOICE: kind}, replacing={*SETTINGS[kind], CHOICE})
    try:
        _write_private(path.resolve(), text)
    except OSError as error:
        raise CoursekitError(
            f"{path} cannot be written ({error.strerror}). Check the folder's permissions."
        ) from None

    if os.environ.get(CHOICE) == chosen_before:  # a copy that load_dotenv() left in this kernel
        os.environ.pop(CHOICE, None)
    if os.environ.get(CHOICE, "").strip().lower() not in ("", kind):
        notify(f"Saved, but {CHOICE} in the environment wins. Unset it and restart JupyterLab.")
    return path


def _new_env_file() -> Path:
    """Never in the working folder: that holds the lessons, which people zip and share."""
    if named := os.environ.get("COURSEKIT_ENV_FILE"):
        return Path(named)
    project = Path(os.environ.get("COURSEKIT_PROJECT") or Path.cwd())
    return (Path.cwd().parent if project.resolve() == Path.cwd().resolve() else project) / ".env"


def _rewritten(path: Path, values: dict[str, str], replacing: set[str]) -> str:
    new_lines = {name: _line(name, value) for name, value in values.items()}
    text = ""
    for entry in settings.read_entries(path) if path.is_file() else []:
        if (name := (entry.key or "").upper()) in replacing:
            text += settings.space_before(entry) + new_lines.pop(name, "")
        else:
            text += entry.original.string
    if text and not text.endswith("\n"):
        text += "\n"
    return text + "".join(new_lines.values())


def _line(name: str, value: str) -> str:
    escaped = value.replace("\\", "\\\\")  # A value with a quote in it was refused earlier.
    return f"{name}='{escaped}'\n"


def _write_private(path: Path, text: str) -> None:
    """The draft is owner-only from its first byte, and a failed write leaves the old file."""
    handle, name = tempfile.mkstemp(dir=path.parent, prefix=".env.")
    draft = Path(name)
    try:
        with os.fdopen(handle, "w", encoding="utf-8") as file:
            file.write(text)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
