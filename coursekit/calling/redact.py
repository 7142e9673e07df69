"""Keep credentials out of an error's text, which a model reads and a notebook stores."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, quote_plus

from dotenv import dotenv_values
from platformdirs import user_config_path

# Every value of a query, since a key can go by any name: appid, code, sig.
IN_QUERY = re.compile(r"([?&#][\w.%\[\]-]+=)[^\s&\"'<>]+")
LOGIN = re.compile(r"(://|nonnumeric port: ')[^\s/]+(?=@)")  # urllib reads a password as a port.
URL = re.compile(r"(?:://|url: )\S+")
IN_PATH = re.compile(r"(?<=[^/]/)(?=[\w:-]*\d)[\w:-]{20,}")  # a bot's token, or a webhook's
SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|WEBHOOK|APP_?ID|_(PAT|PWD|DSN)$")
PUBLIC_NAME = re.compile(r"(MODEL|DEPLOYMENT|VERSION|HOME|BASE_URL|ENDPOINT)$")
SHORTEST = 6  # Shorter values, such as the key "none", would blank out ordinary words.


def redact(value: Any) -> Any:
    """A text without its credentials, or a dict or a list with each text in it made so."""
    forms = {form for s in secrets() for form in (s, quote(s), quote_plus(s), repr(s)[1:-1])}
    return without(sorted(forms, key=len, reverse=True), value)


def without(forms: list[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without(forms, item) for key, item in value.items()}
    if isinstance(value, list):
        return [without(forms, item) for item in value]
    if not isinstance(value, str):
        return value
    for form in forms:
        value = value.replace(form, "***")
    text = URL.sub(lambda url: IN_PATH.sub("***", url[0]), value)
    return IN_QUERY.sub(r"\1***", LOGIN.sub(r"\1***", text))


def redact_error(error: BaseException | None) -> None:
    """Change an exception's words in place, and those of its causes, which a traceback shows."""
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        error.args = tuple(map(redact, error.args))
        error = error.__cause__ or error.__context__


def secrets() -> set[str]:
    """What is named like a secret, and whatever else in a `.env` has a digit, as keys do."""
    found = [value for name, value in os.environ.items() if SECRET_NAME.search(name.upper())]
    folders = [Path.cwd(), *Path.cwd().parents, Path(os.environ.get("COURSEKIT_PROJECT", ""))]
    folders.append(user_config_path("coursekit"))
    named = os.environ.get("COURSEKIT_ENV_FILE")
    for path in [Path(named)] if named else [folder / ".env" for folder in folders]:
        with suppress(OSError), path.open(encoding="utf-8-sig", errors="replace") as file:
            for name, value in dotenv_values(stream=file).items():
                like_a_key = re.search(r"\d", value or "") and not PUBLIC_NAME.search(name.upper())
                if value and (like_a_key or SECRET_NAME.search(name.upper())):
                    found.append(value)
    return {value.strip() for value in found if len(value.strip()) >= SHORTEST}
