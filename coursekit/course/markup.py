"""Draw a model's answer as Markdown, without losing a sign that means something.

An answer mixes Markdown with sums and code, and nothing says which is which. So the
parser reads only the marks that models use for layout, and where even those are in
doubt, the answer stays as it was written. It never becomes HTML or an image.
"""

import re
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis
from markdown_it.tree import SyntaxTreeNode

# These rules would drop a sign, as in C:\me\.env, "> 5" or "~~5~~", or fetch an image.
UNUSED_RULES = [
    "blockquote",
    "entity",
    "escape",
    "hr",
    "image",
    "lheading",
    "reference",
    "strikethrough",
]
STARS_BEFORE_A_WORD = re.compile(r"(?<![^\s\[(])\*+[^*/.)]")
STARS_AFTER_A_WORD = re.compile(r"(?<![(/])\*+(\]|[.,:;!?)]*(\s|$))")
STYLED_TAGS = {
    "<a ": (
        '<a target="_blank" rel="noopener noreferrer" '
        'style="text-decoration:underline" '
    ),
    "<p>": '<p style="margin:0.3em 0">',
    "<pre>": '<pre style="white-space:pre-wrap">',
    "<table>": '<table border="1" cellpadding="4" style="border-collapse:collapse">',
}


def plain(text: str) -> str:
    """Give HTML that shows the text just as it is."""
    if not text:
        return ""
    return f'<div style="white-space:pre-wrap">{escape(text)}</div>'


def markdown(text: str) -> str:
    """Give an answer as HTML: as Markdown if that loses nothing, or else plain."""
    if not is_fit_to_draw(text):
        return plain(text)

    html: str = PARSER.render(text)
    for tag, styled in STYLED_TAGS.items():
        html = html.replace(tag, styled)
    return html


def links_in(text: str) -> list[str]:
    """Give each link that `markdown` draws, and each web address written as code."""
    links = []
    for block in PARSER.parse(text):
        for token in block.children or [block]:
            if token.attrs.get("href"):
                links.append(str(token.attrs["href"]))
            elif token.type in ("code_inline", "code_block", "fence"):
                links += addresses_in(token.content)
    return links


def addresses_in(text: str) -> list[str]:
    """Give the web addresses in code or JSON, spelled as `links_in` spells them."""
    # There, a quote or a backslash ends an address.
    words = re.sub(r'["\\]', " ", text)
    found = [match.url for match in PARSER.linkify.match(words) or []]
    return [PARSER.normalizeLink(url) for url in found if PARSER.validateLink(url)]


def is_fit_to_draw(text: str) -> bool:
    lines = re.split(r"\r\n?|\n", text)  # as the parser counts them
    try:
        tree = SyntaxTreeNode(PARSER.parse(text))
        return not any(loses_meaning(node, lines) for node in tree.walk())
    except RecursionError:  # A model can get stuck, and write thousands of stars.
        return False


def loses_meaning(node: SyntaxTreeNode, lines: list[str]) -> bool:
    """Tell whether this part of an answer would say something else once it is drawn."""
    match node.type:
        case "heading":  # "# of rows"
            return node.markup == "#"
        case "bullet_list":  # "+ 30" and "- 5"
            return node.markup == "+" or any(map(is_only_a_number, node.children))
        case "ordered_list":  # A browser would number 1, 1, 3 as 1, 2, 3.
            numbers = [int(item.info) for item in node.children]
            return numbers != list(range(numbers[0], numbers[0] + len(numbers)))
        case "paragraph":  # code with no fence, which would lose its indent
            return node.level == 0 and "\n " in node.children[0].content
        case "tr" if node.map:  # Cells beyond the heading's would be dropped.
            row = lines[node.map[0]].strip().strip("|")
            return len(row.split("|")) > len(node.children)
        case "link":  # f[0]()
            return not node.attrs["href"]
    return False


def is_only_a_number(item: SyntaxTreeNode) -> bool:
    text = "".join(node.content for node in item.walk() if not node.children)
    return not text.strip("0123456789.,")


def emphasis_around_words(state: StateInline, *options: bool) -> bool:
    """Read emphasis as Markdown does, but only from stars at the edges of words.

    So 2*3*4, COUNT(*), src/*/*.py and __init__ keep their signs.
    """
    start = state.pos
    marks_so_far = len(state.delimiters)
    if not emphasis.tokenize(state, *options):
        return False

    for mark in state.delimiters[marks_so_far:]:
        if not STARS_BEFORE_A_WORD.match(state.src, start):
            mark.open = False
        if not STARS_AFTER_A_WORD.match(state.src, start):
            mark.close = False
    return True


class Parser(MarkdownIt):
    """Markdown with no HTML, and with links only to web addresses."""

    linkify: Any  # what finds addresses in text, from a library with no types

    def __init__(self) -> None:
        super().__init__("js-default", {"breaks": True, "linkify": True})
        # An address needs its scheme, or assistant.py would be a site in Paraguay.
        self.linkify.set({"fuzzy_link": False, "fuzzy_email": False})
        self.disable(UNUSED_RULES)
        self.inline.ruler.at("emphasis", emphasis_around_words)

    def validateLink(self, url: str) -> bool:
        return url.lower().startswith(("http://", "https://"))


PARSER = Parser()
