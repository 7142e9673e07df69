"""`connect()`: a client, a model name, and one line on who will answer."""

import openai

from coursekit.connection.client import make_client
from coursekit.connection.providers import Provider, choose
from coursekit.errors import CoursekitError


def connect(provider: str | None = None) -> tuple[openai.OpenAI, str]:
    """Return an `openai` client and the model name to use with it.

    Args:
        provider: "azure", "openai", "local" (always generate) or "recorded" (never generate).
            By default the settings decide; with none, the built-in model answers.
    """
    chosen = choose(provider)
    model, introduction = introduce(chosen)
    client = make_client(chosen)
    print(introduction)
    return client, model


def introduce(provider: Provider) -> tuple[str, str]:
    """The model's name, and a line that tells the learner who will answer."""
    if provider.hosted:
        source = "the environment" if provider.place == "the environment" else ".env"
        return (
            provider.model,
            f"{provider.label} will answer with {provider.model} (set in {source}).",
        )
    from coursekit.local import models

    recordings = f"Recordings of the built-in model, {models.BUILT_IN}, will answer"
    if provider.kind == "recorded":
        return models.BUILT_IN, f"{recordings}."
    model, obstacle = models.current(), models.obstacle()
    if provider.kind == "built-in" and model.is_built_in:
        rest = f"Others need it or a key. {obstacle}" if obstacle else "It answers the rest live."
        return model.name, f"{recordings} the lessons' own requests. {rest}"
    if obstacle:
        raise CoursekitError(obstacle)
    return model.name, f"{model.name} will answer, live on this computer."
