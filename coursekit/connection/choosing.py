"""Decide who answers, and tell the learner."""

import os

from coursekit import CoursekitError, settings
from coursekit.connection.providers import (
    HOSTED,
    MODEL,
    ROOM,
    Provider,
    Values,
    hosted_provider,
    missing_settings,
    settings_of,
)
from coursekit.connection.room import joining
from coursekit.connection.room import model as room_model
from coursekit.local import models

CHOICE = "COURSEKIT_PROVIDER"
# "built-in" replays what is recorded, and generates the rest.
CHOICES = (*HOSTED, "local", "recorded", "built-in")


def choose_for_learner() -> Provider:
    """Give the model of the room that the learner is in, or else their own provider."""
    seat = joining.current_seat()
    if seat is None or is_chosen_in_shell():
        return choose()
    return room_model.provider_for(seat) or choose()


def is_chosen_in_shell() -> bool:
    """Whether the environment names a provider, other than by a copy of `.env`."""
    in_shell = os.environ.get(CHOICE, "").strip()
    return bool(in_shell) and in_shell != settings.file_settings().get(CHOICE)


def choose(choice: str | None = None) -> Provider:
    """Give the chosen provider, else the one with settings, else the built-in model."""
    choice = (choice or settings.option(CHOICE) or "").lower()
    if choice and choice not in CHOICES:
        raise CoursekitError(f"{CHOICE}, or provider=, must be: {', '.join(CHOICES)}.")
    if choice and choice not in HOSTED:
        return Provider(choice)

    in_file = settings.file_settings()
    refuse_misnamed_file(in_file)
    if choice:
        return read_provider(choice, in_file)
    return only_provider(in_file)


def only_provider(in_file: Values) -> Provider:
    """Give the one hosted provider that is set up, or else the built-in model."""
    kinds = [kind for kind in HOSTED if is_set_up(kind, in_file)]
    found = [read_provider(kind, in_file) for kind in kinds]
    if not found:
        return Provider("built-in")
    if len(found) == 1:
        return found[0]

    azure, openai = found
    raise CoursekitError(
        f"Two providers are set up: azure in {azure.place}, openai in {openai.place}. "
        f"Add {CHOICE}=azure or =openai to .env."
    )


def is_set_up(kind: str, in_file: Values) -> bool:
    """Whether `.env` has any of this kind's settings, or the environment has them all.

    So a key that merely sits in the shell spends nothing.
    """
    if settings_of(kind, in_file):
        return True
    return not missing_settings(kind, settings_of(kind, os.environ))


def read_provider(kind: str, in_file: Values) -> Provider:
    """Give a provider whose settings all come from one place.

    So a key in the shell never travels to an address in `.env`.
    """
    values = settings_of(kind, in_file)
    in_shell = settings_of(kind, os.environ)
    if in_shell and not values:
        return hosted_provider(kind, in_shell, "the environment")
    if settings.in_browser():  # There the file is hidden, and only the form writes it.
        return hosted_provider(kind, values, "lesson 00's form")
    return hosted_provider(kind, values, str(settings.env_file()))


def refuse_misnamed_file(in_file: Values) -> None:
    """Raise if the learner's settings are likely in Notepad's `.env.txt`."""
    if any(settings_of(kind, in_file) for kind in HOSTED):
        return
    misnamed = settings.own_file().with_name(".env.txt")
    if misnamed.is_file():
        raise CoursekitError(
            f"{misnamed} is not read: its name ends in .txt. Rename it to .env."
        )


def passed_over_note() -> str | None:
    """Give a line on a `.env` above that is not read, if there is one."""
    file = settings.passed_over()
    if file is None:
        return None
    return (
        f"{file} is not read, as it may be another project's. "
        f"The course's settings go in {settings.own_file()}."
    )


def model_name(provider: Provider) -> str:
    """Give the name to send as `model`."""
    if provider.kind == "recorded":
        return models.BUILT_IN
    if provider.is_local:
        return models.name_of(models.current())
    if provider.kind == ROOM:
        return provider.values[MODEL["openai"]]
    return provider.values[MODEL[provider.kind]]


def introduce(provider: Provider) -> str:
    """Give a line that says who will answer. Raise if nobody can."""
    name = model_name(provider)
    recordings = f"Recordings of the built-in model, {models.BUILT_IN}, will answer"
    replayed = f"{recordings} the lessons' own requests."

    if provider.kind == ROOM and room_model.replays_first(provider):
        return f"{replayed} {provider.label} answers the rest live, with that model."
    if provider.kind == ROOM:
        return f"{provider.label} will answer with {name}."
    if not provider.is_local:
        is_own_file = provider.place == str(settings.own_file())
        place = ".env" if is_own_file else provider.place
        return f"{provider.label} will answer with {name} (set in {place})."

    if provider.kind == "recorded":
        return f"{recordings}."

    obstacle = models.obstacle()
    if provider.kind == "built-in" and models.is_built_in():
        if obstacle:
            return f"{replayed} Others need a live model. {obstacle}"
        return f"{replayed} It answers the rest live."

    if obstacle:
        raise CoursekitError(obstacle)
    return f"{name} will answer, live on this computer."
