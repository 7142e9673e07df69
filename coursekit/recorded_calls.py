"""Where a replayed reply tells the tools that its calls must be answered from the samples."""

from contextvars import ContextVar

from coursekit.calling.dispatch import running_call_id

# A recording's next reply fits only the results that it was recorded with. A client that can only
# replay puts its latest reply's call ids here, and any other reply empties it.
awaited: ContextVar[frozenset[str]] = ContextVar("awaited", default=frozenset())


def a_recording_waits() -> bool:
    """A call that is run by hand has no id, so it may be any of the awaited ones."""
    call_id = running_call_id.get()
    return call_id in awaited.get() if call_id else bool(awaited.get())
