"""Write a provider's settings into the course's own `.env`."""

import os
from itertools import count

import dotenv

from coursekit import settings
from coursekit.connection.providers import KEY, SETTINGS, address, hosted_provider, settings_of
from coursekit.errors import CoursekitError

CHOICE = "COURSEKIT_PROVIDER"


def save_provider(kind: str, typed: dict[str, str]) -> str:
    """Choose this provider, and say what was done. "built-in" leaves all keys as they are."""
    saved, file = settings.file_settings(), settings.own_file()
    if (read := settings.env_file()) and read != file and not settings.is_outside(read):
        raise CoursekitError(f"Not saved: {read} hides the course's own .env. Edit or remove it.")
    # A new file hides an outside one, so it takes over that file's options.
    options = {} if file.is_file() else _options_of(saved)
    note = _save_hosted(kind, saved, typed) if kind in SETTINGS else ""
    _write(options | {CHOICE: kind})
    if os.environ.get(CHOICE) == saved.get(CHOICE):  # a copy that load_dotenv() left in this kernel
        os.environ.pop(CHOICE, None)
    if settings.option(CHOICE) != kind:
        return f"Saved, but {CHOICE} in the environment wins. Remove it, and restart JupyterLab."
    return f"Saved in {file}.{note} In each notebook, run again from the cell with connect()."


def _save_hosted(kind: str, saved: dict[str, str], typed: dict[str, str]) -> str:
    old, new, key = settings_of(kind, saved), settings_of(kind, typed), KEY[kind]
    if key in new and "AZURE_OPENAI_AUTH" in old:  # or the typed key would never be used
        new["AZURE_OPENAI_AUTH"] = "key"
    if address(kind, old) == address(kind, new):
        _write(hosted_provider(kind, old | new, "the form").values)
        return ""
    provider = hosted_provider(kind, new, "the form")  # refuses what connect() would
    # A key never follows to another address, so it is put aside before that is written.
    spare = next(name for n in count(1) if (name := "OLD_" * n + key) not in saved)
    put_aside = {spare: old[key], key: ""} if key in old else {}
    _write(put_aside | dict.fromkeys(old, ""))
    _write(provider.values)
    return f" The other address's key is kept, unused, as {spare}." if put_aside else ""


def _options_of(saved: dict[str, str]) -> dict[str, str]:
    options = {name: value for name, value in saved.items() if name.startswith("COURSEKIT_")}
    paths = options.keys() & {"COURSEKIT_HOME", "COURSEKIT_LOCAL_MODEL"}
    return options | {name: str(settings.path_option(name)) for name in paths}


def _write(changes: dict[str, str]) -> None:
    file = settings.own_file().resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        file.chmod(0o600)
        for name, value in changes.items():
            spellings = [other for other in dotenv.dotenv_values(file) if other.upper() == name]
            for spelling in spellings or [name]:
                dotenv.set_key(file, spelling, value)
    except OSError as error:
        raise CoursekitError(f"{file} cannot be written: {error.strerror}.") from None
