"""The companion package of the function-calling course.

`connect()` gives a client, and `Agent` runs the loop on it. To read the finished form
of what the lessons build, start in `calling/`.
"""

from typing import TYPE_CHECKING

from coursekit.errors import CoursekitError

__all__ = ["Agent", "CoursekitError", "connect", "tool_schema"]

if TYPE_CHECKING:
    from coursekit.calling import Agent, tool_schema
    from coursekit.connection.client import connect
else:

    def __getattr__(name: str) -> object:
        """Import a name when it is first used, so that each command starts quickly."""
        if name == "connect":
            from coursekit.connection.client import connect

            return connect

        if name in ("Agent", "tool_schema"):
            from coursekit import calling

            return getattr(calling, name)

        raise AttributeError(f"module 'coursekit' has no attribute {name!r}")
