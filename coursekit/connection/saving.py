"""Write a provider's settings into the course's own `.env`."""

import os
from contextlib import suppress

import dotenv

from coursekit import settings
from coursekit.connection import providers
from coursekit.connection.providers import KEY, SETTINGS, address, settings_of, signs_in
from coursekit.errors import CoursekitError

CHOICE = "COURSEKIT_PROVIDER"


def save_provider(kind: str, typed: dict[str, str]) -> str:
    """Choose this provider, and say what was done. "built-in" leaves all keys as they are."""
    saved, note = settings.file_settings(), ""
    changes = {CHOICE: kind}
    if kind in SETTINGS:
        old, new = settings_of(kind, saved), settings_of(kind, typed)
        if _same_address(kind, old, new):
            if KEY[kind] in new and signs_in(old):  # or the typed key would never be used
                new["AZURE_OPENAI_AUTH"] = "key"
            new = old | new
        elif key := old.get(KEY[kind]):  # A key never follows to another address, nor is it lost.
            changes[f"OLD_{KEY[kind]}"] = key
            note = f" The other address's key is no longer used. It is kept as OLD_{KEY[kind]}."
        changes |= dict.fromkeys(old, "") | new
        providers.hosted_provider(kind, new, "the form")  # refuses what connect() would
    if not settings.own_file().is_file():  # The new file will hide an outside one, options and all.
        paths = filter(saved.get, ("COURSEKIT_HOME", "COURSEKIT_LOCAL_MODEL"))
        options = {name: value for name, value in saved.items() if name.startswith("COURSEKIT_")}
        changes = options | {name: str(settings.path_option(name)) for name in paths} | changes
    _write(changes)
    if os.environ.get(CHOICE) == saved.get(CHOICE):  # a copy that load_dotenv() left in this kernel
        os.environ.pop(CHOICE, None)
    if (winner := settings.env_file()) != settings.own_file() or settings.option(CHOICE) != kind:
        winner_name = f"{CHOICE} in the environment" if os.environ.get(CHOICE) else winner
        return f"Saved, but {winner_name} wins. Remove it, and restart JupyterLab."
    return f"Saved in {winner}.{note} In each notebook, run again from the cell with connect()."


def _same_address(kind: str, old: dict[str, str], new: dict[str, str]) -> bool:
    with suppress(CoursekitError):
        return address(kind, old, "") == address(kind, new, "")
    return False


def _write(changes: dict[str, str]) -> None:
    """By way of a private draft, so that nobody reads a new address beside an old key."""
    file = settings.own_file().resolve()
    draft = file.with_name(f".env.{os.getpid()}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600)
        draft.write_text(file.read_text("utf-8-sig") if file.is_file() else "", "utf-8")
        spellings = [name for name in dotenv.dotenv_values(draft) if name.upper() in changes]
        for name in dict.fromkeys([*spellings, *changes]):
            dotenv.set_key(draft, name, changes[name.upper()])
        draft.replace(file)
    except OSError as error:
        raise CoursekitError(f"{file} cannot be written: {error.strerror}.") from None
    finally:
        with suppress(OSError):
            draft.unlink()
