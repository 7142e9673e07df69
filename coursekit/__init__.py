"""The companion package of the function-calling course."""

from coursekit.calling import Agent, tool_schema
from coursekit.connection import connect
from coursekit.errors import CoursekitError

__all__ = ["Agent", "CoursekitError", "connect", "tool_schema"]
