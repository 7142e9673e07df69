import re
from html import unescape
from html.parser import HTMLParser

import pytest

from coursekit.course import show, table
from coursekit.course.markup import links_in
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
    parser.handle_starttag = lambda tag, attributes: tags.append(
        (tag, dict(attributes))
    )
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
    assert all(
        attributes["href"].startswith("https://")
        for tag, attributes in tags
        if tag == "a"
    )


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24",
        "2**3**2",
        "(a)*(b)*(c)",
        "2*-3*-4",
        "__init__",
        "_x_",
        "src/*/a/*.py",
        "*.py and **/*.md",
        "f(*args) gives 2*3 or COUNT(*)",
        "COUNT(*) or SUM(*)",
        "key=*** and ***",
        "***",
        r"C:\me\.env",
        r"\(x\)",
        "&lt; &copy;",
        "> 5",
        "# of rows",
        "12\n+ 30",
        "- 5",
        "-",
        "a\n===",
        "~~5~~",
        "f[0](x)",
        "f[0]()",
        "1. Ann\n1. Bo\n3. Cy",
        "[1]: https://example.com",
        "def f():\n    return 1",
        "| a | b |\n|---|---|\n| P(x|y) | 2 |",
    ],
)
def test_an_answer_loses_no_character_that_means_something(text):
    drawn = unescape(re.sub("<[^>]+>", "", show(says(text)).html))
    assert drawn.removeprefix("assistant").strip() == text


def test_ordinary_markdown_is_drawn_and_a_table_has_borders():
    text = (
        "## A\n1. **b**\n   c_d\n2. *e*\n\n"
        "| f | g |\n|-|-|\n| 1 | 2 |\n\n```\n# 2*3*4\n```"
    )
    tags = dict(tags_in(show(says(text)).html))
    assert {"h2", "ol", "strong", "em", "pre"} <= set(tags)
    assert tags["table"]["border"] == "1"


def test_thousands_of_stars_stay_text():
    text = f"{'*' * 3000}a{'*' * 3000}"
    assert text in show(says(text)).html


def test_a_web_address_in_an_answer_becomes_a_link():
    tags = tags_in(show(says("See https://example.com/a_b_c/. It is **good**.")).html)
    assert [a["href"] for tag, a in tags if tag == "a"] == [
        "https://example.com/a_b_c/"
    ]


def links_drawn(text):
    tags = tags_in(show(says(text)).html)
    return [attributes["href"] for tag, attributes in tags if tag == "a"]


def test_only_an_address_with_its_scheme_becomes_a_link():
    text = "assistant.py, refunds.md, ASP.NET, www.example.com, //a.com, a@example.com"
    assert links_drawn(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "HTTPS://example.com/a and [b](http://example.com/b 'B')",
        "[a](<https://example.com/a b>), https://example.com/Mercury_(planet).",
        "| a |\n|-|\n| **https://example.com/é** |",
    ],
)
def test_links_in_gives_just_the_links_that_are_drawn(text):
    assert links_in(text) == links_drawn(text) != []


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**1250*3**", "<strong>1250*3</strong>"),
        ("2*3*4 is **24**.", "2*3*4 is <strong>24</strong>."),
        ("**Note:** (*so*)", "<strong>Note:</strong> (<em>so</em>)"),
        ("[**Git**](https://example.com)", "<strong>Git</strong></a>"),
        ("1. a\n2. b\n\nThen:\n\n1. c", "<li>c</li>"),
        ("- 5 apples", "<li>5 apples</li>"),
    ],
)
def test_a_sign_that_is_kept_does_not_spoil_the_marks_beside_it(text, html):
    assert html in show(says(text)).html


def test_the_text_form_says_who_said_what_and_has_no_terminal_codes():
    drawing = show(
        [asks_for(tool_call("c1", "add", a=1)), says("\x1b[2Jdone"), says(None)]
    )
    lines = [
        'assistant asks for a call · c1: add({"a": 1})',
        r"assistant: \x1b[2Jdone",
        "assistant: ",
    ]
    assert repr(drawing).splitlines() == lines


def test_a_table_has_a_column_for_every_key():
    assert repr(table([{"a": 1}, {"b": None}])) == "a | b\n1 | \n | None"
