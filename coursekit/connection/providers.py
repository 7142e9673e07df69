"""A provider's settings: choose the one that will answer, and save one from lesson 00's form."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count

import dotenv
import httpx2

from coursekit import CoursekitError, settings
from coursekit.local import models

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
    url: str = (
        "http://127.0.0.1/v1"  # The local transport puts in the server's real address.
    )
    place: str = ""
    values: dict[str, str] = field(default_factory=dict, repr=False)
    is_local: bool = (
        True  # the course's own model or its recordings, which need no settings
    )


def choose(choice: str | None = None) -> Provider:
    """The provider that was asked for, else the only one with settings, else the built-in model."""
    choice = (choice or settings.option("COURSEKIT_PROVIDER") or "").lower()
    if choice and choice not in CHOICES:
        raise CoursekitError(
            f"COURSEKIT_PROVIDER, or provider=, must be: {', '.join(CHOICES)}."
        )
    if choice and choice not in SETTINGS:
        return Provider(choice)
    in_file = settings.file_settings()
    misnamed = settings.own_file().with_name(".env.txt")  # Notepad adds that ending
    if misnamed.is_file() and not any(settings_of(kind, in_file) for kind in SETTINGS):
        raise CoursekitError(
            f"{misnamed} is not read: its name ends in .txt. Rename it to .env."
        )
    try:
        return _choose_among(choice, in_file, str(settings.env_file()))
    except CoursekitError:
        if choice or not settings.is_outside():
            raise
        return _choose_among(choice, {}, "")


def _choose_among(choice: str, in_file: dict[str, str], file: str) -> Provider:
    found = []
    for kind in [choice] if choice else SETTINGS:
        # All from one place, so that a key in the shell never travels to an address in `.env`.
        if values := settings_of(kind, in_file):
            found.append(hosted_provider(kind, values, file))
        elif (
            not _missing(kind, values := settings_of(kind, dict(os.environ))) or choice
        ):
            found.append(
                hosted_provider(kind, values, "the environment" if values else ".env")
            )
    if len(found) > 1:
        both = f"Two providers are set up: azure in {found[0].place}, openai in {found[1].place}."
        raise CoursekitError(f"{both} Add COURSEKIT_PROVIDER=azure or =openai to .env.")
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
    name, cause = models.name_of(models.current()), models.obstacle()
    if provider.kind == "built-in" and models.is_built_in():
        rest = (
            f"Others need a live model. {cause}"
            if cause
            else "It answers the rest live."
        )
        return name, f"{recordings} the lessons' own requests. {rest}"
    if cause:
        raise CoursekitError(cause)
    return name, f"{name} will answer, live on this computer."


def settings_of(kind: str, source: dict[str, str]) -> dict[str, str]:
    names = filter(SETTINGS[kind].fullmatch, source)
    return {
        name: source[name].strip() for name in names if settings.is_filled(source[name])
    }


def hosted_provider(kind: str, values: dict[str, str], place: str) -> Provider:
    """Check one provider's settings. No message quotes a value, since any might be a key."""
    if missing := " and ".join(_missing(kind, values)):
        raise CoursekitError(
            f"The settings in {place} lack {missing}. Fill in what is missing."
        )
    for name, value in values.items():
        if re.search("[^ -~]|[\"']", value):
            raise CoursekitError(
                f"{name} in {place} has a quote or an odd character. Retype it."
            )
    if not (url := address(kind, values)):
        rule = (
            "It must start with https:// (or http://), and hold no password or ? part."
        )
        raise CoursekitError(
            f"{ADDRESS[kind]} in {place} is not a plain web address. {rule}"
        )
    if (older := values.get("OPENAI_API_BASE")) and url != address(
        kind, {ADDRESS[kind]: older}
    ):
        raise CoursekitError(
            f"OPENAI_BASE_URL and OPENAI_API_BASE in {place} differ. Remove one."
        )
    label = (
        f"{'Azure OpenAI' if kind == 'azure' else 'The server'} at {url.split('/')[2]}"
    )
    return Provider(
        kind, "OpenAI" if url == OPENAI_URL else label, url, place, values, False
    )


