"""A result that is too long is still JSON, and says what is missing."""

import itertools
import json
import re

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.calling import Tool, run_call
from tests.calling.server import call


def content(result, **options):
    tool = Tool(lambda: result, {"name": "tool"}, **options)
    return run_call(call("tool", {}), {"tool": tool}).content


def rows(count):
    return [{"id": n, "name": f"Student {n}"} for n in range(count)]


@pytest.mark.parametrize("count", [500, 100_000])
def test_a_page_keeps_its_small_fields_and_counts_the_rows_that_are_missing(count):
    small = {"next_cursor": "abc", "meta": {"total": count}, "tags": ["a", "b"]}
    text = content({"rows": rows(count), **small})

    page = json.loads(text)
    *shown, note = page.pop("rows")
    assert page == small and shown == rows(len(shown))
    assert note == f"[cut: {count - len(shown)} more left out]"
    assert 7800 < len(text) <= 8000


def test_two_long_fields_share_the_room():
    page = json.loads(content({"old": rows(9000), "new": rows(70), "text": "x" * 9000}))
    assert len(page["old"]) > 50 and page["text"].startswith("x" * 2000)
    assert page["new"][-1] == f"[cut: {71 - len(page['new'])} more left out]"


@pytest.mark.parametrize(
    "result", [list(range(20_000)), numpy.arange(20_000), iter(range(5000))], ids=type
)
def test_the_count_is_exact_where_it_can_be_known(result):
    total = len(result) if hasattr(result, "__len__") else 5000
    *shown, note = json.loads(content(result))
    assert note == f"[cut: {total - len(shown)} more left out]"


def test_an_endless_result_gives_no_exact_count():
    assert "at least" in json.loads(content(itertools.count()))[-1]


def test_a_dict_with_very_many_keys_counts_them():
    shown = json.loads(content(dict.fromkeys(map(str, range(20_000)), 1)))
    note = shown.pop("[cut]")
    assert note == f"[cut: {20_000 - len(shown)} more left out]"


def test_a_tool_can_have_a_limit_of_its_own():
    many = list(range(20_000))
    assert json.loads(content(iter(many), max_result=200_000)) == many
    assert len(content(many, max_result=300)) <= 300
    with pytest.raises(ValueError, match="200 characters or more"):
        content(many, max_result=10)


TEXTS = st.builds(str.__mul__, st.sampled_from('a"\x01é\ud83d'), st.integers(0, 300))
VALUES = st.recursive(
    st.none() | st.integers() | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=30,
)


@given(VALUES, st.integers(200, 1500))
def test_any_result_fits_and_is_whole_or_says_that_it_is_not(value, limit):
    text = content(value, max_result=limit)
    assert len(text) <= limit
    assert json.loads(text) == value or re.search(r"\[cut: ", text)
