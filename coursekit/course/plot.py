"""A score with its error bar, as SVG that takes the page's width and the colour of its text."""

from html import escape

from coursekit.course.display import BLUE, GREY, Drawing, plain


def error_bar(label: str, share: float, low: float, high: float) -> Drawing:
    text = f"{label}: {share:.0%}, and probably between {low:.0%} and {high:.0%}"
    svg = f"""<svg role="img" aria-label="{escape(text)}" width="100%" height="56"
    fill="currentColor" style="max-width:36em;overflow:visible"><text y="38">0%</text>
    <text x="100%" y="38" text-anchor="end">100%</text><rect y="11" width="100%" height="2"
    fill="rgb({GREY})"/><rect x="{low:.1%}" y="8" width="{high - low:.1%}" height="8"
    fill="rgb({BLUE})"/><circle cx="{share:.1%}" cy="12" r="7"/></svg>"""
    return Drawing(plain(text) + svg, text)
