"""An exercise, and the helpers that its check is written with.

`check` runs the learner's answer and names the mistake. It never calls a model.
"""

import ast
import inspect
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from tokenize import TokenError
from types import CodeType
from typing import Any

from coursekit import notices, tools
from coursekit.connection.room import joining
from coursekit.course import numbering
from coursekit.course.display import AMBER, BLUE, GREEN, GREY, Drawing, card, code
from coursekit.course.loop_guard import EndlessLoop, LoopGuard
from coursekit.course.markup import plain
from coursekit.folder.progress import save_check


class Mistake(BaseException):
    """What is wrong with an answer, in words for the learner.

    It is not an `Exception`, so that the learner's `except Exception` cannot hide it.
    """


@dataclass(repr=False)
class Exercise:
    """One exercise. Keep it in a variable `exercise_N`, where N is its place.

    Attributes:
        verify: Takes the answer, and raises `Mistake` if it is wrong.
        success: What the learner has just found out.
        given: What a find-the-bug exercise starts from: a function's source, a
            class's fields or a value.
        number: Such as "03.4", for `exercise_4` of lesson 03. Those in `exercises/`
            need none, since their module and variable say it.
    """

    verify: Callable[[Any], object]
    hint_text: str
    solution_code: str
    success: str
    given: object = None
    passed: bool = False
    number: str = field(default="", kw_only=True)

    def __post_init__(self) -> None:
        if self.number or not numbering.is_the_courses(self.verify):
            numbering.require_free(self.number)

    def check(self, answer: object) -> Drawing:
        """Try an answer, save the outcome as progress, and draw the verdict."""
        self.passed = False
        mistake = self.find_mistake(answer)
        if mistake is None:
            self.passed = True
            save_check(self.saved_as, passed=True)
            joining.report(self.saved_as, "passed")
            return verdict("Correct", self.success, GREEN)

        if has_blank(answer):
            return self.not_tried("Replace each ...")
        if is_unchanged(answer, self.given):
            return self.not_tried("Change the code")

        save_check(self.saved_as, passed=False)
        joining.report(self.saved_as, "failed")
        return self.not_yet(mistake)

    def hint(self) -> Drawing:
        """Draw the hint."""
        joining.report(self.saved_as, "hint")
        return verdict("Hint", self.hint_text, BLUE)

    def solution(self) -> Drawing:
        """Draw the solution, as code to copy."""
        joining.report(self.saved_as, "solution")
        body = code(self.solution_code.strip())
        return card("Solution", body, self.solution_code, BLUE)

    def find_mistake(self, answer: object) -> str | None:
        """Give the words for what is wrong with an answer, or None if it is right."""
        try:
            # Notices about the samples would only distract.
            with tools.use_samples(), notices.collect():
                self.verify(answer)
        except Mistake as mistake:
            return str(mistake)
        except Exception as error:
            # The answer has a shape that the check did not foresee.
            return (
                f"The check could not use your answer ({error!r}). "
                "Compare it with the task."
            )
        return None

    def not_tried(self, task: str) -> Drawing:
        """Draw the verdict on an answer that is still as it was handed out."""
        return verdict("Not tried yet", f"{task} and run the cell again.", GREY)

    def not_yet(self, mistake: str) -> Drawing:
        """Draw the verdict on a wrong answer."""
        return verdict("Not yet", mistake, AMBER)

    @property
    def saved_as(self) -> str:
        """The number under which progress is saved: "03.2" for lesson 03's second."""
        return self.number or numbering.number_in_module(self, self.verify.__module__)


def verdict(label: str, text: str, colour: str) -> Drawing:
    """Draw a card of plain text."""
    return card(label, plain(text), text, colour)


def has_blank(answer: object) -> bool:
    """Tell whether a `...` still stands in a value, a function or its docstring."""
    if inspect.isfunction(answer):
        written = inspect.unwrap(answer)  # the function under any decorator
        return answer.__doc__ == "..." or has_blank(getattr(written, "__code__", None))
    if isinstance(answer, CodeType):
        return has_blank(answer.co_consts)
    if isinstance(answer, dict):
        return has_blank(list(answer.items()))
    if isinstance(answer, list | tuple | set):
        return any(has_blank(part) for part in answer)
    return answer is ...


def is_unchanged(answer: object, given: object) -> bool:
    """Tell whether the answer is still what the exercise started from."""
    if given is None:
        return False

    if inspect.isfunction(answer) and isinstance(given, str):
        try:
            return syntax_of(inspect.getsource(answer)) == syntax_of(given)
        except (OSError, SyntaxError, TokenError):
            # A function typed at Python's prompt has no source, and a lambda's
            # source can be half a statement.
            return False

    value = getattr(answer, "model_fields", answer)
    return repr(value) == repr(given)


def syntax_of(source: str) -> str:
    """Give what some code says, without its layout and its comments."""
    return ast.dump(ast.parse(textwrap.dedent(source)))


def require(condition: object, otherwise: str) -> None:
    """Raise a `Mistake` with these words, unless the condition holds."""
    if not condition:
        raise Mistake(otherwise)


def run(
    function: Any, *args: Any, given: str = "", returns: type = object, **kwargs: Any
) -> Any:
    """Call the learner's function, and give its result.

    An exception, an endless loop or a result that is not of the type `returns` is a
    `Mistake`. `given` describes arguments that are too long to show.
    """
    require(
        callable(function),
        "Give check the function itself, with no brackets after its name.",
    )
    call = describe(function, args, given)

    try:
        with LoopGuard(function):
            result = function(*args, **kwargs)
    except EndlessLoop as loop:
        raise Mistake(f"{call} does not end. {loop}") from None
    except StopIteration as error:
        cause = "next() found nothing. Give it a default"
        raise Mistake(f"{call} raised StopIteration: {cause}") from error
    except Exception as error:
        raise Mistake(f"{call} raised {type(error).__name__}: {error}") from error

    if isinstance(result, returns):
        return result
    if result is None:
        raise Mistake(f"{call} gave None. Did you forget `return`?")
    raise Mistake(f"{call} gave {result!r:.200}. Return a {returns.__name__}.")


def expect(
    function: Any, *args: Any, gives: object, why: str = "", given: str = ""
) -> None:
    """Call the learner's function, and require that its result equals `gives`."""
    # Numbers are left out, because 2 is as right as 2.0.
    has_one_type = isinstance(gives, bool | str | list | dict | set)
    returns = type(gives) if has_one_type else object
    result = run(function, *args, given=given, returns=returns)

    call = describe(function, args, given)
    require(
        result == gives, f"{call} gave {result!r}, and it should give {gives!r}. {why}"
    )


def describe(function: object, args: tuple[object, ...], given: str) -> str:
    """Give the subject of a sentence about one call, such as `add(1, 2)`."""
    name = getattr(function, "__name__", "your function")
    if given:
        return f"Given {given}, {name}"
    arguments = ", ".join(repr(argument) for argument in args)
    return f"{name}({arguments})"
