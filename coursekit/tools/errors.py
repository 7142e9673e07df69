"""The error that tools raise. A model reads its message, so it says what to try instead."""

from coursekit.errors import CoursekitError


class ToolError(CoursekitError, ValueError):
    """A tool could not do what was asked."""


def check_length(name: str, text: str, limit: int = 200) -> None:
    if len(text) > limit:
        raise ToolError(f"The {name} is too long. Use at most {limit} characters.")
