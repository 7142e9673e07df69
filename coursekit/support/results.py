"""From whatever a tool returns to the text that a model reads."""

import json
import math
from collections.abc import Iterable, Iterator, MappingView
from dataclasses import fields, is_dataclass
from functools import cached_property
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from coursekit.support.data import Json
from coursekit.support.secrets import known_secrets, mask

MAX_RESULT = 8_000  # characters
CUT_MARK = " [cut: the rest is too long to show]"


class Text(str):
    """A result that the model reads as it is. A plain `str` goes as JSON, in quotes."""


class UnsendableError(TypeError):
    """A tool did its work, but returned something that JSON cannot hold."""

    def __init__(self, what: str) -> None:
        remedy = "Return text, a list or a dict."
        super().__init__(f"The tool ran, but its {what} cannot be sent. {remedy}")


def prepare_result(result: Any) -> tuple[Any, str]:
    """Give a tool's result, and the text that the model reads of it.

    If that text would show a secret, both have a mask in its place.
    """
    converter = Converter()
    try:
        value = converter.convert(result)
    except RecursionError:
        raise UnsendableError("endlessly nested result") from None

    text = value if isinstance(result, Text) else json.dumps(value, ensure_ascii=False)

    # No server takes half an emoji, so that goes as an escape.
    text = text.encode(errors="backslashreplace").decode()
    if len(text) > MAX_RESULT:
        text = text[: MAX_RESULT - len(CUT_MARK)] + CUT_MARK

    if converter.found_secret:
        return value, text
    return result, text


class Converter:
    """Turns one result into JSON's own types, with its secrets hidden.

    It stops reading after `MAX_RESULT` items, since the rest would be cut anyway. It
    knows NumPy, pandas and polars by their methods, so it need not import them.
    """

    def __init__(self) -> None:
        self.items_left = MAX_RESULT
        self.found_secret = False

    @cached_property
    def secrets(self) -> list[str]:
        return known_secrets()

    def convert(self, value: Any) -> Any:
        if isinstance(value, str):
            return self.convert_text(value)
        if isinstance(value, float):
            return convert_float(value)
        if value is None or isinstance(value, int):
            return value

        rows = rows_of_frame(value)
        if rows is not None:
            return [self.convert_pairs(row) for row in self.limited(rows)]

        # A database's cursor has `keys` too, but they are its columns.
        pairs = None if isinstance(value, Iterator) else named_parts(value)
        if pairs is not None:
            return self.convert_pairs(pairs)

        if isinstance(value, list | tuple | range | MappingView | Iterator):
            return [self.convert(item) for item in self.limited(value)]
        if isinstance(value, set | frozenset):
            return self.convert_set(value)

        return self.convert(simplify(value))

    def convert_text(self, text: str) -> str:
        # Hide first, and cut after. Otherwise half a secret could be left at the cut.
        masked = mask(text, self.secrets)
        if masked != text:
            self.found_secret = True
        return masked[: MAX_RESULT + 1]

    def convert_pairs(self, pairs: Iterable[tuple[Any, Any]]) -> Json:
        """Give a dict. A name that comes again, as in a join, becomes "name (2)"."""
        converted = {}
        times_seen: dict[str, int] = {}
        for key, item in self.limited(pairs):
            name = str(self.convert(key))
            unique_name = name
            while unique_name in converted:
                times_seen[name] = times_seen.get(name, 1) + 1
                unique_name = f"{name} ({times_seen[name]})"
            converted[unique_name] = self.convert(item)
        return converted

    def convert_set(self, items: Iterable[Any]) -> list[Any]:
        """Give a sorted list, so that a request is the same on every run."""
        items_left = self.items_left
        converted = []
        for item in items:
            self.items_left = items_left  # Any item may turn out to be the first.
            converted.append(self.convert(item))
        return sorted(converted, key=repr)

    def limited(self, items: Any) -> Iterator[Any]:
        """Give the items, for as long as the model could still get to see them."""
        for item in items:
            if self.items_left == 0:
                return
            self.items_left -= 1
            yield item


def convert_float(number: float) -> float | str | None:
    """Give a number as JSON can hold it. It has no NaN and no infinity."""
    if math.isnan(number):
        return None
    if math.isinf(number):
        return str(number)
    return number


def rows_of_frame(value: Any) -> Iterable[Iterable[tuple[Any, Any]]] | None:
    """Give a data frame's rows as (column, value) pairs, or None for no frame."""
    if hasattr(value, "iter_rows") and hasattr(value, "to_dicts"):  # polars
        return (row.items() for row in value.iter_rows(named=True))

    if hasattr(value, "itertuples"):  # pandas, whose index may be data too
        frame = value.head(MAX_RESULT)
        counts_rows = list(frame.index) == list(range(len(frame)))
        is_row_numbers = counts_rows and frame.index.names == [None]
        frame = frame.reset_index(drop=is_row_numbers, allow_duplicates=True)
        rows = frame.itertuples(index=False, name=None)
        return (zip(frame.columns, row, strict=True) for row in rows)

    return None


def named_parts(value: Any) -> Iterable[tuple[Any, Any]] | None:
    """Give the names and values in anything like a dict, or None if it has no names."""
    if callable(getattr(value, "items", None)):  # a dict, or a pandas Series
        pairs: Iterable[tuple[Any, Any]] = value.items()
        return pairs
    if callable(getattr(value, "keys", None)):  # a sqlite3.Row
        return zip(value.keys(), value, strict=True)
    if hasattr(value, "_asdict"):  # a named tuple, or a row from SQLAlchemy
        return zip(value._fields, value, strict=True)
    if is_dataclass(value):
        return ((field.name, getattr(value, field.name)) for field in fields(value))
    return None


def simplify(value: Any) -> Any:
    """Give any other value in plainer types, or raise an error that names its type."""
    if isinstance(value, Exception):
        return str(value) or type(value).__name__
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if type(value).__name__ in ("Period", "Interval"):  # pandas, as in "2030-01"
        return str(value)
    if hasattr(value, "to_list") and hasattr(value, "head"):  # a polars Series
        return value.head(MAX_RESULT).to_list()

    if hasattr(value, "dtype") and hasattr(value, "tolist"):  # NumPy
        if value.shape:
            value = value[:MAX_RESULT]
        if value.dtype.kind in "mM":  # `tolist` would give these times as numbers.
            value = value.astype(str)
        if value.dtype.char == "g":  # Python has no long double.
            value = value.astype(float)
        return value.tolist()

    try:
        return to_jsonable_python(value, fallback=refuse)  # models, dates, enums
    except UnicodeDecodeError:
        raise UnsendableError("bytes") from None
    except PydanticSerializationError as error:
        raise UnsendableError(f"{type(value).__name__} ({error})") from None


def refuse(value: Any) -> None:
    raise UnsendableError(type(value).__name__)
