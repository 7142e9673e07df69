"""What a model reads of a tool's result, or of its exception."""

import json
import logging
import math
import re
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from dataclasses import fields, is_dataclass
from pathlib import Path
from traceback import TracebackException
from typing import Any, NoReturn

from pydantic_core import to_jsonable_python

from .redact import redact

MAX_RESULT = 8_000  # characters
CUT_MARK = " [cut: the rest is too long to show]"
EXPECTED = (ValueError, PermissionError, TimeoutError)  # how a tool says no; the rest may be bugs

log = logging.getLogger("coursekit.calling")


class Text(str):
    """A result that the model reads as it is. A plain `str` goes as JSON, in quotes."""


def as_content(result: Any) -> str:
    try:
        value = plain(result, room=iter(range(MAX_RESULT)))
        text = value if isinstance(result, Text) else json.dumps(value, ensure_ascii=False)
    except (RecursionError, ValueError):  # It holds itself, or bytes that are not text.
        unsendable(result)
    text = text.encode(errors="backslashreplace").decode()  # Half an emoji cannot be sent.
    return text if len(text) <= MAX_RESULT else text[: MAX_RESULT - len(CUT_MARK)] + CUT_MARK


def plain(value: Any, room: Iterator[int]) -> Any:
    """A value in JSON's own types. Libraries are known by their methods, and never imported.

    Each item uses up one of `room`. When none is left, the rest would be cut, so it is not read.
    """
    if value is None or isinstance(value, str | int):
        return value[: MAX_RESULT + 1] if isinstance(value, str) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None if math.isnan(value) else str(value)
    if hasattr(value, "to_dicts"):  # a polars frame
        return plain(value.head(MAX_RESULT).to_dicts(), room)
    if hasattr(value, "iterrows"):  # a pandas frame, whose index may be data or mere row numbers
        numbered = value.index.names == [None] and value.index.dtype.kind == "i"
        return plain(value.head(MAX_RESULT).reset_index(drop=numbered).to_dict("records"), room)
    if callable(getattr(value, "keys", None)):  # a dict, a sqlite3.Row or a pandas Series
        pairs = zip(dict(value).items(), room, strict=False)
        return {str(plain(key, room)): plain(item, room) for (key, item), _ in pairs}
    if hasattr(value, "dtype") and hasattr(value, "tolist"):  # NumPy, which lists times as numbers
        value = value[:MAX_RESULT] if value.shape else value
        return plain((value.astype(str) if value.dtype.kind in "mM" else value).tolist(), room)
    if isinstance(value, list | tuple | range | KeysView | ValuesView | ItemsView | Iterator):
        return [plain(item, room) for item, _ in zip(value, room, strict=False)]
    if isinstance(value, set | frozenset):  # Any item may come first, so each gets all the room.
        return sorted((plain(item, iter(range(MAX_RESULT))) for item in value), key=repr)
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if is_dataclass(value):
        return {field.name: plain(getattr(value, field.name), room) for field in fields(value)}
    return plain(to_jsonable_python(value, fallback=unsendable), room)  # models, dates, enums


def unsendable(value: Any) -> NoReturn:
    kind = type(value).__name__
    raise TypeError(f"The tool ran, but its {kind} cannot be sent. Return text, a list or a dict.")


def explain(name: str, error: Exception) -> str:
    """Log an exception, and give the words for the model."""
    level = logging.INFO if isinstance(error, EXPECTED) else logging.ERROR
    if log.isEnabledFor(level):  # As text: `exc_info` would hand the secrets to every handler.
        report, here = TracebackException.from_exception(error), Path(__file__).parent
        report.stack[:] = [frame for frame in report.stack if Path(frame.filename).parent != here]
        text = re.sub(r'(?<=  File ")[^"\n]*[\\/]', "", "".join(report.format()))  # no folders
        log.log(level, "The call to %s failed.\n%s", name, redact(text).rstrip())
    if isinstance(error, ZeroDivisionError):  # Python's words for this differ between versions.
        return "Division by zero."
    if isinstance(error, KeyError):  # Its message is only the key.
        return f"Not found: {error}"
    return str(error) or type(error).__name__
