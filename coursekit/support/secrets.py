"""Keep the values that we know to be secret out of results and errors."""

import io
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from dotenv import dotenv_values

from coursekit import settings

MASK = "***"
SHORTEST_SECRET = 6  # Anything shorter would also match ordinary words and numbers.
# What everyone types as the key of a server that has none.
PLACEHOLDERS = {"no-key", "not-needed", "ollama", "lm-studio", "scripted"}

SECRET_NAME = re.compile(
    r"""
    (KEYS?|TOKENS?|SECRETS?|PASSWORDS?|PASSWD|PASSPHRASE)(_|\d|$)
    | (CREDENTIALS?|WEBHOOK|APP_?ID|(^|_)PASS)(_|\d|$)
    | (^|_)(AUTH|AUTHORIZATION|PAT|DSN)$
    | _PWD$
    """,
    re.VERBOSE,
)
# TOKEN_LIMIT and KEY_FILE say something about a secret, and are not one.
ABOUT_A_SECRET = re.compile(
    r"""
    (^|_)(MAX|MIN|SORT)_
    | _(LIMIT|LENGTH|SECONDS|DATE|MARK|TYPE|NAME|FILE|PATH|DIR|ENDPOINT)$
    | (?<!WEBHOOK)_URL$
    """,
    re.VERBOSE,
)
ADDRESS_START = re.compile(r"^https://[^/@]+/(?=.{16})")
# urllib takes a password for a port, and complains of that.
URL_LOGIN = re.compile(r"(://|nonnumeric port: ')[^\s/]+(?=@)")
URL_QUERY_VALUE = re.compile(r"([?&#][\w.%$\[\]-]+=)[^\s&\"'<>]+")

_remembered: set[str] = set()


def remember_secret(value: object) -> None:
    """Hide this value from now on. It is for keys that are given in code."""
    if isinstance(value, str):
        _remembered.add(value)


def hide_secrets(text: str) -> str:
    """Give the text with a mask in place of each known secret."""
    return mask(text, known_secrets())


def hide_in_error(text: str) -> str:
    """Give a raised error's text with no known secret, and no URL's login or query.

    A library that fails quotes the URL that it asked for, and so any key in that.
    """
    text = hide_secrets(text)
    text = URL_LOGIN.sub(rf"\1{MASK}", text)
    return URL_QUERY_VALUE.sub(rf"\1{MASK}", text)


@contextmanager
def hiding_secrets(client: object) -> Iterator[None]:
    """Treat the client's key as a secret, and hide all in any error from the block."""
    remember_secret(getattr(client, "api_key", None))
    try:
        yield
    except BaseException as error:
        # A client that signs in may have got a new token meanwhile.
        remember_secret(getattr(client, "api_key", None))
        hide_in_exception(error, seen=set())
        raise


def hide_in_exception(error: BaseException | None, seen: set[int]) -> None:
    """Change an exception's words in place, and those of all that a traceback shows."""
    if error is None or id(error) in seen:
        return
    seen.add(id(error))

    def clean(value: Any) -> Any:
        if isinstance(value, BaseException):
            hide_in_exception(value, seen)
        elif type(value) is str:
            return hide_in_error(value)
        elif type(value) is dict:
            return {key: clean(item) for key, item in value.items()}
        elif type(value) in (list, tuple):
            return type(value)(map(clean, value))
        return value

    error.args = clean(error.args)
    vars(error).update(clean(vars(error)))  # The SDK's `message` and `body` are here.
    if isinstance(error, OSError) and error.strerror:  # It shows this, and not `args`.
        error.strerror = clean(error.strerror)
    hide_in_exception(error.__cause__, seen)
    hide_in_exception(error.__context__, seen)


def mask(text: str, secrets: list[str]) -> str:
    """Give the text with a mask in place of each of these secrets."""
    for secret in secrets:
        if secret in text:
            text = text.replace(secret, MASK)
    return text


def known_secrets() -> list[str]:
    """List each secret in each spelling, longest first, as one may hold another."""
    values = {*_remembered, *secrets_in_environment()}
    named = os.environ.get("COURSEKIT_ENV_FILE")
    project = os.environ.get("COURSEKIT_PROJECT")
    for path in possible_env_files(Path.cwd(), named, project):
        if not os.access(path, os.F_OK):  # Quicker than an exception, and usual.
            continue
        with suppress(OSError):
            text = path.read_text("utf-8-sig", errors="replace")
            values.update(secrets_in_file(text))

    spellings = {spelling for value in values for spelling in spellings_of(value)}
    return sorted(spellings, key=len, reverse=True)


def secrets_in_environment() -> list[str]:
    return [os.environ[name] for name in os.environ if is_secret_name(name)]


# These four are asked the same things for every result, so they keep their answers.


@lru_cache(maxsize=16)
def possible_env_files(here: Path, *_settings: str | None) -> set[Path]:
    """Give each place where the `.env` in use may be, now or once it is made.

    The answer holds for as long as the folder and the settings stay the same.
    """
    named = settings.named_file()
    if named:
        return {here / ".env", named}

    project = settings.project_folder()
    inside = [folder for folder in here.parents if folder.is_relative_to(project)]
    return {folder / ".env" for folder in (here, *inside, project)}


@lru_cache(maxsize=4)
def secrets_in_file(text: str) -> list[str]:
    """Give the values in a `.env` file whose names say that they are secret."""
    values = dotenv_values(stream=io.StringIO(text))
    return [value for name, value in values.items() if value and is_secret_name(name)]


@lru_cache(maxsize=1024)
def spellings_of(value: str) -> list[str]:
    """Give a secret as it is, and as it would stand in a URL, in Python or in JSON."""
    # A failed request to a webhook may quote only the path of its secret address.
    secret = ADDRESS_START.sub("", value.strip())
    if len(secret) < SHORTEST_SECRET or secret in PLACEHOLDERS:
        return []

    return [
        secret,
        quote(secret, errors="replace"),
        quote_plus(secret, errors="replace"),
        repr(secret)[1:-1],
        json.dumps(secret)[1:-1],
    ]


@lru_cache(maxsize=4096)
def is_secret_name(name: str) -> bool:
    name = name.upper()
    return bool(SECRET_NAME.search(name)) and not ABOUT_A_SECRET.search(name)
