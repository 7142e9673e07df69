"""Show conversations, tables and trouble. What a model or a tool wrote always stays text."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from pydantic import BaseModel

from coursekit.calling import Agent, Call, Json, Reply, history

# Red, green and blue of a tint. Text keeps the page's own colour, so both themes read well.
GREY, BLUE, VIOLET = "128,128,128", "47,124,246", "150,95,235"
GREEN, AMBER, RED = "30,160,95", "225,150,20", "225,70,70"
# Marks that are no emphasis: __init__, 2*3*4, COUNT(*), **/*.py, and a key masked as ***.
NOT_EMPHASIS = re.compile(r"\b_|[\w)\]]\*+[\w(\[-]|[/(]\*|\*/|\*\.\w|\*\*\*")
# What Markdown would drop: the start of "# of rows", "+ 30" and "- 5", an indent, and f[0]().
NOT_MARKUP = re.compile(
    r"(?m)^ *(# |\+ |[-*]( [\d.,]+)? *$)|^[^-*\d\s].*\n[ \t]+[^-*\d\s]|\]\(\)"
)
UNUSED_RULES = "image escape entity reference strikethrough blockquote lheading hr"
STYLES = {
    "<a ": '<a target="_blank" rel="noopener noreferrer" style="text-decoration:underline" ',
    "<p>": '<p style="margin:0.3em 0">',
    "<pre>": '<pre style="white-space:pre-wrap">',
    "<table>": '<table border="1" cellpadding="4" style="border-collapse:collapse">',
}
ENDINGS = {
    "cut_off": "The reply broke off before its end.",
    "length": "The reply reached its length limit before its end.",
    "content_filter": "The provider's filter stopped the reply.",
    "max_steps": "The model kept calling tools, and gave no answer.",
}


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
    as_dicts = [
        m.model_dump(warnings=False) if isinstance(m, BaseModel) else m for m in listed
    ]
    cards = [card for message in as_dicts for card in cards_for(message)]
    return Drawing("".join(c.html for c in cards), "\n".join(c.text for c in cards))


def cards_for(message: Json) -> list[Drawing]:
    role, content = (
        message["role"],
        str(message.get("content") or message.get("refusal") or ""),
    )
    if role in ("tool", "function"):
        label = f"{role} result · {message.get('tool_call_id') or message.get('name')}"
        return [card(label, folded(content), content, GREEN)]
    calls = [
        call_card(call["function"], call["id"])
        for call in message.get("tool_calls") or []
    ]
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
    if (
        NOT_MARKUP.search(prose)
        or cuts_a_row
        or any(b != a + 1 for a, b in pairwise(numbers))
    ):
        return plain(text)
    parser: Any = MarkdownIt(
        "js-default", {"breaks": True, "linkify": True}
    )  # with no raw HTML
    parser.validateLink = lambda url: url.lower().startswith(("http://", "https://"))
    parser.disable(
        UNUSED_RULES.split() + (["emphasis"] if NOT_EMPHASIS.search(prose) else [])
    )
    return re.sub("|".join(STYLES), lambda tag: STYLES[tag[0]], parser.render(text))


def plain(text: str) -> str:
    return f'<div style="white-space:pre-wrap">{escape(text)}</div>' if text else ""


def code(text: str) -> str:
    return (
        f'<div style="white-space:pre-wrap;font-family:monospace">{escape(text)}</div>'
    )


def folded(result: str) -> str:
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
    lines = [
        columns,
        *([str(row.get(column, "")) for column in columns] for row in rows),
    ]
    html = ""
    for tag, line in zip(["th", *["td"] * len(rows)], lines, strict=True):
        cells = (
            f'<{tag} style="text-align:left">{escape(str(cell))}</{tag}>'
            for cell in line
        )
        html += f"<tr>{''.join(cells)}</tr>"
    text = "\n".join(" | ".join(map(str, line)) for line in lines)
    return Drawing(
        f'<table style="margin-left:0">{html}</table>', text if rows else "(no rows)"
    )


def error_bar(label: str, share: float, low: float, high: float) -> Drawing:
    """A score and its interval, as SVG that takes the page's width and the colour of its text."""
    text = f"{label}: {share:.0%}, and probably between {low:.0%} and {high:.0%}"
    svg = f"""<svg role="img" aria-label="{escape(text)}" width="100%" height="56"
    fill="currentColor" style="max-width:36em;overflow:visible"><text y="38">0%</text>
    <text x="100%" y="38" text-anchor="end">100%</text><rect y="11" width="100%" height="2"
    fill="rgb({GREY})"/><rect x="{low:.1%}" y="8" width="{high - low:.1%}" height="8"
    fill="rgb({BLUE})"/><circle cx="{share:.1%}" cy="12" r="7"/></svg>"""
    return Drawing(plain(text) + svg, text)


def spelled_out(call: Call) -> str:
    """A call for a person to approve: one argument a line, whole, with nothing invisible in it."""
    pairs = (
        f"  {key} = {json.dumps(v, ensure_ascii=False)}"
        for key, v in call.arguments.items()
    )
    visible = (
        "".join(c if c.isprintable() else ascii(c)[1:-1] for c in p) for p in pairs
    )
    return "\n".join([f"The model wants to run {call.name}", *visible])


def attempt(agent: Agent, step: Callable[[], Reply]) -> tuple[Reply, str]:
    """Run the agent's `ask` or `resume`. Returns its reply and, in plain words, any trouble."""
    try:
        reply = step()
        empty = (
            ""
            if reply.text.strip() or reply.pending
            else "The model's reply was empty."
        )
        trouble = ENDINGS.get(reply.stop_reason, empty)
    except (Exception, KeyboardInterrupt) as error:
        reply, trouble = Reply("", [], "error"), str(error) or "Stopped."
    if trouble and (ran := history.progress(agent.messages)):
        trouble += f"\nCalls so far: {ran}. Trying again does not repeat them."
    return reply, trouble


def can_go_on(agent: Agent) -> bool:
    return any(
        m["role"] in ("user", "tool") or "tool_calls" in m for m in agent.messages[-1:]
    )
