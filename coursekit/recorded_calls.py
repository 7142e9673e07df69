"""Where a replayed reply tells the tools that its calls must be answered from the samples."""

from contextvars import ContextVar

# A recording's next reply fits only the results that it was recorded with. A client that can only
# replay puts its latest reply's call ids here, and any other reply empties it.
awaited: ContextVar[frozenset[str]] = ContextVar("awaited", default=frozenset())