def signs_in(values: dict[str, str]) -> bool:
    return values.get("AZURE_OPENAI_AUTH", "").lower() == "entra"


def _missing(kind: str, values: dict[str, str]) -> list[str]:
    needed = [ADDRESS[kind], MODEL[kind]] if kind == "azure" else [MODEL[kind]]
    if not (signs_in(values) or values.keys() & {"OPENAI_BASE_URL", "OPENAI_API_BASE"}):
        needed.append(KEY[kind])
    return [name for name in needed if name not in values]


def address(kind: str, values: dict[str, str]) -> str | None:
    text = values.get(ADDRESS[kind]) or values.get("OPENAI_API_BASE", OPENAI_URL)
    if kind == "azure" and "." in text and "://" not in text:
        text = f"https://{text}"
    with suppress(httpx2.InvalidURL):
        url = httpx2.URL(text)
        schemes = (
            ["https"]
            if kind == "azure" and url.host not in LOOPBACK
            else ["https", "http"]
        )
        extras = url.userinfo or (
            url.query and kind != "azure"
        )  # Its portal adds a version there.
        if url.scheme in schemes and url.host and not (extras or " " in text):
            path = re.split(TAIL[kind], url.path)[0].rstrip("/")
            return f"{url.scheme}://{url.netloc.decode()}{path}"
    return None


def save_provider(kind: str, typed: dict[str, str]) -> str:
    """Choose this provider, and say what was done. "built-in" leaves all keys as they are."""
    saved, file, note = settings.file_settings(), settings.own_file(), ""
    if (read := settings.env_file()) != file and not settings.is_outside():
        raise CoursekitError(
            f"Not saved: {read} hides the course's own .env. Edit or remove it."
        )
    if kind in SETTINGS:
        old, new, key = settings_of(kind, saved), settings_of(kind, typed), KEY[kind]
        if (
            key in new and "AZURE_OPENAI_AUTH" in old
        ):  # or the typed key would never be used
            new["AZURE_OPENAI_AUTH"] = "key"
        moves = address(kind, old) != address(kind, new)
        provider = hosted_provider(kind, new if moves else old | new, "the form")
        if (
            moves and key in old
        ):  # A key never follows to another address, nor is it lost.
            spare = next(
                name for n in count(1) if (name := "OLD_" * n + key) not in saved
            )
            note = f" The other address's key is kept, unused, as {spare}."
            write({spare: old[key], key: ""})
        write(dict.fromkeys(old, "") | provider.values)
    options = {
        name: saved[name] for name in saved if read != file and "COURSEKIT_" in name
    }
    options |= {
        n: str(settings.path_option(n))
        for n in options
        if n.endswith(("HOME", "MODEL"))
    }
    write(
        options | {"COURSEKIT_PROVIDER": kind}
    )  # A new file hides an outside one's options.
    if os.environ.get("COURSEKIT_PROVIDER") == saved.get("COURSEKIT_PROVIDER"):
        os.environ.pop(
            "COURSEKIT_PROVIDER", None
        )  # a copy that load_dotenv() left in this kernel
    if settings.option("COURSEKIT_PROVIDER") != kind:
        return "Saved, but COURSEKIT_PROVIDER in the environment wins. Remove it, and restart."
    return f"Saved in {file}.{note} In each notebook, run again from the cell with connect()."


def write(changes: dict[str, str]) -> None:
    (file := settings.own_file().resolve()).parent.mkdir(parents=True, exist_ok=True)
    file.touch()
    file.chmod(0o600)
    for name, value in changes.items():
        spellings = [
            other for other in dotenv.dotenv_values(file) if other.upper() == name
        ]
        for spelling in spellings or [name]:
            dotenv.set_key(file, spelling, value)
