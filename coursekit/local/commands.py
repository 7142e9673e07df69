"""The commands `model` and `serve`.

Each imports what it needs when it runs, so that every other command starts quickly.
"""

import os
from contextlib import suppress
from pathlib import Path

import click

from coursekit import advice
from coursekit.errors import CoursekitError
from coursekit.local import models


@click.group()
def model() -> None:
    """Install or remove the model that runs on this computer."""


@model.command("install")
@click.argument("source", required=False)
@click.option(
    "--small",
    is_flag=True,
    help="Get the built-in model's small file, which is quicker, is wrong more often, "
    f"and runs in {models.gigabytes(models.SMALL.memory_mb)} of memory "
    f"in place of {models.gigabytes(models.DEFAULT.memory_mb)}.",
)
def install_model(source: str | None, *, small: bool) -> None:
    """Install the built-in model, or any GGUF model from SOURCE.

    SOURCE is a file, a folder, or a repository on Hugging Face: owner/name, or
    owner/name/file.gguf.
    """
    from coursekit.local import install

    if source and small:
        raise click.UsageError("--small is for the built-in model. Give no SOURCE.")
    if not models.has_engine():
        raise CoursekitError(models.NO_ENGINE)

    build = models.SMALL if small else models.DEFAULT
    if small:
        models.mark_as_told()
    if not source and is_ready(build):
        click.echo(f"{models.BUILT_IN} is installed already. There is nothing to do.")
        return

    if not source and models.file_fault(build.path):
        announce(build)
    installed = install.install(source, build)
    click.echo(f"{models.name_of(installed)} is installed: {installed}")
    deal_with_other_files(installed)

    if models.current() != installed:
        click.echo(
            f"But your settings choose {models.shared_server() or models.current()}. "
            "See COURSEKIT_LOCAL_MODEL and COURSEKIT_SERVER_URL."
        )
    elif models.is_built_in():
        prepare_first_answer(installed)


def is_ready(build: models.Build) -> bool:
    """Whether a build is whole, is the model that answers, and has read its prompts."""
    from coursekit.local import slot_cache

    if models.file_fault(build.path) or models.current() != build.path:
        return False
    return slot_cache.has_files_for(build.path)


def announce(build: models.Build) -> None:
    """Say what an install will take, before it starts."""
    from coursekit.local import install

    if all(install.in_hub_cache(shard) for shard in install.SHARDS):
        click.echo(
            f"{models.BUILT_IN}: The weights are in your Hugging Face cache. The file "
            f"that is made from them takes {models.gigabytes(build.file_mb)}."
        )
    else:
        click.echo(f"{models.BUILT_IN}: {build.sizes}")


def deal_with_other_files(installed: Path) -> None:
    """Delete the first release's model, and say that the other build is kept."""
    if installed.name not in models.BUILDS:
        return

    retired = models.folder() / models.RETIRED_FILE
    if retired.exists():
        retired.unlink()
        click.echo(f"It replaces {retired.name}, which is now deleted.")

    for build in models.BUILDS.values():
        if build.path != installed and build.path.exists():
            option = " --small" if build == models.SMALL else ""
            click.echo(
                f"The model's other file is kept. Go back to it with "
                f"`{advice.command(f'model install{option}')}`, or delete it to free "
                f"{models.gigabytes(build.file_mb)}: {build.path}"
            )


def prepare_first_answer(installed: Path) -> None:
    """Have the model read its fixed prompts. If it cannot, it is still installed."""
    from coursekit.local import prepare, slot_cache

    if slot_cache.has_files_for(installed):
        return

    click.echo("It now reads its fixed prompts once, which takes about a minute.")
    try:
        prepare.prepare()
    except CoursekitError as fault:
        click.echo(f"The model is installed, but it did not run. {fault}")
    else:
        click.echo("The model is ready.")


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

    news = models.news()
    if news:
        click.echo(news, err=True)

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
