"""A tool with no arguments."""

from datetime import datetime, timedelta, timezone

from coursekit.notices import notify
from coursekit.tools import samples
from coursekit.tools.services import samples_in_use

# strftime would name the day in the computer's language.
DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


def current_time() -> dict[str, str]:
    """Get the user's date and time now."""
    if samples_in_use():
        notify(f"Not live: the sample's clock, fixed at {samples.DATE}")
        return {**describe(samples.NOW), "source": "This time is an example, not the real time."}
    return describe(datetime.now().astimezone())


def describe(now: datetime) -> dict[str, str]:
    day, zone = DAYS[now.weekday()], str(timezone(now.utcoffset() or timedelta()))
    return {"day": day, "date": f"{now:%Y-%m-%d}", "time": f"{now:%H:%M}", "timezone": zone}
