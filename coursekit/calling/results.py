"""What a model reads of a tool's result, or of its exception, which must give away no key."""

import json
import logging
import math
import os
import re
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from traceback import format_exception
from typing import Any
from urllib.parse import quote, quote_plus

from dotenv import dotenv_values
from platformdirs import user_config_path
from pydantic_core import to_jsonable_python

MAX_RESULT = 8_000  # characters
CUT_MARK = " [cut: the rest is too long to show]"
EXPECTED = (
    ValueError,
    PermissionError,
    TimeoutError,
)  # how a tool says no; the rest may be bugs
IN_QUERY = re.compile(
    r"([?&#][\w.%\[\]-]+=)[^\s&\"'<>]+"
)  # A key can go by any name: appid, sig.
LOGIN = re.compile(
    r"(://|nonnumeric port: ')[^\s/]+(?=@)"
)  # urllib reads a password as a port.
URL = re.compile(r"(?:://|url: )\S+")
IN_PATH = re.compile(
    r"(?<=[^/]/)(?=[\w:-]*\d)[\w:-]{20,}"
)  # a bot's token, or a webhook's
SECRET_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|AUTH|WEBHOOK|APP_?ID|_(PAT|PWD|DSN)$"
)
PUBLIC_NAME = re.compile(r"(MODEL|DEPLOYMENT|VERSION|HOME|BASE_URL|ENDPOINT)$")


class Text(str):
    """A result that the model reads as it is. A plain `str` goes as JSON, in quotes."""


def as_content(result: Any) -> str:
    try:
        value = plain(result, room=iter(range(MAX_RESULT)))
        text = (
            value if isinstance(result, Text) else json.dumps(value, ensure_ascii=False)
        )
    except (RecursionError, ValueError) as error:  # Pydantic's words name the type.
        raise TypeError(
            f"The tool ran, but: {error}. Return text, a list or a dict."
        ) from None
    text = text.encode(
        errors="backslashreplace"
    ).decode()  # Half an emoji cannot be sent.
    return (
        text
        if len(text) <= MAX_RESULT
        else text[: MAX_RESULT - len(CUT_MARK)] + CUT_MARK
    )


def plain(value: Any, room: Iterator[int]) -> Any:
    """A value in JSON's own types. Each item uses up one of `room`: the rest would be cut."""
    if value is None or isinstance(value, str | int):
        return value[: MAX_RESULT + 1] if isinstance(value, str) else value
    if isinstance(value, float):
        return (
            value if math.isfinite(value) else None if math.isnan(value) else str(value)
        )
    if hasattr(
        value, "to_dicts"
    ):  # a polars frame, known by its methods and never imported
        return plain(value.head(MAX_RESULT).to_dicts(), room)
    if hasattr(
        value, "iterrows"
    ):  # a pandas frame, whose index may be data or mere row numbers
        numbered = value.index.names == [None] and value.index.dtype.kind == "i"
        return plain(
            value.head(MAX_RESULT).reset_index(drop=numbered).to_dict("records"), room
        )
    if callable(
        getattr(value, "keys", None)
    ):  # a dict, a sqlite3.Row or a pandas Series
        pairs = zip(dict(value).items(), room, strict=False)
        return {str(plain(key, room)): plain(item, room) for (key, item), _ in pairs}
    if hasattr(value, "dtype") and hasattr(
        value, "tolist"
    ):  # NumPy, which lists times as numbers
        value = value[:MAX_RESULT] if value.shape else value
        return plain(
            (value.astype(str) if value.dtype.kind in "mM" else value).tolist(), room
        )
    if isinstance(
        value, list | tuple | range | KeysView | ValuesView | ItemsView | Iterator
    ):
        return [plain(item, room) for item, _ in zip(value, room, strict=False)]
    if isinstance(
        value, set | frozenset
    ):  # Any item may come first, so each gets all the room.
        return sorted(
            (plain(item, iter(range(MAX_RESULT))) for item in value), key=repr
        )
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if is_dataclass(value):
        return {
            field.name: plain(getattr(value, field.name), room)
            for field in fields(value)
        }
    return plain(to_jsonable_python(value), room)  # models, dates, enums


def explain(name: str, error: Exception) -> str:
    """Log an exception as text, since `exc_info` would keep its keys. Returns the model's words."""
    level = logging.INFO if isinstance(error, EXPECTED) else logging.ERROR
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next  # The learner's own code comes first.
    trace = "".join(format_exception(type(error), error, frames))
    trace = re.sub(r'(?<=  File ")[^"\n]*[\\/]', "", redact(trace))  # with no folders
    logging.getLogger(__package__).log(
        level, "The call to %s failed.\n%s", name, trace.rstrip()
    )
    # Python's words for the first differ between versions, and the second's are only the key.
    ours = {ZeroDivisionError: "Division by zero.", KeyError: f"Not found: {error}"}
    return ours.get(type(error)) or str(error) or type(error).__name__


def redact(value: Any, known: list[str] | None = None) -> Any:
    known = secrets() if known is None else known
    if isinstance(value, dict):
        return {key: redact(item, known) for key, item in value.items()}
    if isinstance(value, list):
        return [redact(item, known) for item in value]
    if not isinstance(value, str):
        return value
    for secret in known:
        value = value.replace(secret, "***")
    text = URL.sub(lambda url: IN_PATH.sub("***", url[0]), value)
    return IN_QUERY.sub(r"\1***", LOGIN.sub(r"\1***", text))


def redact_error(error: BaseException | None) -> None:
    """Change an exception's words in place, and those of its causes, which a traceback shows."""
    seen = []
    while error is not None and error not in seen:
        seen.append(error)
        error.args = tuple(map(redact, error.args))
        error = error.__cause__ or error.__context__


def secrets() -> list[str]:
    """What is named like a secret, and whatever else in a `.env` has a digit, as keys do."""
    found = [
        value for name, value in os.environ.items() if SECRET_NAME.search(name.upper())
    ]
    project, named = (
        Path(os.getenv("COURSEKIT_PROJECT", "")),
        os.getenv("COURSEKIT_ENV_FILE"),
    )
    folders = [Path.cwd(), *Path.cwd().parents, project, user_config_path("coursekit")]
    for path in [Path(named)] if named else [folder / ".env" for folder in folders]:
        with (
            suppress(OSError),
            path.open(encoding="utf-8-sig", errors="replace") as file,
        ):
            for name, value in dotenv_values(stream=file).items():
                like_a_key = re.search(r"\d", value or "") and not PUBLIC_NAME.search(
                    name.upper()
                )
                if value and (like_a_key or SECRET_NAME.search(name.upper())):
                    found.append(value)
    long = {
        s for s in map(str.strip, found) if len(s) >= 6
    }  # The key "none" is also a word.
    forms = {form for s in long for form in (s, quote(s), quote_plus(s), repr(s)[1:-1])}
    return sorted(forms, key=len, reverse=True)
