"""Write a provider's settings into the course's own `.env`."""

import os
from itertools import count

import dotenv

from coursekit import CoursekitError, settings
from coursekit.connection.providers import (
    KEY,
    HOSTED,
    address,
    hosted_provider,
    settings_of,
)


def save_provider(kind: str, typed: dict[str, str]) -> str:
    """Choose this provider, and say what was done. "built-in" leaves all keys as they are."""
    saved, file, note = settings.file_settings(), settings.own_file(), ""
    if (read := settings.env_file()) != file and not settings.is_outside():
        raise CoursekitError(
            f"Not saved: {read} hides the course's own .env. Edit or remove it."
        )
    if kind in HOSTED:
        old, new, key = settings_of(kind, saved), settings_of(kind, typed), KEY[kind]
        if (
            key in new and "AZURE_OPENAI_AUTH" in old
        ):  # or the typed key would never be used
            new["AZURE_OPENAI_AUTH"] = "key"
        moves = address(kind, old) != address(kind, new)
        provider = hosted_provider(kind, new if moves else old | new, "the form")
        if (
            moves and key in old
        ):  # A key never follows to another address, nor is it lost.
            spare = next(
                name for n in count(1) if (name := "OLD_" * n + key) not in saved
            )
            note = f" The other address's key is kept, unused, as {spare}."
            write({spare: old[key], key: ""})
        write(dict.fromkeys(old, "") | provider.values)
    options = {
        name: saved[name] for name in saved if read != file and "COURSEKIT_" in name
    }
    options |= {
        n: str(settings.path_option(n))
        for n in options
        if n.endswith(("HOME", "MODEL"))
    }
    write(
        options | {"COURSEKIT_PROVIDER": kind}
    )  # A new file hides an outside one's options.
    if os.environ.get("COURSEKIT_PROVIDER") == saved.get("COURSEKIT_PROVIDER"):
        os.environ.pop(
            "COURSEKIT_PROVIDER", None
        )  # a copy that load_dotenv() left in this kernel
    if settings.option("COURSEKIT_PROVIDER") != kind:
        return "Saved, but COURSEKIT_PROVIDER in the environment wins. Remove it, and restart."
    return f"Saved in {file}.{note} In each notebook, run again from the cell with connect()."


def write(changes: dict[str, str]) -> None:
    (file := settings.own_file().resolve()).parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    file.chmod(0o600)
    for name, value in changes.items():
        spellings = [
            other for other in dotenv.dotenv_values(file) if other.upper() == name
        ]
        for spelling in spellings or [name]:
            dotenv.set_key(file, spelling, value)
