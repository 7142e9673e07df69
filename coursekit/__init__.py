"""The companion package of the function-calling course."""

from importlib import import_module
from typing import TYPE_CHECKING

from coursekit.errors import CoursekitError

__all__ = ["Agent", "CoursekitError", "connect", "tool_schema"]

if TYPE_CHECKING:
    from coursekit.calling import Agent, tool_schema
    from coursekit.connection.client import connect
else:

    def __getattr__(name: str) -> object:
        """Load these on first use: they bring the `openai` SDK, which most commands do not need."""
        if name not in __all__:
            raise AttributeError(f"module 'coursekit' has no attribute {name!r}")
        room = "connection.client" if name == "connect" else "calling"
        return getattr(import_module(f"coursekit.{room}"), name)
