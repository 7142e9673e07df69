"""Show conversations and tables. What a model or a tool wrote always stays text."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from pydantic import BaseModel

from coursekit.calling import Call
from coursekit.calling.schema import Json

# Red, green and blue of a tint. Text keeps the page's own colour, so both themes read well.
GREY, BLUE, VIOLET = "128,128,128", "47,124,246", "150,95,235"
GREEN, AMBER, RED = "30,160,95", "225,150,20", "225,70,70"
# Marks that are no emphasis: __init__, 2*3*4, COUNT(*), **/*.py, and a key masked as ***.
NOT_EMPHASIS = re.compile(r"\b_|[\w)\]]\*+[\w(\[-]|[/(]\*|\*/|\*\.\w|\*\*\*")
# What Markdown would drop: the start of "# of rows", "+ 30" and "- 5", an indent, and f[0]().
NOT_MARKUP = re.compile(r"(?m)^ *(# |\+ |[-*]( [\d.,]+)? *$)|^[^-*\d\s].*\n[ \t]+[^-*\d\s]|\]\(\)")
STYLES = {
    "<a ": '<a target="_blank" rel="noopener noreferrer" style="text-decoration:underline" ',
    "<p>": '<p style="margin:0.3em 0">',
    "<pre>": '<pre style="white-space:pre-wrap">',
    "<table>": '<table border="1" cellpadding="4" style="border-collapse:collapse">',
}


class SafeMarkdown(MarkdownIt):
    """Markdown with no raw HTML and no images, whose links lead only to web pages."""

    def __init__(self) -> None:
        super().__init__("js-default", {"breaks": True, "linkify": True})
        self.disable(["image", "escape", "entity", "reference", "strikethrough"])
        self.disable(["blockquote", "lheading", "hr"])  # "> 5" and "***" say something too

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


@dataclass
class Drawing:
    """HTML for a notebook, and plain text for anywhere else."""

    html: str
    text: str

    def _repr_html_(self) -> str:
        return f'<div class="tex2jax_ignore mathjax_ignore">{self.html}</div>'  # $5 is no formula

    def __repr__(self) -> str:
        return "".join(c for c in self.text if c.isprintable() or c == "\n")


def show(messages: Iterable[Json | BaseModel] | Json | BaseModel) -> Drawing:
    """Draw one message or a list of them: who said what, which call, which result."""
    listed = [messages] if isinstance(messages, dict | BaseModel) else messages
    as_dicts = [m.model_dump(warnings=False) if isinstance(m, BaseModel) else m for m in listed]
    cards = [card for message in as_dicts for card in cards_for(message)]
    return Drawing("".join(c.html for c in cards), "\n".join(c.text for c in cards))


def cards_for(message: Json) -> list[Drawing]:
    role, content = message["role"], str(message.get("content") or message.get("refusal") or "")
    if role in ("tool", "function"):
        label = f"{role} result · {message.get('tool_call_id') or message.get('name')}"
        return [card(label, folded(content), content, GREEN)]
    calls = [call_card(call["function"], call["id"]) for call in message.get("tool_calls") or []]
    if message.get("function_call"):
        calls.append(call_card(message["function_call"], "function_call"))
    body = markdown(content) if role == "assistant" else plain(content)
    colour = {"user": BLUE, "assistant": VIOLET}.get(role, GREY)
    words = card(role, body or "<i>(no text)</i>", content, colour)
    return [words, *calls] if content or not calls else calls


def call_card(function: Json, call_id: str) -> Drawing:
    text = f"{function['name']}({function['arguments']})"
    return card(f"assistant asks for a call · {call_id}", code(text), text, AMBER)


def card(label: str, body: str, text: str, colour: str) -> Drawing:
    style = (
        f"border-left:4px solid rgb({colour});background-color:rgba({colour},0.1);margin:6px 0;"
        "padding:6px 12px;max-width:52em;line-height:1.5;overflow-wrap:anywhere"
    )
    heading = f'<div style="font-size:0.85em;font-weight:bold">{escape(label)}</div>'
    return Drawing(f'<div style="{style}">{heading}{body}</div>', f"{label}: {text}")


def markdown(text: str) -> str:
    """Where Markdown would drop a sign, renumber a list or cut a row, the text stays as typed."""
    prose = re.sub("```.*?```", "", text, flags=re.S)
    numbers = map(int, re.findall(r"^ *(\d{1,9})[.)]\s", prose, re.M))
    bars = [line.strip().strip("|").count("|") for line in prose.splitlines()]
    cuts_a_row = any(0 < above < below for above, below in pairwise(bars))
    if NOT_MARKUP.search(prose) or cuts_a_row or any(b != a + 1 for a, b in pairwise(numbers)):
        return plain(text)
    html = SafeMarkdown().disable(["emphasis"] if NOT_EMPHASIS.search(prose) else []).render(text)
    return re.sub("|".join(STYLES), lambda tag: STYLES[tag[0]], html)


def plain(text: str) -> str:
    return f'<div style="white-space:pre-wrap">{escape(text)}</div>' if text else ""


def code(text: str) -> str:
    return f'<div style="white-space:pre-wrap;font-family:monospace">{escape(text)}</div>'


def folded(result: str) -> str:
    """A long result shows its start, and opens on a click."""
    if len(result) <= 240:
        return code(result)
    start = f'<span style="font-family:monospace">{escape(result[:90])}…</span>'
    with suppress(ValueError, RecursionError):
        result = json.dumps(json.loads(result), indent=2, ensure_ascii=False)
    return f"<details><summary>{start}</summary>{code(result)}</details>"


def table(rows: Iterable[Mapping[str, Any]]) -> Drawing:
    """Draw dicts as the rows of a table, with their keys as its columns."""
    rows = list(rows)
    columns = list(dict.fromkeys(key for row in rows for key in row))
    lines = [columns, *([str(row.get(column, "")) for column in columns] for row in rows)]
    html = ""
    for n, line in enumerate(lines):
        tag = "td" if n else "th"
        cells = (f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>' for cell in line)
        html += f"<tr>{''.join(cells)}</tr>"
    text = "\n".join(" | ".join(map(str, line)) for line in lines)
    return Drawing(f'<table style="margin-left:0">{html}</table>', text if rows else "(no rows)")


def spelled_out(call: Call) -> str:
    """A call for a person to approve: one argument a line, whole, with nothing invisible in it."""
    pairs = (f"  {key} = {json.dumps(v, ensure_ascii=False)}" for key, v in call.arguments.items())
    visible = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in p) for p in pairs)
    return "\n".join([f"The model wants to run {call.name}", *visible])
