"""From whatever a tool returns to the text that a model reads."""

import math
from collections.abc import Iterable, Iterator, MappingView, Sized
from dataclasses import fields, is_dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from pydantic_core import PydanticSerializationError, to_jsonable_python

from coursekit.support.data import Json
from coursekit.support.secrets import known_secrets, mask
from coursekit.support.shortening import (
    CUT_KEY,
    LeftOut,
    as_json,
    shorten,
    shorten_plain_text,
)

MAX_RESULT = 8_000  # characters, unless a tool has a limit of its own
SHORT_LIST = 50  # This many items of each list are read, however much came before it.


class Text(str):
    """A result that the model reads as it is. A plain `str` goes as JSON, in quotes."""


class UnsendableError(TypeError):
    """A tool did its work, but returned something that JSON cannot hold."""

    def __init__(self, what: str) -> None:
        remedy = "Return text, a list or a dict."
        super().__init__(f"The tool ran, but its {what} cannot be sent. {remedy}")


def prepare_result(result: Any, limit: int = MAX_RESULT) -> tuple[Any, str]:
    """Give a tool's result, and the text that the model reads of it.

    If that text would show a secret, both have a mask in its place.
    """
    converter = Converter(limit)
    try:
        value = converter.convert(result)
    except RecursionError:
        raise UnsendableError("endlessly nested result") from None

    if isinstance(result, Text):
        text = shorten_plain_text(value, limit)
    else:
        text = as_json(shorten(value, limit))

    if converter.found_secret:
        return value, text
    return result, text


class Converter:
    """Turns one result into JSON's own types, with its secrets hidden.

    Once it has read `limit` items, it only counts the rest of each long list. It
    knows NumPy, pandas and polars by their methods, so it need not import them.
    """

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.items_left = limit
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
        if isinstance(value, bytes):
            return self.convert_text(text_of_bytes(value))

        rows = rows_of_frame(value, self.limit)
        if rows is not None:
            return self.convert_items(map(Row, rows), total=len(value))

        # A database's cursor has `keys` too, but they are its columns.
        pairs = None if isinstance(value, Iterator) else named_parts(value)
        if pairs is not None:
            return self.convert_pairs(pairs, total=length_of(value))

        if isinstance(value, set | frozenset):
            return self.convert_set(value)
        if isinstance(value, list | tuple | range | MappingView | Iterator):
            return self.convert_items(value, total=length_of(value))

        array_items = items_of_array(value, self.limit)
        if array_items is not None:
            return self.convert_items(array_items, total=len(value))

        return self.convert(simplify(value))

    def convert_text(self, text: str) -> str:
        # Hide first, and cut after. Otherwise half a secret could be left at the cut.
        masked = mask(text, self.secrets)
        if masked != text:
            self.found_secret = True
        return masked[: self.limit + 1]

    def convert_items(self, items: Any, total: int | None) -> list[Any]:
        """Give a list. It ends in a note if we stopped before the last item."""
        converted: list[Any] = []
        for item in items:
            if self.items_left <= 0 and len(converted) >= SHORT_LIST:
                return [*converted, note_of_rest(total, read=len(converted))]
            self.items_left -= 1
            converted.append(self.convert(item))

        has_more = isinstance(items, FirstItems) or (total or 0) > len(converted)
        if has_more:
            converted.append(note_of_rest(total, read=len(converted)))
        return converted

    def convert_pairs(
        self, pairs: Iterable[tuple[Any, Any]], total: int | None
    ) -> Json:
        """Give a dict. A name that comes again, as in a join, becomes "name (2)"."""
        converted = {}
        times_seen: dict[str, int] = {}
        for key, item in islice(pairs, self.limit):
            self.items_left -= 1
            name = str(self.convert(key))
            unique_name = name
            while unique_name in converted:
                times_seen[name] = times_seen.get(name, 1) + 1
                unique_name = f"{name} ({times_seen[name]})"
            converted[unique_name] = self.convert(item)

        if total is not None and total > self.limit:
            converted[CUT_KEY] = note_of_rest(total, read=self.limit)
        return converted

    def convert_set(self, items: Iterable[Any]) -> list[Any]:
        """Give a sorted list, so that a request is the same on every run."""
        items_left = self.items_left
        converted = []
        for item in items:
            self.items_left = items_left  # Any item may turn out to be the first.
            converted.append(self.convert(item))
        return sorted(converted, key=repr)


class FirstItems(list[Any]):
    """The items that were read of an iterator, which may have had more."""


class Row:
    """A data frame's row. A dict could not hold two columns with one name."""

    def __init__(self, pairs: Iterable[tuple[Any, Any]]) -> None:
        self.pairs = pairs

    def items(self) -> Iterable[tuple[Any, Any]]:
        return self.pairs


def length_of(value: Any) -> int | None:
    """Give how many items a value has, or None if that is not known."""
    if isinstance(value, Sized) and not isinstance(value, FirstItems):
        return len(value)
    return None


def note_of_rest(total: int | None, read: int) -> LeftOut:
    if total is None:
        return LeftOut(1, is_exact=False)
    return LeftOut(total - read)


def convert_float(number: float) -> float | str | None:
    """Give a number as JSON can hold it. It has no NaN and no infinity."""
    if math.isnan(number):
        return None
    if math.isinf(number):
        return str(number)
    return number


def text_of_bytes(content: bytes) -> str:
    """Give UTF-8 as text, and a note for other bytes: one BLOB must not spoil a row."""
    try:
        return content.decode()
    except UnicodeDecodeError:
        return f"[cut: {len(content)} bytes that are not text]"


def rows_of_frame(value: Any, limit: int) -> Iterable[Iterable[tuple[Any, Any]]] | None:
    """Give a data frame's rows as (column, value) pairs, or None for no frame."""
    if hasattr(value, "iter_rows") and hasattr(value, "to_dicts"):  # polars
        return (row.items() for row in value.iter_rows(named=True))

    if hasattr(value, "itertuples"):  # pandas, whose index may be data too
        frame = value.head(limit)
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


def items_of_array(value: Any, limit: int) -> Iterable[Any] | None:
    """Give the first items of a NumPy array or a polars Series, or None for neither."""
    if hasattr(value, "to_list") and hasattr(value, "head"):
        items: list[Any] = value.head(limit).to_list()
        return items
    if is_from_numpy(value) and value.shape:
        return islice(value, limit)
    return None


def is_from_numpy(value: Any) -> bool:
    return hasattr(value, "dtype") and hasattr(value, "tolist")


def as_python(scalar: Any) -> Any:
    """Give one NumPy value as Python's own."""
    if scalar.dtype.kind in "mM":  # `tolist` would give these times as numbers.
        return str(scalar)
    if scalar.dtype.char == "g":  # Python has no long double.
        return float(scalar)
    return scalar.tolist()


def simplify(value: Any) -> Any:
    """Give any other value in plainer types, or raise an error that names its type."""
    if isinstance(value, Exception):
        return str(value) or type(value).__name__
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas' missing values
        return None
    if type(value).__name__ in ("Period", "Interval"):  # pandas, as in "2030-01"
        return str(value)
    if is_from_numpy(value):
        return as_python(value)

    try:
        return to_jsonable_python(value, fallback=refuse)  # models, dates, enums
    except UnicodeDecodeError:
        raise UnsendableError("bytes") from None
    except PydanticSerializationError as error:
        raise UnsendableError(f"{type(value).__name__} ({error})") from None


def refuse(value: Any) -> None:
    raise UnsendableError(type(value).__name__)
