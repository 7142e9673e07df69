"""Divide a Markdown page at its headings, and keep every word of it."""

import re
from dataclasses import dataclass, field

from markdown_it import MarkdownIt

# Each passage repeats its headings, so a longer one is cut short there.
LONGEST_HEADING = 80
# Every page of the handbook starts with this label, which is not part of its text.
MADE_UP = "---\nnote: This page is made up, and so is the school.\n---\n"
# Some editors write a whole picture into the page, as thousands of letters.
PICTURE = re.compile(r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+")


@dataclass
class Section:
    """A heading, and the lines from there to the next one."""

    level: int  # 1 to 6, or 0 for what comes before the first heading
    heading: str
    lines: list[str] = field(default_factory=list)


def sections(page: str) -> dict[str, str]:
    """Give a dict from headings, such as "Refunds > How to claim", to their text.

    Text before the first heading is under "". Where the same headings come twice,
    their texts are joined.
    """
    page = re.sub(r"\r\n?", "\n", page)
    page = page.replace("\u00a0", " ")  # After a #, a no-break space spoils a heading.
    page = PICTURE.sub("", page.removeprefix(MADE_UP))
    parts = split_at_headings(page)
    next_levels = [part.level for part in parts[1:]] + [0]

    found: dict[str, list[str]] = {}
    above: list[Section] = []
    for part, next_level in zip(parts, next_levels, strict=True):
        above = [outer for outer in above if outer.level < part.level]
        headings = [outer.heading for outer in above]
        words = " ".join(part.lines).split()

        if part.heading and not words and next_level <= part.level:
            # Nothing is under this heading, so it is itself the text.
            words = [part.heading]
        elif part.heading:
            headings.append(part.heading)
            above.append(part)

        if words:
            found.setdefault(" > ".join(headings), []).extend(words)

    return {headings: " ".join(words) for headings, words in found.items()}


def split_at_headings(page: str) -> list[Section]:
    """Give the page's sections in order.

    The parser only says where the headings are. The text comes from the page's own
    lines, because a parser drops some of it, such as the numbers of a list.
    """
    lines = page.split("\n")
    tokens = MarkdownIt().disable("inline").parse(page)

    parts = [Section(0, "")]
    position = 0
    for number, token in enumerate(tokens):
        if token.type != "heading_open" or token.map is None:
            continue

        heading = tokens[number + 1].content
        is_long = len(heading) > LONGEST_HEADING
        # A line of dashes makes a heading of the whole paragraph above it.
        is_paragraph = "#" not in token.markup and (is_long or "\n" in heading)
        is_nested = token.level > 0  # in a quotation or a list
        if not heading or is_paragraph or is_nested:
            continue

        start, end = token.map
        parts[-1].lines = lines[position:start]
        level = int(token.tag.removeprefix("h"))
        parts.append(Section(level, heading[:LONGEST_HEADING]))
        position = start if is_long else end  # The whole of a long one is text too.

    parts[-1].lines = lines[position:]
    return parts
