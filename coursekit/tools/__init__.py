"""The course's tools: plain functions that return JSON-ready data, or a useful error.

Each file is one example. Start at class_list.py (a database), outbox.py (an action) or
wikipedia.py (a web service). services.py makes the requests, live or to `samples/`.
"""

from coursekit.errors import ToolError
from coursekit.support.data import Function

from .calculate import calculator, multiply
from .class_list import get_completed, open_class_list
from .clock import current_time
from .courses import get_course_details, search_courses
from .outbox import OUTBOX, send_email
from .services import CATALOG_URL, check_services, live_session, sample_session, session
from .services import use_samples as use_samples
from .weather import (
    get_current_temperature,
    get_current_weather,
    get_current_wind_speed,
)
from .wikipedia import search_web

READ_ONLY: list[Function] = [
    search_courses,
    get_course_details,
    get_completed,
    calculator,
    get_current_weather,
    search_web,
    current_time,
]
