"""What a provider's settings are, and whether they can be used."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx2

from coursekit import CoursekitError, settings

Values = dict[str, str]

OPENAI_URL = "https://api.openai.com/v1"
LOOPBACK = ("localhost", "127.0.0.1", "::1")

# The names of each hosted kind's settings.
KEY = {"azure": "AZURE_OPENAI_API_KEY", "openai": "OPENAI_API_KEY"}
MODEL = {"azure": "AZURE_OPENAI_DEPLOYMENT", "openai": "OPENAI_MODEL"}
ADDRESS = {"azure": "AZURE_OPENAI_ENDPOINT", "openai": "OPENAI_BASE_URL"}
OLDER_ADDRESS = "OPENAI_API_BASE"
AUTH = "AZURE_OPENAI_AUTH"
OPTIONAL = {
    "azure": ("AZURE_OPENAI_API_VERSION", AUTH),
    "openai": (OLDER_ADDRESS, "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"),
}
HOSTED = ("azure", "openai")
ROOM = "room"  # A teacher's room is chosen by joining it, and has no settings.

# Where a pasted address goes on past the part that we need.
ADDRESS_TAIL = {
    "azure": "/(openai|models|api/projects)(/|$)",
    "openai": "/chat/completions",
}


@dataclass(frozen=True)
class Provider:
    """Who answers. The defaults describe the course's own model."""

    kind: str  # one of `choosing.CHOICES`, or `ROOM`
    label: str = "The model on this computer"
    url: str = "http://127.0.0.1/v1"  # The local transport puts in the real address.
    place: str = ""  # where the settings came from, for messages
    values: Values = field(default_factory=dict, repr=False)

    @property
    def is_local(self) -> bool:
        """Whether this is the course's own model or its recordings."""
        return self.kind not in (*HOSTED, ROOM)


def settings_of(kind: str, source: Mapping[str, str]) -> Values:
    """Give the settings in `source` that belong to this kind and are filled in."""
    names = (ADDRESS[kind], MODEL[kind], KEY[kind], *OPTIONAL[kind])
    return {
        name: source[name].strip()
        for name in names
        if settings.is_filled(source.get(name, ""))
    }


def hosted_provider(kind: str, values: Values, place: str) -> Provider:
    """Give the provider that these settings describe, or raise what is wrong.

    No message quotes a value, since any of them might be a key.
    """
    check_values(kind, values, place)

    url = address(kind, values)
    if url is None:
        raise CoursekitError(
            f"{ADDRESS[kind]} in {place} is not a plain web address. "
            "It must start with https:// (or http://), and hold no password or ? part."
        )
    if OLDER_ADDRESS in values and url != base_url(kind, values[OLDER_ADDRESS]):
        raise CoursekitError(
            f"OPENAI_BASE_URL and OPENAI_API_BASE in {place} differ. Remove one."
        )
    return Provider(kind, label_for(kind, url), url, place, values)


def check_values(kind: str, values: Values, place: str) -> None:
    if values.get(AUTH, "key").lower() not in ("entra", "key"):
        raise CoursekitError(f"{AUTH} in {place} must be entra or key.")

    missing = " and ".join(missing_settings(kind, values))
    if missing:
        raise CoursekitError(
            f"The settings in {place} lack {missing}. Fill in what is missing."
        )

    for name, value in values.items():
        has_quote = '"' in value or "'" in value
        if has_quote or not value.isascii() or not value.isprintable():
            raise CoursekitError(
                f"{name} in {place} has a quote or an odd character. Retype it."
            )


def missing_settings(kind: str, values: Values) -> list[str]:
    """List the settings that this kind needs and does not have."""
    needed = [MODEL[kind]]
    if kind == "azure":
        needed.insert(0, ADDRESS[kind])
    if not signs_in(values) and not is_another_server(values):
        needed.append(KEY[kind])
    return [name for name in needed if name not in values]


def signs_in(values: Values) -> bool:
    """Whether Azure gets a sign-in token in place of a key."""
    return values.get(AUTH, "").lower() == "entra"


def is_another_server(values: Values) -> bool:
    """Whether the `openai` kind's settings give an address of their own."""
    return ADDRESS["openai"] in values or OLDER_ADDRESS in values


def label_for(kind: str, url: str) -> str:
    if url == OPENAI_URL:
        return "OpenAI"
    host = httpx2.URL(url).netloc.decode()
    if kind == "azure":
        return f"Azure OpenAI at {host}"
    return f"The server at {host}"


def address(kind: str, values: Values) -> str | None:
    """Give the address that these settings lead to, or None if it is unusable."""
    text = values.get(ADDRESS[kind]) or values.get(OLDER_ADDRESS, OPENAI_URL)
    return base_url(kind, text)


def base_url(kind: str, text: str) -> str | None:
    """Give a pasted address without its tail, or None if it is no plain address."""
    if kind == "azure" and "." in text and "://" not in text:
        text = f"https://{text}"
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        return None

    if url.scheme not in ("http", "https") or not url.host:
        return None
    if url.userinfo or " " in text:
        return None
    if kind == "azure" and url.scheme == "http" and url.host not in LOOPBACK:
        return None
    if kind != "azure" and url.query:  # Azure's portal adds a version there.
        return None

    path = re.split(ADDRESS_TAIL[kind], url.path)[0].rstrip("/")
    return f"{url.scheme}://{url.netloc.decode()}{path}"
