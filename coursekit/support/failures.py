"""What the model and the log get of an exception that a tool raised."""

import logging
import re
from traceback import format_exception

from coursekit.support.secrets import hide_in_error

logger = logging.getLogger("coursekit.calling")

# These are how a tool says no. Any other exception may be a bug.
EXPECTED = (ValueError, PermissionError, TimeoutError)
OUR_ROOMS = ("coursekit.calling", "coursekit.support")
FOLDER_IN_TRACEBACK = re.compile(r'(?<=  File ")[^"\n]*[\\/]')

# Errors that come from where the agent runs a tool, and whose own words do not say so.
REMEDIES = {
    r"different (event )?loop|Event loop is closed": (
        "An async client works only on the event loop where it first ran, and an "
        "agent has a loop of its own. Make a new client inside the tool."
    ),
    r"created in a thread can only be used in that same thread": (
        "With `timeout`, `parallel` or `async`, a tool runs in another thread. "
        "Open the connection inside the tool."
    ),
}


def explain(error: BaseException) -> str:
    """Give an exception's words for the model to read, with no secret in them."""
    if isinstance(error, BaseExceptionGroup):  # Its own words only count the others.
        return " ".join(map(explain, error.exceptions))

    if type(error) is ZeroDivisionError:  # Python's words differ between versions.
        return "Division by zero."

    words = str(error) or type(error).__name__
    if type(error) is KeyError:  # Its words are only the key.
        words = f"Not found: {error}"

    for pattern, remedy in REMEDIES.items():
        if re.search(pattern, words):
            words = f"{words.rstrip('.')}. {remedy}"
    return hide_in_error(words)


def log_failure(tool_name: str, error: Exception) -> None:
    """Log a traceback that starts in the tool's own code, and has no secret in it."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") in OUR_ROOMS:
        frames = frames.tb_next

    # It goes as text, since `exc_info` would keep the exception's own words.
    traceback = "".join(format_exception(type(error), error, frames))
    traceback = FOLDER_IN_TRACEBACK.sub("", hide_in_error(traceback))

    level = logging.INFO if isinstance(error, EXPECTED) else logging.ERROR
    logger.log(level, "The call to %s failed.\n%s", tool_name, traceback.rstrip())
