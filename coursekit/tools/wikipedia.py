"""A web search that needs no key: Wikipedia's."""

import re
from html import unescape
from typing import Any
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from coursekit.settings import option
from coursekit.tools import samples
from coursekit.tools.errors import ToolError, check_length
from coursekit.tools.services import WIKIPEDIA_URL, fetch, samples_in_use

LIVE_SOURCE = "Wikipedia (CC BY-SA 4.0)"
SAMPLE_SOURCE = "This text is an example, not a live Wikipedia result."


class Hit(BaseModel):
    title: str
    snippet: str = ""


class Search(BaseModel):
    hits: list[Hit] = Field(validation_alias=AliasPath("query", "search"))


def search_web(query: str) -> dict[str, Any]:
    """Search Wikipedia for facts about people, places and things.

    Args:
        query: A few words, such as "Ada Lovelace".
    """
    check_length("query", query)
    if not query.strip():
        raise ToolError("The query is empty. Give a few words to search for.")
    params = {"action": "query", "list": "search", "format": "json", "srlimit": 3}
    # Wikimedia wants a way to reach whoever runs the program, so only its user can give one.
    contact = quote(option("COURSEKIT_CONTACT") or "", safe="@:/+%")
    headers = {"User-Agent": f"coursekit/0.1 ({contact})"} if contact else None
    hits = fetch(WIKIPEDIA_URL, Search, {**params, "srsearch": query}, headers).hits
    if samples_in_use() and not hits:
        titles = "; ".join(article["title"] for article in samples.read("articles"))
        raise ToolError(f"The search sample has nothing on '{query}'. It has: {titles}.")
    source = SAMPLE_SOURCE if samples_in_use() else LIVE_SOURCE
    note = {} if hits else {"note": "Nothing found. Try fewer or different words."}
    return {"results": [compact(hit) for hit in hits[:3]], **note, "source": source}


def compact(hit: Hit) -> dict[str, str]:
    snippet = unescape(re.sub(r"<[^<>]*>", "", hit.snippet))
    url = f"https://en.wikipedia.org/wiki/{quote(hit.title.replace(' ', '_'))}"
    return {"title": hit.title, "snippet": snippet, "url": url}
