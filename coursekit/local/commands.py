"""The commands `coursekit model` and `coursekit serve`."""

import os
import shutil
from contextlib import suppress

import click

from coursekit.errors import CoursekitError
from coursekit.local import models


@click.group()
def model() -> None:
    """Install or remove the model that runs on this computer."""


@model.command()
@click.argument("source", required=False)
def install(source: str | None) -> None:
    """Install the built-in model, or a GGUF file, its folder, or its owner/name on Hugging Face."""
    click.echo(source or f"{models.BUILT_IN}: {models.DOWNLOAD_SIZE}")
    from coursekit.local.install import install

    installed = install(source)
    click.echo(
        f"{models.name_of(installed)} is installed. The model in use is {models.current()}."
    )


@model.command()
def remove() -> None:
    """Delete the installed models and unfinished downloads."""
    with suppress(FileNotFoundError):
        shutil.rmtree(models.folder())
    click.echo("The models are removed.")


@click.command()
@click.option(
    "--host", default="127.0.0.1", help="By default, only this computer is served."
)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option(
    "--api-key", envvar="COURSEKIT_SERVER_KEY", default="", help="Or else a random one."
)
@click.option(
    "--queue", default=12, type=click.IntRange(1), help="Requests held at once (12)."
)
@click.option(
    "--origin", "sites", multiple=True, help="A site whose pages may call it, as a URL."
)
def serve(host: str, port: int, api_key: str, queue: int, sites: list[str]) -> None:
    """Serve the local model on the OpenAI protocol."""
    os.environ.pop(
        "COURSEKIT_SERVER_URL", None
    )  # no other server stands in for this one
    if obstacle := models.obstacle():
        raise CoursekitError(obstacle)
    from coursekit.local.server import Engine, Server

    origins = [
        "/".join(site.lower().split("/")[:3]) for site in sites
    ]  # as a browser names them
    server = Server(Engine(models.current()), (host, port), api_key, queue, origins)
    click.echo(
        f"Serving {server.engine.name}. Ctrl-C stops it.\nOPENAI_BASE_URL={server.url}"
    )
    if not api_key:
        click.echo(f"OPENAI_API_KEY={server.key}")
    with suppress(KeyboardInterrupt):
        server.serve_forever()
    os._exit(0)  # at once, though llama.cpp may be in the middle of a reply
