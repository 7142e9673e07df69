"""Which call is running, and which calls came from a recording."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

running_call_id: ContextVar[str | None] = ContextVar("running_call_id", default=None)

# False while a model's call runs with no approval. Code that a person runs may act.
acting_is_allowed = ContextVar("acting_is_allowed", default=True)

# The calls in the latest reply of a client that can only replay. A recording's next
# reply fits only the results that it was recorded with, so these calls get samples.
replayed_calls: ContextVar[frozenset[str]] = ContextVar(
    "replayed_calls", default=frozenset()
)


@contextmanager
def running_call(call_id: str, *, may_act: bool) -> Iterator[None]:
    """Tell the code inside the block which call it runs for, and whether it may act."""
    outer_id = running_call_id.set(call_id)
    outer_permission = acting_is_allowed.set(may_act)
    try:
        yield
    finally:
        acting_is_allowed.reset(outer_permission)
        running_call_id.reset(outer_id)
