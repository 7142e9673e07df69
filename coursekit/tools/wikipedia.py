"""A tool that calls a web service: Wikipedia's search, which needs no key."""

import re
from html import unescape
from urllib.parse import quote

from pydantic import AliasPath, BaseModel, Field

from coursekit.errors import ToolError, check_length
from coursekit.support.data import Json
from coursekit.tools import samples, services

MOST_RESULTS = 3
LIVE_SOURCE = "Wikipedia (CC BY-SA 4.0)"
SAMPLE_SOURCE = "This text is an example, not a live Wikipedia result."
HTML_TAG = re.compile(r"<[^<>]*>")


class Hit(BaseModel):
    """An article that the search found. Its snippet is HTML."""

    title: str
    snippet: str = ""


class Search(BaseModel):
    """The part of Wikipedia's reply that we use."""

    hits: list[Hit] = Field(validation_alias=AliasPath("query", "search"))


def search_web(query: str) -> Json:
    """Search Wikipedia for facts about people, places and things.

    Args:
        query: A few words, such as "Ada Lovelace".
    """
    check_length("query", query)
    if not query.strip():
        raise ToolError("The query is empty. Give a few words to search for.")

    hits = find_articles(query)
    from_sample = services.samples_in_use()
    if from_sample and not hits:
        titles = "; ".join(article["title"] for article in samples.read("articles"))
        raise ToolError(
            f"The search sample has nothing on '{query}'. It has: {titles}."
        )

    result: Json = {"results": [summarize(hit) for hit in hits]}
    if not hits:
        result["note"] = "Nothing found. Try fewer or different words."
    result["source"] = SAMPLE_SOURCE if from_sample else LIVE_SOURCE
    return result


def find_articles(query: str) -> list[Hit]:
    """Ask Wikipedia for the articles that match best."""
    params = {
        "action": "query",
        "list": "search",
        "format": "json",
        "srsearch": query,
        "srlimit": MOST_RESULTS,
        "origin": "*",  # Without this, a browser does not let a page read the reply.
    }
    search = services.fetch(services.WIKIPEDIA_URL, Search, params)
    return search.hits[:MOST_RESULTS]


def summarize(hit: Hit) -> dict[str, str]:
    """Give what a model needs of an article: its title, some plain text and a link."""
    page = quote(hit.title.replace(" ", "_"))
    return {
        "title": hit.title,
        "snippet": unescape(HTML_TAG.sub("", hit.snippet)),
        "url": f"https://en.wikipedia.org/wiki/{page}",
    }
