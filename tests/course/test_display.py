from html.parser import HTMLParser

import pytest

from coursekit.course import show, table
from coursekit.course.scripted import asks_for, says, tool_call

MARKUP = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "![picture](https://example.com/secret.png)",
    "[click](javascript:alert(1))",
    "[click](data:text/html,hello) <file:///etc/passwd> [here](/api/shutdown)",
    '"><iframe src="https://example.com">' * 20,
]


def tags_in(html):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(html)
    return tags


@pytest.mark.parametrize("text", MARKUP)
def test_markup_from_anyone_stays_text(text):
    messages = [
        {"role": "user", "content": text},
        {"role": text, "content": "hello"},
        says(text),
        asks_for(tool_call(text, text, argument=text)),
        {"role": "tool", "tool_call_id": text, "content": text},
    ]
    tags = tags_in(show(messages).html + table([{text: text}]).html)
    ours = {"div", "p", "a", "span", "details", "summary", "table", "tr", "th", "td"}
    assert {tag for tag, _ in tags} <= ours
    assert all(attributes["href"].startswith("https://") for tag, attributes in tags if tag == "a")


def test_a_web_address_in_an_answer_becomes_a_link():
    tags = tags_in(show(says("See https://example.com/a_b_c/. It is **good**.")).html)
    assert [a["href"] for tag, a in tags if tag == "a"] == ["https://example.com/a_b_c/"]


def test_the_text_form_says_who_said_what_and_has_no_terminal_codes():
    drawing = show([asks_for(tool_call("c1", "add", a=1)), says("\x1b[2Jdone"), says(None)])
    lines = ['assistant asks for a call · c1: add({"a": 1})', "assistant: [2Jdone", "assistant: "]
    assert repr(drawing).splitlines() == lines


def test_a_table_has_a_column_for_every_key():
    assert repr(table([{"a": 1}, {"b": None}])) == "a | b\n1 | \n | None"
