"""The commands `model` and `serve`.

Each imports what it needs when it runs, so that every other command starts quickly.
"""

import os
from contextlib import suppress

import click

from coursekit.errors import CoursekitError
from coursekit.local import models


@click.group()
def model() -> None:
    """Install or remove the model that runs on this computer."""


@model.command("install")
@click.argument("source", required=False)
def install_model(source: str | None) -> None:
    """Install the built-in model, or any GGUF model from SOURCE.

    SOURCE is a file, a folder, or a repository on Hugging Face: owner/name, or
    owner/name/file.gguf.
    """
    click.echo(source or f"{models.BUILT_IN}: {models.DOWNLOAD_SIZE}")
    from coursekit.local import install

    name = models.name_of(install.install(source))
    click.echo(f"{name} is installed. The model in use is {models.current()}.")


@model.command("remove")
def remove_models() -> None:
    """Delete the installed models and unfinished downloads."""
    from coursekit.local import install

    install.remove()
    click.echo("The models are removed.")


def origin_of(address: str) -> str:
    """Give a site's address as a browser names it: with no path and no usual port."""
    from httpx2 import URL, InvalidURL

    with suppress(InvalidURL):
        url = URL(address.lower())
        if url.scheme in ("http", "https") and url.host:
            return f"{url.scheme}://{url.netloc.decode()}"
    raise ValueError(
        f"{address} is not a site's address, such as https://ana.github.io."
    )


@click.command()
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="The address to listen at. The default serves only this computer.",
)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--api-key",
    envvar="COURSEKIT_SERVER_KEY",
    default="",
    help="The key that clients must send.  [default: a random one]",
)
@click.option(
    "--queue",
    default=12,
    show_default=True,
    type=click.IntRange(1),
    help="How many requests it holds at once. More get a 429.",
)
@click.option(
    "--origin",
    "origins",
    multiple=True,
    type=origin_of,
    metavar="URL",
    help="A site whose pages may call it. Repeat it for several.",
)
def serve(
    host: str, port: int, api_key: str, queue: int, origins: tuple[str, ...]
) -> None:
    """Serve the local model on the OpenAI protocol."""
    from coursekit.local.engine import Engine
    from coursekit.local.server import Server

    # No other server stands in for this one.
    os.environ.pop("COURSEKIT_SERVER_URL", None)
    obstacle = models.obstacle()
    if obstacle:
        raise CoursekitError(obstacle)

    engine = Engine(models.current())
    try:
        server = Server(engine, (host, port), api_key, queue, origins)
    except OSError as error:
        raise CoursekitError(
            f"It cannot listen at {host}:{port}: {error.strerror}. "
            "Change --port or --host."
        ) from None

    click.echo(f"Serving {engine.name}. Ctrl-C stops it.")
    click.echo(f"OPENAI_BASE_URL={server.url}")
    if not api_key:
        click.echo(f"OPENAI_API_KEY={server.key}")

    with suppress(KeyboardInterrupt):
        server.serve_forever()
    # At once, though llama.cpp may be in the middle of a reply.
    os._exit(0)
