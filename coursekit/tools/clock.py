"""A tool with no arguments."""

from datetime import datetime, timedelta, timezone

from coursekit.notices import notify
from coursekit.tools import samples, services

SAMPLE_SOURCE = "This time is an example, not the real time."


def current_time() -> dict[str, str]:
    """Get the user's date and time now."""
    if services.samples_in_use():
        notify(f"Not live: the sample's clock, fixed at {samples.DATE}")
        return {**describe(samples.NOW), "source": SAMPLE_SOURCE}

    return describe(datetime.now().astimezone())


def describe(moment: datetime) -> dict[str, str]:
    """Give a moment's day, date, time and zone, such as "UTC+01:00"."""
    offset = moment.utcoffset() or timedelta()
    return {
        "day": f"{moment:%A}",
        "date": f"{moment:%Y-%m-%d}",
        "time": f"{moment:%H:%M}",
        "timezone": str(timezone(offset)),
    }
