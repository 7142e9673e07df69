"""From settings to the one provider that will answer."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import httpx2

from coursekit import settings
from coursekit.errors import CoursekitError

OPENAI_URL = "https://api.openai.com/v1"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
CHOICES = ("azure", "openai", "local", "recorded")
SETTINGS = {
    "azure": (
        "AZURE_OPENAI_ENDPOINT",
        "AZURE_OPENAI_DEPLOYMENT",
        "AZURE_OPENAI_API_KEY",
        "AZURE_OPENAI_API_VERSION",
        "AZURE_OPENAI_AUTH",
    ),
    "openai": (
        "OPENAI_BASE_URL",
        "OPENAI_API_BASE",
        "OPENAI_MODEL",
        "OPENAI_API_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
    ),
}


@dataclass(frozen=True)
class Provider:
    """Who answers. `kind` is one of CHOICES, or "built-in": replay if recorded, else generate."""

    kind: str
    label: str = "The model on this computer"
    model: str = ""
    url: str = "http://127.0.0.1/v1"  # The local transport puts in the server's real address.
    place: str = ""
    values: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def hosted(self) -> bool:
        return self.kind in SETTINGS


def choose(choice: str | None = None) -> Provider:
    """The provider that was asked for, else the only one with settings, else the built-in model."""
    choice = (choice or settings.option("COURSEKIT_PROVIDER") or "").lower()
    if choice and choice not in CHOICES:
        raise CoursekitError(
            f"COURSEKIT_PROVIDER, or connect(provider=...), must be one of: {', '.join(CHOICES)}."
        )
    if choice in ("local", "recorded"):
        return Provider(choice)

    in_file, found = settings.file_settings(), []
    if not any(own_settings(kind, in_file) for kind in SETTINGS):
        _refuse_notepad_name()
    for kind in [choice] if choice else SETTINGS:
        # All from one place, so that a key in the shell never travels to an address in `.env`.
        if values := own_settings(kind, in_file):
            found.append(hosted_provider(kind, values, str(settings.env_file())))
        elif not _missing(kind, values := own_settings(kind, os.environ)):
            found.append(hosted_provider(kind, values, "the environment"))
        elif choice:
            raise CoursekitError(
                f'The provider "{choice}" was chosen, but it has no settings in .env, and the '
                f"environment lacks {' and '.join(_missing(kind, values))}. "
                "Put all its settings in .env, or choose another provider."
            )
    if len(found) > 1:
        raise CoursekitError(
            f"Two providers are set up: azure in {found[0].place} and openai in {found[1].place}. "
            "Add COURSEKIT_PROVIDER=azure or COURSEKIT_PROVIDER=openai to .env."
        )
    return found[0] if found else Provider("built-in")


def own_settings(kind: str, source: Mapping[str, str]) -> dict[str, str]:
    """The settings of one provider that are filled in."""
    names = [name for name in SETTINGS[kind] if settings.is_filled(source.get(name, ""))]
    return {name: source[name].strip() for name in names}


def hosted_provider(kind: str, values: Mapping[str, str], place: str) -> Provider:
    """Check one provider's settings. No message quotes a value, since any might be a key."""
    if values.get("AZURE_OPENAI_AUTH", "key").lower() not in ("key", "entra"):
        raise CoursekitError(f"AZURE_OPENAI_AUTH in {place} must be entra or key.")
    if missing := _missing(kind, values):
        raise CoursekitError(
            f"The settings in {place} lack {' and '.join(missing)}. "
            f"Add what is missing, or remove {' and '.join(values)}."
        )
    for name, value in values.items():
        if not re.fullmatch(r"[ -~]+", value) or set(value) & set("\"'"):
            raise CoursekitError(
                f"{name} in {place} has a character that does not belong, such as a quote "
                "or an accented letter. Copy the value again."
            )
    if kind == "azure":
        url = _azure_resource(values["AZURE_OPENAI_ENDPOINT"], place)
        label = f"Azure OpenAI at {host_of(url)}"
        return Provider(kind, label, values["AZURE_OPENAI_DEPLOYMENT"], url, place, values)
    url = _base_url(values, place)
    label = "OpenAI" if url == OPENAI_URL else f"The server at {host_of(url)}"
    return Provider(kind, label, values["OPENAI_MODEL"], url, place, values)


def signs_in(values: Mapping[str, str]) -> bool:
    return values.get("AZURE_OPENAI_AUTH", "").lower() == "entra"


def host_of(url: str) -> str:
    return httpx2.URL(url).netloc.decode()


def _missing(kind: str, values: Mapping[str, str]) -> list[str]:
    if kind == "azure":
        needed = ["AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_DEPLOYMENT"]
        needed += [] if signs_in(values) else ["AZURE_OPENAI_API_KEY"]
    else:
        own_server = "OPENAI_BASE_URL" in values or "OPENAI_API_BASE" in values
        needed = ["OPENAI_MODEL"] if own_server else ["OPENAI_API_KEY", "OPENAI_MODEL"]
    return [name for name in needed if name not in values]


def _azure_resource(endpoint: str, place: str) -> str:
    """The resource's own address, from any of the longer ones that the portal shows."""
    with_scheme = endpoint if "://" in endpoint or "." not in endpoint else f"https://{endpoint}"
    url = _parse_url(with_scheme, "AZURE_OPENAI_ENDPOINT", place)
    if url.scheme == "http" and url.host not in LOOPBACK:
        raise CoursekitError(f"AZURE_OPENAI_ENDPOINT in {place} must start with https://.")
    gateway_path = re.split(r"/(?:openai|models|api/projects)(?:/|$)", url.path)[0]
    return f"{url.scheme}://{url.netloc.decode()}{gateway_path.rstrip('/')}"


def _base_url(values: Mapping[str, str], place: str) -> str:
    urls = set()
    for name in sorted(values.keys() & {"OPENAI_BASE_URL", "OPENAI_API_BASE"}):
        url = _parse_url(values[name], name, place)
        if url.query:
            raise CoursekitError(f"{name} in {place} cannot have a ? part. Remove that part.")
        urls.add(str(url).rstrip("/").removesuffix("/chat/completions"))
    if len(urls) > 1:
        raise CoursekitError(f"OPENAI_BASE_URL and OPENAI_API_BASE in {place} differ. Remove one.")
    return urls.pop() if urls else OPENAI_URL


def _parse_url(text: str, name: str, place: str) -> httpx2.URL:
    try:
        url = httpx2.URL(text)
    except httpx2.InvalidURL:
        url = httpx2.URL()
    if url.scheme not in ("http", "https") or not url.host or url.userinfo or " " in text:
        raise CoursekitError(
            f"{name} in {place} is not a plain web address. It must start with https:// "
            "or http://, and hold no spaces, user name or password."
        )
    return url


def _refuse_notepad_name() -> None:
    for path in settings.env_places():
        if (misnamed := path.with_name(f"{path.name}.txt")).is_file():
            raise CoursekitError(
                f"{misnamed} is not read, because its name ends in .txt (Notepad adds that). "
                f"Rename it to {path.name}, or delete it."
            )
        if path.is_file():
            return
