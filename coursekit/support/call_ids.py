"""Which call is running, and which calls came from a recording.

A recording's next reply fits only the results that it was recorded with. So a tool
answers from its sample when the call that it is running for is a replayed one.
"""

from contextvars import ContextVar

# Set by `run_call` while a tool runs.
running_call_id: ContextVar[str | None] = ContextVar("running_call_id", default=None)

# The calls in the latest reply of a client that can only replay.
replayed_calls: ContextVar[frozenset[str]] = ContextVar(
    "replayed_calls", default=frozenset()
)
