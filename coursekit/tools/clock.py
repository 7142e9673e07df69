"""A tool with no arguments."""

from datetime import datetime, timedelta, timezone

from coursekit.notices import notify
from coursekit.tools import samples, services


def current_time() -> dict[str, str]:
    """Get the user's date and time now."""
    now, source = datetime.now().astimezone(), {}
    if services.samples_in_use():
        notify(f"Not live: the sample's clock, fixed at {samples.DATE}")
        now, source = (
            samples.NOW,
            {"source": "This time is an example, not the real time."},
        )
    zone = str(timezone(now.utcoffset() or timedelta()))
    clock = {"day": f"{now:%A}", "date": f"{now:%Y-%m-%d}", "time": f"{now:%H:%M}"}
    return {**clock, "timezone": zone, **source}
