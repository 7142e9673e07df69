"""The errors that the course raises when a learner or a model has something to mend."""


class CoursekitError(Exception):
    """A fault whose message gives the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback, which buries the remedy.
        notes = getattr(self, "__notes__", [])
        return [f"{type(self).__name__}: {self}", *notes]


class ToolError(CoursekitError, ValueError):
    """A tool could not do what was asked. The message tells the model what to try."""


def check_length(name: str, text: str, limit: int = 200) -> None:
    """Raise a `ToolError` if an argument has more than `limit` characters."""
    if len(text) > limit:
        raise ToolError(f"The {name} is too long. Use at most {limit} characters.")
