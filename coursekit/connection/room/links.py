"""Find the room in whatever was pasted as its join link."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

import httpx2

from coursekit import CoursekitError
from coursekit.connection.network import is_nearby

LINK = re.compile(
    r"""
    (?:(?P<scheme>https?)://)?
    (?P<place>
        (?:\[[0-9a-f:]+\]|[\w.-]+)(?::\d+)?  # a host, and perhaps a port
        (?:/[\w.~@+-]+)*?                    # the path that a proxy may add
    )
    /join/(?P<code>[a-z0-9]+(?:-[a-z0-9]+)*)
    """,
    re.IGNORECASE | re.VERBOSE,
)
LONGEST = 2000  # characters
NO_LINK = (
    "That is not a join link. Paste the whole link that your teacher gave you. "
    "It ends in /join/ and a code."
)


@dataclass(frozen=True)
class Link:
    address: str  # the room's
    code: str

    def __str__(self) -> str:
        return f"{self.address}/join/{self.code}"


def read_link(pasted: str) -> Link:
    """Give the link in a text. It may stand in a sentence, or lack its http://."""
    if len(pasted) > LONGEST:
        raise CoursekitError(NO_LINK)

    # Mail programs wrap a link in one of their own, and chats add invisible marks.
    text = "".join(
        each for each in unquote(pasted) if each.isprintable() or each.isspace()
    )
    match = LINK.search(text)
    if not match:
        raise CoursekitError(NO_LINK)

    try:
        scheme = match["scheme"] or likely_scheme(match["place"])
        url = httpx2.URL(f"{scheme.lower()}://{match['place']}")
    except httpx2.InvalidURL:
        raise CoursekitError(NO_LINK) from None
    return Link(str(url).rstrip("/"), match["code"].lower())


def likely_scheme(place: str) -> str:
    """Give "http" for a computer in the room, and "https" for a proxy or a tunnel."""
    url = httpx2.URL(f"http://{place}")
    has_own_port = url.port not in (None, 443)
    return "http" if has_own_port or is_nearby(url.host) else "https"
