"""The course's tools: plain functions that return JSON-ready data or raise a useful error."""

from coursekit.tools.courses import get_course_details, search_courses
from coursekit.tools.errors import ToolError
from coursekit.tools.web import CATALOG_URL, live_session, session

__all__ = [
    "CATALOG_URL",
    "ToolError",
    "get_course_details",
    "live_session",
    "search_courses",
    "session",
]
