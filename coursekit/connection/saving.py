"""Write a provider's settings into the course's own `.env`."""

import os

import dotenv
import httpx2

from coursekit import CoursekitError, settings
from coursekit.connection.choosing import CHOICE
from coursekit.connection.providers import (
    ADDRESS,
    AUTH,
    HOSTED,
    KEY,
    OLDER_ADDRESS,
    Values,
    address,
    hosted_provider,
    settings_of,
)

RUN_AGAIN = "In each notebook, run again from the cell with connect()."


def save_provider(kind: str, typed: Values) -> str:
    """Save what was typed, choose this provider, and give a line on what was done.

    Choosing "built-in" leaves all keys as they are.
    """
    file = settings.own_file()
    if settings.env_file() != file:
        raise CoursekitError(
            f"Not saved: {settings.env_file()} hides the course's own .env. "
            "Edit or remove it."
        )

    saved = settings.file_settings()
    report = ["Saved." if settings.in_browser() else f"Saved in {file}."]
    if kind in HOSTED:
        spare_name = save_settings(kind, saved, typed)
        if spare_name:
            report.append(f"The other server's key is kept, unused, as {spare_name}.")
    write({CHOICE: kind})

    if os.environ.get(CHOICE) == saved.get(CHOICE):
        os.environ.pop(CHOICE, None)  # a copy that load_dotenv() left in this kernel
    if settings.option(CHOICE) != kind:
        return f"Saved, but {CHOICE} in the environment wins. Remove it, and restart."
    return " ".join([*report, RUN_AGAIN])


def save_settings(kind: str, saved: Values, typed: Values) -> str | None:
    """Write a hosted provider's settings. If a key is put aside, give its new name."""
    old = settings_of(kind, saved)
    new = settings_of(kind, typed)
    if KEY[kind] in new and AUTH in old:
        new[AUTH] = "key"  # or the typed key would never be used

    stays = is_same_server(kind, old, new)
    if stays:
        new = without_address(kind, old) | new
    hosted_provider(kind, new, "the form")  # It refuses what connect() would.

    spare_name = None
    if not stays and KEY[kind] in old:
        spare_name = unused_name(KEY[kind], saved)
        write({spare_name: old[KEY[kind]]})

    # The old key goes first, so that it never stands beside another server's address.
    write({name: "" for name in old if old[name] != new.get(name) or not stays})
    write(new)
    return spare_name


def is_same_server(kind: str, old: Values, new: Values) -> bool:
    """Whether both have one scheme, host and port. A key belongs to those three."""
    return origin(kind, old) == origin(kind, new)


def origin(kind: str, values: Values) -> tuple[str, str, int | None] | None:
    text = address(kind, values)
    if text is None:
        return None
    url = httpx2.URL(text)
    return url.scheme, url.host, url.port


def without_address(kind: str, values: Values) -> Values:
    addresses = (ADDRESS[kind], OLDER_ADDRESS)
    return {name: value for name, value in values.items() if name not in addresses}


def unused_name(key_name: str, saved: Values) -> str:
    """Give a name under which an old key is neither used nor lost."""
    name = f"OLD_{key_name}"
    while name in saved:
        name = f"OLD_{name}"
    return name


def write(changes: Values) -> None:
    """Set these settings in the course's own file, and keep its other lines."""
    file = settings.own_file().resolve()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
        file.chmod(0o600)

        present = dotenv.dotenv_values(file)
        for name, value in changes.items():
            spellings = [other for other in present if other.upper() == name]
            for spelling in spellings or [name]:
                dotenv.set_key(file, spelling, value)
    except OSError as error:
        raise CoursekitError(f"{file} cannot be written: {error.strerror}.") from None
