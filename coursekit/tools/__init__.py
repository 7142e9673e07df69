"""The course's tools: plain functions that return JSON-ready data or raise a useful error."""

from collections.abc import Callable
from typing import Any

from .calculate import calculator, multiply
from .class_list import get_completed, open_class_list
from .clock import current_time
from .courses import get_course_details, search_courses
from .errors import ToolError
from .health import check_services
from .outbox import OUTBOX, send_email
from .services import CATALOG_URL, live_session, sample_session, session, use_samples
from .weather import get_current_temperature, get_current_weather, get_current_wind_speed
from .wikipedia import search_web

READ_ONLY: list[Callable[..., Any]] = [
    search_courses,
    get_course_details,
    get_completed,
    calculator,
    get_current_weather,
    search_web,
    current_time,
]
