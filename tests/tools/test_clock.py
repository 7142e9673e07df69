from datetime import date

from coursekit.tools import current_time


def test_the_sample_clock_is_fixed_and_says_so():
    noon = {"day": "Thursday", "date": "2026-12-31", "time": "12:00", "timezone": "UTC"}
    assert current_time() == {
        **noon,
        "source": "This time is an example, not the real time.",
    }


def test_otherwise_it_is_this_computers_clock(service):
    before, now, after = date.today(), current_time(), date.today()
    assert now["date"] in (str(before), str(after))
    assert "source" not in now
