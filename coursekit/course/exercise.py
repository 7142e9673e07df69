"""An exercise: `check` runs the learner's answer and names the mistake. It never calls a model."""

import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from coursekit import notices, tools
from coursekit.course.display import (
    AMBER,
    BLUE,
    GREEN,
    GREY,
    Drawing,
    card,
    code,
    plain,
)
from coursekit.folder.progress import save_check


class Mistake(
    BaseException
):  # an `except Exception` in the learner's loop must not swallow it
    """What is wrong with an answer, in words for the learner."""


@dataclass(repr=False)
class Exercise:
    verify: Callable[[Any], object]  # raises Mistake
    hint_text: str
    solution_code: str
    success: str  # what the learner has just found out
    given: Any = None  # where find-the-bug starts: a function's source, a class's fields or a value
    passed: bool = False

    def check(self, answer: Any) -> Drawing:
        self.passed, mistake = False, ""
        try:
            with (
                tools.use_samples(),
                notices.collect(),
            ):  # Notices of samples would distract.
                self.verify(answer)
            self.passed = True
        except Mistake as found:
            mistake = str(found)
        except (
            Exception
        ) as error:  # the answer has a shape that the check did not foresee
            mistake = f"The check could not use your answer ({error!r}). Compare it with the task."
        if not self.passed and (has_blank(answer) or is_unchanged(answer, self.given)):
            todo = "Replace each ..." if has_blank(answer) else "Change the code"
            return verdict("Not tried yet", f"{todo} and run the cell again.", GREY)
        lesson = sys.modules[self.verify.__module__]
        variable = next(name for name, value in vars(lesson).items() if value is self)
        save_check(
            f"{lesson.__name__[-2:]}.{variable[-1]}", self.passed
        )  # such as 03.2
        outcome = (
            ("Correct", self.success, GREEN)
            if self.passed
            else ("Not yet", mistake, AMBER)
        )
        return verdict(*outcome)

    def hint(self) -> Drawing:
        return verdict("Hint", self.hint_text, BLUE)

    def solution(self) -> Drawing:
        return card(
            "Solution", code(self.solution_code.strip()), self.solution_code, BLUE
        )


def verdict(label: str, text: str, colour: str) -> Drawing:
    return card(label, plain(text), text, colour)


def has_blank(answer: Any) -> bool:
    """Whether a `...` still stands somewhere in a value or a function, or as its docstring."""
    if inspect.isfunction(answer):
        return answer.__doc__ == "..." or has_blank(answer.__code__)
    parts = (
        [*answer.items()]
        if isinstance(answer, dict)
        else getattr(answer, "co_consts", answer)
    )
    return (
        any(map(has_blank, parts))
        if isinstance(parts, list | tuple | set)
        else answer is ...
    )


def is_unchanged(answer: Any, given: Any) -> bool:
    if inspect.isfunction(answer) and isinstance(given, str):
        with suppress(OSError):  # a function typed at Python's prompt has no source
            return inspect.getsource(answer).strip() == given.strip()
    return given is not None and repr(getattr(answer, "model_fields", answer)) == repr(
        given
    )


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Mistake(otherwise)


def run(
    function: Any, *args: Any, given: str = "", returns: type = object, **kwargs: Any
) -> Any:
    """Call the learner's function. `given` describes arguments that are too long to show."""
    require(
        callable(function),
        "Give check the function itself, with no brackets after its name.",
    )
    call = describe(function, args, given)
    try:
        result = function(*args, **kwargs)
    except Exception as error:
        cause = (
            "next() found nothing. Give it a default"
            if type(error) is StopIteration
            else error
        )
        raise Mistake(f"{call} raised {type(error).__name__}: {cause}") from error
    advice = (
        "Did you forget `return`?"
        if result is None
        else f"Return a {returns.__name__}."
    )
    require(isinstance(result, returns), f"{call} gave {result!r:.200}. {advice}")
    return result


def expect(
    function: Any, *args: Any, gives: Any, why: str = "", given: str = ""
) -> None:
    kind = type(gives) if isinstance(gives, bool | str | list | dict | set) else object
    result = run(function, *args, given=given, returns=kind)
    call = describe(function, args, given)
    require(
        result == gives, f"{call} gave {result!r}, and it should give {gives!r}. {why}"
    )


def describe(function: Any, args: tuple[Any, ...], given: str) -> str:
    name = getattr(function, "__name__", "your function")
    return (
        f"Given {given}, {name}" if given else f"{name}({', '.join(map(repr, args))})"
    )
