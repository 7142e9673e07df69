"""Sign in to Azure with Microsoft Entra ID, in place of a key."""

from collections.abc import Callable

import openai

from coursekit import CoursekitError
from coursekit.support.secrets import remember_secret


class SignInError(CoursekitError, openai.OpenAIError):
    """Azure gave no token."""


def token_provider(service: str) -> Callable[[], str]:
    """Give a function that the SDK calls for a fresh token, before each request."""
    try:
        from azure.core.exceptions import AzureError
        from azure.identity import DefaultAzureCredential, get_bearer_token_provider
    except ImportError:
        raise CoursekitError(
            "Signing in to Azure needs one more package. "
            "In a notebook cell, run: %pip install azure-identity"
        ) from None

    scope = f"https://{service}.azure.com/.default"
    fetch_token = get_bearer_token_provider(DefaultAzureCredential(), scope)

    def fresh_token() -> str:
        try:
            token = str(fetch_token())
        except AzureError as error:
            raise SignInError(
                "You are not signed in to Azure. In a terminal, run: az login"
            ) from error
        remember_secret(token)
        return token

    return fresh_token
