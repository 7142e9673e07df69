"""An exercise: `check` runs the learner's answer and names the mistake. It never calls a model."""

import ast
import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel

from coursekit.course.display import AMBER, BLUE, GREEN, GREY, Drawing, card, code, plain
from coursekit.folder.progress import save_check
from coursekit.notices import collect
from coursekit.tools import use_samples


class Mistake(Exception):
    """What is wrong with an answer, in words for the learner."""


@dataclass(repr=False)
class Exercise:
    verify: Callable[[Any], object]  # raises Mistake
    hint_text: str
    solution_code: str
    success: str  # what the learner has just found out
    # What a find-the-bug exercise starts from: a function's source, a class's fields or a value.
    given: Any = None
    passed: bool = field(default=False, init=False)

    def check(self, answer: Any) -> Drawing:
        """Try an answer, and say what is wrong with it."""
        self.passed = False
        if has_blank(answer):
            return verdict("Not tried yet", "Replace each ... and run the cell again.", GREY)
        if self.is_as_given(answer):
            return verdict("Not tried yet", "Change the code and run the cell again.", GREY)
        mistake = self.mistake_in(answer)
        self.passed = mistake is None
        save_check(self.name, self.passed)
        if mistake is not None:
            return verdict("Not yet", mistake, AMBER)
        return verdict("Correct", self.success, GREEN)

    @property
    def name(self) -> str:
        """`exercise_2` in `lesson03.py` is 03.2."""
        lesson = sys.modules[self.verify.__module__]
        variable = next(name for name, value in vars(lesson).items() if value is self)
        return f"{lesson.__name__[-2:]}.{variable[-1]}"

    def mistake_in(self, answer: Any) -> str | None:
        try:
            with use_samples(), collect():  # notices about the samples would only distract
                self.verify(answer)
        except Mistake as mistake:
            return str(mistake)
        except Exception as error:  # the answer has a shape that the check did not foresee
            problem = f"The check could not use your answer ({type(error).__name__}: {error})."
            return f"{problem} Compare it with the task and the hint."
        return None

    def hint(self) -> Drawing:
        """A nudge that leaves the work to you."""
        return verdict("Hint", self.hint_text, BLUE)

    def solution(self) -> Drawing:
        """One right answer."""
        return card("Solution", code(self.solution_code.strip()), self.solution_code, BLUE)

    def is_as_given(self, answer: Any) -> bool:
        if self.given is None:
            return False
        if isinstance(answer, type) and issubclass(answer, BaseModel):
            fields = answer.model_fields.items()
            return bool({k: f.annotation for k, f in fields if f.is_required()} == self.given)
        if not inspect.isfunction(answer):
            return bool(answer == self.given)
        try:
            return ast.dump(ast.parse(inspect.getsource(answer))) == ast.dump(ast.parse(self.given))
        except (OSError, SyntaxError):
            return False


def verdict(label: str, text: str, colour: str) -> Drawing:
    return card(label, plain(text), text, colour)


def has_blank(answer: Any) -> bool:
    """Whether a `...` still stands somewhere in a value or a function."""
    if inspect.isfunction(answer):
        return has_blank(answer.__code__) or has_blank(answer.__doc__)
    if inspect.iscode(answer):
        return has_blank(answer.co_consts)
    if isinstance(answer, dict):
        return has_blank([*answer, *answer.values()])
    if isinstance(answer, list | tuple | set):
        return any(map(has_blank, answer))
    return answer is ... or (isinstance(answer, str) and answer.strip() == "...")


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Mistake(otherwise)


def run(function: Any, *arguments: Any, given: str | None = None, **keywords: Any) -> Any:
    """Call the learner's function. `given` describes arguments that are too long to show."""
    require(callable(function), "Give check the function itself, with no brackets after its name.")
    try:
        return function(*arguments, **keywords)
    except Mistake:
        raise
    except Exception as error:
        call = describe(function, arguments, keywords, given)
        raise Mistake(f"{call} raised {type(error).__name__}: {error}") from None


def expect(function: Any, *arguments: Any, gives: Any, why: str = "", given: str = "") -> None:
    """The learner's function must return `gives` for these arguments."""
    result = run(function, *arguments, given=given)
    call = describe(function, arguments, {}, given)
    advice = "Did you forget `return`?" if result is None and not why else why
    require(result == gives, f"{call} gave {result!r}, and it should give {gives!r}. {advice}")


def describe(function: Any, arguments: tuple[Any, ...], keywords: Any, given: str | None) -> str:
    if given:
        return f"Given {given}, {function.__name__}"
    listed = [*map(repr, arguments), *(f"{name}={value!r}" for name, value in keywords.items())]
    return f"{function.__name__}({', '.join(listed)})"
