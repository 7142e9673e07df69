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
from coursekit.tools.services import CATALOG_URL, live_session, sample_session, session, use_samples
from coursekit.tools.weather import (
    get_current_temperature,
    get_current_weather,
    get_current_wind_speed,
)
from coursekit.tools.wikipedia import search_web

READ_ONLY: list[Callable[..., Any]] = [
    search_courses,
    get_course_details,
    get_completed,
    calculator,
    get_current_weather,
    search_web,
    current_time,
]
