"""The mark `@acts`, which holds however a function is wrapped.

Where a wrapper shows what it wraps, we find the mark and ask for approval. Where it
does not, the marked function itself refuses to run for a call that nobody approved.
That second guard does not reach into a thread or process that the tool starts itself.
"""

import inspect
from functools import partial, wraps
from typing import Any, TypeVar, cast

from coursekit.support.call_ids import acting_is_allowed
from coursekit.support.data import Function
from coursekit.support.signatures import name_of

F = TypeVar("F", bound=Function)


def acts(function: F) -> F:
    """Mark a function that changes the world. A model's call to it needs approval."""
    if isinstance(function, staticmethod | classmethod):
        marked = acts(function.__func__)
        return cast(F, type(function)(marked))

    can_hold_a_mark = callable(function) and hasattr(function, "__dict__")
    if inspect.isclass(function) or not can_hold_a_mark:
        raise TypeError(
            f"@acts cannot mark a {type(function).__name__}. "
            "Put it just above a `def`, or use Tool(function, acts=True)."
        )

    vars(function)["acts"] = True
    return cast(F, guarded(function))


def with_mark(function: Function) -> Function:
    """Give a marked function that does the same. The given one stays as it is."""
    if is_marked(function):
        return function

    marked = guarded(function)
    vars(marked)["acts"] = True
    return marked


def guarded(function: Function) -> Function:
    """Give a function that does the same, unless an unapproved call has reached it."""
    name = name_of(function)

    def check_approval() -> None:
        if not acting_is_allowed.get():
            raise RuntimeError(
                f"Not done. {name} needs approval, and the tool that called it has no "
                "mark. The program's author must put @acts on that tool too."
            )

    def plain(*args: Any, **kwargs: Any) -> Any:
        check_approval()
        return function(*args, **kwargs)

    async def awaitable(*args: Any, **kwargs: Any) -> Any:
        check_approval()
        return await function(*args, **kwargs)

    guard = awaitable if inspect.iscoroutinefunction(function) else plain
    guard.__name__ = name  # A partial has no name for `wraps` to copy.
    return wraps(function)(guard)


def is_marked(function: Function) -> bool:
    """Tell whether a function, or anything that it is known to wrap, has the mark."""
    if getattr(function, "acts", False):
        return True
    if getattr(type(function).__call__, "acts", False):
        return True
    if isinstance(function, partial) and is_marked(function.func):
        return True

    wrapped = getattr(function, "__wrapped__", None)
    return wrapped is not None and is_marked(wrapped)
