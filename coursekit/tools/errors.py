"""The errors that tools raise. A model reads the message, so it says what to try instead."""

from coursekit.errors import CoursekitError


class ToolError(CoursekitError, ValueError):
    """A tool could not do what was asked."""


class ServiceError(ToolError):
    """A service gave no usable reply. `cause` says why, in words that follow its name."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


def check_length(name: str, text: str, limit: int = 200) -> None:
    if len(text) > limit:
        raise ToolError(f"The {name} is too long. Use at most {limit} characters.")
