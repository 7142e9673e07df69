"""The course's tools: plain functions that return JSON-ready data or raise a useful error."""

from collections.abc import Callable
from typing import Any

from coursekit.tools.calculate import calculator, multiply
from coursekit.tools.class_list import get_completed, open_class_list
from coursekit.tools.clock import current_time
from coursekit.tools.courses import get_course_details, search_courses
from coursekit.tools.errors import ToolError
from coursekit.tools.health import check_services
from coursekit.tools.outbox import OUTBOX, send_email
from coursekit.tools.search import search_web
from coursekit.tools.weather import (
    get_current_temperature,
    get_current_weather,
    get_current_wind_speed,
)
from coursekit.tools.web import CATALOG_URL, live_session, sample_session, session

READ_ONLY: list[Callable[..., Any]] = [
    search_courses,
    get_course_details,
    get_completed,
    calculator,
    get_current_weather,
    search_web,
    current_time,
]

__all__ = [
    "CATALOG_URL",
    "OUTBOX",
    "READ_ONLY",
    "ToolError",
    "calculator",
    "check_services",
    "current_time",
    "get_completed",
    "get_course_details",
    "get_current_temperature",
    "get_current_weather",
    "get_current_wind_speed",
    "live_session",
    "multiply",
    "open_class_list",
    "sample_session",
    "search_courses",
    "search_web",
    "send_email",
    "session",
]
