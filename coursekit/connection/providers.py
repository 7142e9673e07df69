"""From settings to the one provider that will answer."""

import os
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import httpx2

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.local import models

IN_BROWSER = sys.platform == "emscripten"
OPENAI_URL = "https://api.openai.com/v1"
LOOPBACK = ("localhost", "127.0.0.1", "::1")
CHOICES = ("azure", "openai", "local", "recorded", "built-in")
SETTINGS = {
    "azure": re.compile("AZURE_OPENAI_(ENDPOINT|DEPLOYMENT|API_KEY|API_VERSION|AUTH)"),
    "openai": re.compile("OPENAI_(BASE_URL|API_BASE|MODEL|API_KEY|ORG_ID|PROJECT_ID)"),
}
KEY = {"azure": "AZURE_OPENAI_API_KEY", "openai": "OPENAI_API_KEY"}
MODEL = {"azure": "AZURE_OPENAI_DEPLOYMENT", "openai": "OPENAI_MODEL"}
ADDRESS = {"azure": "AZURE_OPENAI_ENDPOINT", "openai": "OPENAI_BASE_URL"}
# Where a pasted address goes on past the part that we need. Azure's portal shows many such forms.
TAIL = {"azure": "/(openai|models|api/projects)(/|$)", "openai": "/chat/completions"}


@dataclass(frozen=True)
class Provider:
    kind: str  # one of CHOICES; "built-in" replays what is recorded and generates the rest
    label: str = "The model on this computer"
    url: str = "http://127.0.0.1/v1"  # The local transport puts in the server's real address.
    place: str = ""
    values: dict[str, str] = field(default_factory=dict, repr=False)

    @property
    def is_local(self) -> bool:
        """Whether it is the course's own model or its recordings, which need no settings."""
        return self.kind not in SETTINGS


def choose(choice: str | None = None) -> Provider:
    """The provider that was asked for, else the only one with settings, else the built-in model."""
    choice = (choice or settings.option("COURSEKIT_PROVIDER") or "").lower()
    if choice and choice not in CHOICES:
        raise CoursekitError(f"COURSEKIT_PROVIDER, or provider=, must be: {', '.join(CHOICES)}.")
    if choice and choice not in SETTINGS:
        return Provider(choice)
    in_file, file = settings.file_settings(), settings.env_file()
    misnamed = settings.own_file().with_name(".env.txt")  # Notepad adds that ending
    if misnamed.is_file() and not any(settings_of(kind, in_file) for kind in SETTINGS):
        raise CoursekitError(f"{misnamed} is not read: its name ends in .txt. Rename it to .env.")
    try:
        return _choose_among(choice, in_file, str(file))
    except CoursekitError:
        if choice or not (file and settings.is_outside(file)):
            raise
        return _choose_among(choice, {}, "")


def _choose_among(choice: str, in_file: Mapping[str, str], file: str) -> Provider:
    found = []
    for kind in [choice] if choice else SETTINGS:
        # All from one place, so that a key in the shell never travels to an address in `.env`.
        if values := settings_of(kind, in_file):
            found.append(hosted_provider(kind, values, file))
        elif not _missing(kind, values := settings_of(kind, os.environ)) or choice:
            found.append(hosted_provider(kind, values, "the environment" if values else ".env"))
    if len(found) > 1:
        raise CoursekitError(
            f"Two providers are set up: azure in {found[0].place} and openai in {found[1].place}. "
            "Add COURSEKIT_PROVIDER=azure or COURSEKIT_PROVIDER=openai to .env."
        )
    return found[0] if found else Provider("built-in")


def introduce(provider: Provider) -> tuple[str, str]:
    """The model's name, and a line that tells the learner who will answer."""
    if not provider.is_local:
        name = provider.values[MODEL[provider.kind]]
        place = ".env" if provider.place == str(settings.own_file()) else provider.place
        return name, f"{provider.label} will answer with {name} (set in {place})."
    recordings = f"Recordings of the built-in model, {models.BUILT_IN}, will answer"
    if provider.kind == "recorded":
        return models.BUILT_IN, f"{recordings}."
    model, cause = models.current(), obstacle()
    if provider.kind == "built-in" and model.is_built_in:
        rest = f"Others need a live model. {cause}" if cause else "It answers the rest live."
        return model.name, f"{recordings} the lessons' own requests. {rest}"
    if cause:
        raise CoursekitError(cause)
    return model.name, f"{model.name} will answer, live on this computer."


def obstacle() -> str | None:
    return "The built-in model does not run in a browser." if IN_BROWSER else models.obstacle()


def settings_of(kind: str, source: Mapping[str, str]) -> dict[str, str]:
    names = filter(SETTINGS[kind].fullmatch, source)
    return {name: source[name].strip() for name in names if settings.is_filled(source[name])}


def hosted_provider(kind: str, values: dict[str, str], place: str) -> Provider:
    """Check one provider's settings. No message quotes a value, since any might be a key."""
    if values.get("AZURE_OPENAI_AUTH", "key").lower() not in ("key", "entra"):
        raise CoursekitError(f"AZURE_OPENAI_AUTH in {place} must be entra or key.")
    if missing := " and ".join(_missing(kind, values)):
        raise CoursekitError(f"The settings in {place} lack {missing}. Fill in what is missing.")
    for name, value in values.items():
        if re.search("[^ -~]|[\"']", value):
            raise CoursekitError(f"{name} in {place} has a quote or an odd character. Retype it.")
    if not (url := address(kind, values)):
        raise CoursekitError(
            f"{ADDRESS[kind]} in {place} is not a plain web address. It must start with https:// "
            "(or http://, but not for Azure), and hold no spaces, user name, password or ? part."
        )
    if (older := values.get("OPENAI_API_BASE")) and url != address(kind, {ADDRESS[kind]: older}):
        raise CoursekitError(f"OPENAI_BASE_URL and OPENAI_API_BASE in {place} differ. Remove one.")
    label = f"{'Azure OpenAI' if kind == 'azure' else 'The server'} at {url.split('/')[2]}"
    return Provider(kind, "OpenAI" if url == OPENAI_URL else label, url, place, values)


def signs_in(values: Mapping[str, str]) -> bool:
    return values.get("AZURE_OPENAI_AUTH", "").lower() == "entra"


def _missing(kind: str, values: Mapping[str, str]) -> list[str]:
    needed = [ADDRESS[kind], MODEL[kind]] if kind == "azure" else [MODEL[kind]]
    if not (signs_in(values) or values.keys() & {"OPENAI_BASE_URL", "OPENAI_API_BASE"}):
        needed.append(KEY[kind])
    return [name for name in needed if name not in values]


def address(kind: str, values: Mapping[str, str]) -> str | None:
    """Where requests go, or None if the setting is not a plain web address."""
    text = values.get(ADDRESS[kind]) or values.get("OPENAI_API_BASE", OPENAI_URL)
    if kind == "azure" and "." in text and "://" not in text:
        text = f"https://{text}"
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(text)
        schemes = ["https"] if kind == "azure" and url.host not in LOOPBACK else ["https", "http"]
        extras = url.userinfo or (url.query and kind != "azure")  # Its portal adds a version there.
        if url.scheme in schemes and url.host and not (extras or " " in text):
            path = re.split(TAIL[kind], url.path)[0].rstrip("/")
            return f"{url.scheme}://{url.netloc.decode()}{path}"
    return None
