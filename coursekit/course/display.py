"""Draw conversations and tables. What a model or a tool wrote always stays text."""

import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from html import escape

from pydantic import BaseModel

from coursekit.calling import Call
from coursekit.course.markup import markdown, plain
from coursekit.support.data import Json
from coursekit.support.text import IN_PROSE, printable

# Tints, as red, green and blue. Text keeps the page's colour, so both themes read well.
GREY = "128,128,128"
BLUE = "47,124,246"
VIOLET = "150,95,235"
GREEN = "30,160,95"
AMBER = "225,150,20"
RED = "225,70,70"
ROLE_COLOURS = {"user": BLUE, "assistant": VIOLET}

# A result with more characters than this is folded, and shows only its start.
LONGEST_UNFOLDED = 240
FOLDED_START = 90

Message = Json | BaseModel


@dataclass
class Drawing:
    """HTML for a notebook, and plain text for anywhere else."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        # The classes keep "$5 or $6" from being drawn as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html}</div>'

    def __repr__(self) -> str:
        return printable(self.text, keep=IN_PROSE)


def show(messages: Iterable[Message] | Message) -> Drawing:
    """Draw one message or a list of them: who said what, which call, which result."""
    if isinstance(messages, dict | BaseModel):
        messages = [messages]

    cards = []
    for message in messages:
        if isinstance(message, BaseModel):
            message = message.model_dump(warnings=False)
        cards += cards_for(message)

    html = "".join(drawing.html for drawing in cards)
    text = "\n".join(drawing.text for drawing in cards)
    return Drawing(html, text)


def cards_for(message: Json) -> list[Drawing]:
    """Give a card for a message's words or result, and one for each of its calls."""
    role = message["role"]
    content = str(message.get("content") or message.get("refusal") or "")

    if role in ("tool", "function"):
        call_id = message.get("tool_call_id") or message.get("name")
        return [card(f"{role} result · {call_id}", folded(content), content, GREEN)]

    calls = []
    for call in message.get("tool_calls") or []:
        calls.append(call_card(call["function"], call["id"]))
    if message.get("function_call"):  # the older form, which has no id
        calls.append(call_card(message["function_call"], "function_call"))
    if calls and not content:
        return calls

    body = markdown(content) if role == "assistant" else plain(content)
    colour = ROLE_COLOURS.get(role, GREY)
    return [card(role, body or "<i>(no text)</i>", content, colour), *calls]


def call_card(function: Json, call_id: str) -> Drawing:
    text = f"{function['name']}({function['arguments']})"
    return card(f"assistant asks for a call · {call_id}", code(text), text, AMBER)


def card(label: str, body: str, text: str, colour: str) -> Drawing:
    """Draw a tinted box with a heading. `body` is HTML, and `text` says the same."""
    style = (
        f"border-left:4px solid rgb({colour});background-color:rgba({colour},0.1);"
        "margin:6px 0;padding:6px 12px;max-width:52em;line-height:1.5;"
        "overflow-wrap:anywhere"
    )
    heading = f'<div style="font-size:0.85em;font-weight:bold">{escape(label)}</div>'
    return Drawing(f'<div style="{style}">{heading}{body}</div>', f"{label}: {text}")


def code(text: str) -> str:
    """Give HTML that shows the text just as it is, in a font for code."""
    style = "white-space:pre-wrap;font-family:monospace"
    return f'<div style="{style}">{escape(text)}</div>'


def folded(result: str) -> str:
    """Give a tool's result as HTML. A long one opens with a click."""
    if len(result) <= LONGEST_UNFOLDED:
        return code(result)

    start = escape(result[:FOLDED_START])
    summary = f'<span style="font-family:monospace">{start}…</span>'
    with suppress(ValueError, RecursionError):  # What is not JSON stays as it is.
        result = json.dumps(json.loads(result), indent=2, ensure_ascii=False)
    return f"<details><summary>{summary}</summary>{code(result)}</details>"


def table(rows: Iterable[Mapping[str, object]]) -> Drawing:
    """Draw dicts as the rows of a table, with their keys as its columns."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))

    headings = [str(column) for column in columns]
    html = table_row(headings, "th")
    lines = [" | ".join(headings)]
    for row in rows:
        cells = [str(row.get(column, "")) for column in columns]
        html += table_row(cells, "td")
        lines.append(" | ".join(cells))

    text = "\n".join(lines) if rows else "(no rows)"
    return Drawing(f'<table style="margin-left:0">{html}</table>', text)


def table_row(cells: list[str], tag: str) -> str:
    html = ""
    for cell in cells:
        html += f'<{tag} style="text-align:left">{escape(cell)}</{tag}>'
    return f"<tr>{html}</tr>"


def error_bar(label: str, share: float, low: float, high: float) -> Drawing:
    """Draw a score and its interval on a line from 0% to 100%."""
    text = f"{label}: {share:.0%}, and probably between {low:.0%} and {high:.0%}"
    # Its sizes are shares of the page's width, and it takes the colour of the text.
    svg = (
        f'<svg role="img" aria-label="{escape(text)}" width="100%" height="56"\n'
        '    fill="currentColor" style="max-width:36em;overflow:visible">'
        '<text y="38">0%</text>\n'
        '    <text x="100%" y="38" text-anchor="end">100%</text>'
        '<rect y="11" width="100%" height="2"\n'
        f'    fill="rgb({GREY})"/>'
        f'<rect x="{low:.1%}" y="8" width="{high - low:.1%}" height="8"\n'
        f'    fill="rgb({BLUE})"/>'
        f'<circle cx="{share:.1%}" cy="12" r="7"/>'
        "</svg>"
    )
    return Drawing(plain(text) + svg, text)


def spelled_out(call: Call) -> str:
    """Give a call as text for a person to approve.

    Each argument has a line, and nothing in it is cut short or invisible.
    """
    lines = [f"The model wants to run {call.name}"]
    for name, value in call.arguments.items():
        as_json = json.dumps(value, ensure_ascii=False)
        lines.append(printable(f"  {name} = {as_json}"))
    return "\n".join(lines)
