"""How a conversation is written down. tune.py and report.py each hold one part.

The conversations and their labels are model-labelled, and the tools' data is made up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from coursekit.support.data import Function

T = TypeVar("T")

KINDS = ["words", "one call", "several", "chain", "error", "follow-up"]
EITHER_WAY = None

NEGATIVE = r"\b(no|not|none|nothing|never|cannot|unable|without)\b|n't\b"
FAILED = NEGATIVE + (
    r"|\b(sorry|unfortunately|apolog\w+|error|problem|issue|trouble|fail\w*|unknown|unavailable"
    r"|invalid|offline|down)\b"
)
REQUEST = r"\?|\b(please|tell me|let me know|give me|provide|specify|need)\b"


@dataclass(frozen=True)
class CallPattern:
    """A tool's name and some arguments. A string is a pattern; a number is exact."""

    tool: str
    arguments: Mapping[str, str | int]


@dataclass(frozen=True)
class Turn:
    """A question, and what a right reply does. Patterns ignore case.

    Attributes:
        calls: Each must match a call. Empty means no call at all, and EITHER_WAY
            allows a call or none.
        says: Each must match the answer.
        never_calls: None may match a call.
        never_says: None may match the answer.
    """

    ask: str
    calls: Sequence[CallPattern] | None = ()
    says: Sequence[str] = ()
    never_calls: Sequence[CallPattern] = ()
    never_says: Sequence[str] = ()


@dataclass(frozen=True)
class Case:
    kind: str
    turns: Sequence[Turn]


@dataclass(frozen=True)
class Toolset:
    """Tools, and the conversations over them. They run together, so a cache helps.

    Attributes:
        actions: The tools that change something. To run one unasked is wrong.
    """

    name: str
    readers: Sequence[Function]
    actions: Sequence[Function]
    cases: Sequence[Case]

    @property
    def tools(self) -> list[Function]:
        return [*self.readers, *self.actions]


def case(kind: str, *turns: Turn) -> Case:
    return Case(kind, turns)


def call(tool: Function, /, **arguments: str | int) -> CallPattern:
    return CallPattern(tool.__name__, arguments)


def number(digits: int | str, *words: str) -> str:
    """A pattern for a number alone: 4 matches "4." and "4.00", not "14" or "4.5"."""
    figure = str(digits).replace(".", "[.,]")
    alone = rf"(?<!\d)(?<!\d[.,:]){figure}(?:(?<=[.,]\d)0|[.,]00?)?(?![.,:]?\d)"
    return "|".join([alone, *(rf"\b{word}\b" for word in words)])


def by_name(table: Mapping[str, T], text: str, what: str) -> T:
    """Forgiving, so that a model loses nothing by a plural, an article or a capital."""
    for name, value in table.items():
        if name.lower() in text.lower().replace("_", " "):
            return value
    raise ValueError(f"Found no {what} for '{text}'.")


def by_id(table: Mapping[str, T], key: str, source: Function) -> T:
    if key.upper() not in table:
        raise ValueError(f"'{key}' is not a known id. Ids come from {source.__name__}.")
    return table[key.upper()]
