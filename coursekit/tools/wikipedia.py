"""A web search that needs no key: Wikipedia's."""

import re
from html import unescape
from typing import Any
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from coursekit.errors import ToolError, check_length
from coursekit.tools import samples, services

LIVE_SOURCE = "Wikipedia (CC BY-SA 4.0)"
SAMPLE_SOURCE = "This text is an example, not a live Wikipedia result."


class Search(BaseModel):
    hits: list[dict[str, Any]] = Field(validation_alias=AliasPath("query", "search"))


def search_web(query: str) -> dict[str, Any]:
    """Search Wikipedia for facts about people, places and things.

    Args:
        query: A few words, such as "Ada Lovelace".
    """
    check_length("query", query)
    if not query.strip():
        raise ToolError("The query is empty. Give a few words to search for.")
    params = {"action": "query", "list": "search", "format": "json", "srlimit": 3}
    hits = services.fetch(
        services.WIKIPEDIA_URL, Search, {**params, "srsearch": query}
    ).hits
    if services.samples_in_use() and not hits:
        titles = "; ".join(article["title"] for article in samples.read("articles"))
        raise ToolError(
            f"The search sample has nothing on '{query}'. It has: {titles}."
        )
    source = SAMPLE_SOURCE if services.samples_in_use() else LIVE_SOURCE
    note = {} if hits else {"note": "Nothing found. Try fewer or different words."}
    return {"results": [compact(hit) for hit in hits[:3]], **note, "source": source}


def compact(hit: dict[str, Any]) -> dict[str, str]:
    snippet = unescape(re.sub(r"<[^<>]*>", "", hit.get("snippet", "")))
    url = f"https://en.wikipedia.org/wiki/{quote(hit['title'].replace(' ', '_'))}"
    return {"title": hit["title"], "snippet": snippet, "url": url}
