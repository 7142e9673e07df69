"""The error that the course raises when a learner has something to mend."""


class CoursekitError(Exception):
    """A fault whose message gives the cause and the remedy."""

    def _render_traceback_(self) -> list[str]:
        # IPython shows these lines in place of a traceback, which would bury the remedy.
        return [f"{type(self).__name__}: {self}", *getattr(self, "__notes__", [])]
