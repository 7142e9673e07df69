"""The course's tools: plain functions that return JSON-ready data or raise a useful error."""

from coursekit.tools.calculate import calculator, multiply
from coursekit.tools.clock import current_time
from coursekit.tools.courses import get_course_details, search_courses
from coursekit.tools.errors import ToolError
from coursekit.tools.health import check_services
from coursekit.tools.search import search_web
from coursekit.tools.weather import (
    get_current_temperature,
    get_current_weather,
    get_current_wind_speed,
)
from coursekit.tools.web import CATALOG_URL, live_session, sample_session, session

__all__ = [
    "CATALOG_URL",
    "ToolError",
    "calculator",
    "check_services",
    "current_time",
    "get_course_details",
    "get_current_temperature",
    "get_current_weather",
    "get_current_wind_speed",
    "live_session",
    "multiply",
    "sample_session",
    "search_courses",
    "search_web",
    "session",
]
