"""The `coursekit` command. Each subcommand imports what it needs, so that all start quickly."""

import os
import secrets
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from coursekit.errors import CoursekitError
from coursekit.folder.lessons import IS_CLONE, PROJECT
from coursekit.local import models

PASS_ON = {"ignore_unknown_options": True}
FILE = click.Path(dir_okay=False, path_type=Path)
FOLDER = click.option("--dir", "folder", type=click.Path(file_okay=False, path_type=Path),
                      envvar="COURSEKIT_LESSONS", default=PROJECT / "my-lessons",
                      help="Where your lessons are. [default: my-lessons]")  # fmt: skip
TORCH = "torch==2.13.0"
# On Linux the usual build brings gigabytes for graphics cards. Only its makers have the small one.
TORCH_FOR_LINUX = [f"{TORCH}+cpu", "--find-links", "https://download.pytorch.org/whl/cpu/torch/"]


class Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (CoursekitError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands)
def main() -> None:
    """A course on LLM function calling."""


@main.command(context_settings=PASS_ON)
@FOLDER
@click.option("--from", "work", type=FILE, help="A zip of your work, to go on with.")
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(folder: Path, work: Path | None, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab on your own copies of the lessons."""
    # Jupyter loads this optional checker, which it never needs, for half of its start-up time.
    sys.modules["rfc3987_syntax"] = None  # type: ignore[assignment]
    from coursekit.folder.lab import open_lab

    open_lab(folder.expanduser().resolve(), work, list(jupyter_options))


@main.command()
@click.argument("lesson")
@FOLDER
def reset(lesson: str, folder: Path) -> None:
    """Get a fresh copy of LESSON, such as 03. Your old copy is kept."""
    from coursekit.folder.reset import reset

    for kept in reset(lesson, folder.expanduser().resolve()):
        click.echo(f"Your old copy is {kept}.")
    click.echo("The lesson is fresh. If Jupyter says that a file has changed, choose Revert.")


@main.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False))
@click.option("--csv", "csv_file", type=FILE, help="Also write every exercise to this file.")
def report(paths: tuple[str, ...], csv_file: Path | None) -> None:
    """For instructors: who is stuck where. PATHS are learners' folders, zips or progress files."""
    from coursekit.folder.report import report

    report(list(map(Path, paths)), csv_file)


@main.command(context_settings=PASS_ON)
@click.argument("pytest_options", nargs=-1, type=click.UNPROCESSED)
def test(pytest_options: tuple[str, ...]) -> None:
    """Run the unit tests and every lesson, on recordings and samples."""
    if not IS_CLONE:
        raise CoursekitError("The tests are not installed. Run this in a clone of the course.")
    pytest = [sys.executable, "-m", "pytest", "--nbval", *pytest_options]
    sys.exit(subprocess.call(pytest, cwd=PROJECT))


@main.command()
def doctor() -> None:
    """Check the set-up, and say how to mend each fault."""
    from coursekit import doctor

    sys.exit(0 if doctor.run() else 1)


@main.command()
@click.option("--provider", type=click.Choice(["azure", "openai", "local"]))
@click.option("--api", type=click.Choice(["chat", "responses"]), default="chat", show_default=True)
def chat(provider: str | None, api: Any) -> None:
    """Talk to the agent, with all its tools, in this terminal."""
    from coursekit.course import terminal

    terminal.chat(provider, api)


@main.command()
def mcp() -> None:
    """Serve the read-only tools to an MCP client, over standard input and output."""
    import anyio

    from coursekit.mcp.server import serve

    anyio.run(serve)


@main.command()
def install_torch() -> None:
    """Install PyTorch's CPU build, with which lesson 09 runs a checkpoint of your choice."""
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    sys.exit(subprocess.call(pip + (TORCH_FOR_LINUX if sys.platform == "linux" else [TORCH])))


@main.group()
def model() -> None:
    """Install or remove the model that runs on this computer."""


@model.command()
@click.argument("source", required=False)
def install(source: str | None) -> None:
    """Install the built-in model, or any GGUF model from SOURCE.

    SOURCE is a Hugging Face repository (owner/name or owner/name/file.gguf), a folder or a file.
    """
    from coursekit.local.install import install

    if not source:
        click.echo(f"{models.BUILT_IN}: {models.DOWNLOAD_SIZE}")
    installed = install(source)
    click.echo(f"{installed.name} is installed.")
    if models.current() != installed:
        click.echo("It is not in use: COURSEKIT_LOCAL_MODEL names another, or it is retired.")


@model.command()
def remove() -> None:
    """Delete the installed models and unfinished downloads."""
    from coursekit.local.install import remove

    remove()
    click.echo("The models are removed.")


def origin_of(address: str) -> str:
    """A site's address as a browser names it: with no path and no default port."""
    from httpx2 import URL, InvalidURL

    with suppress(InvalidURL):
        if (url := URL(address.lower())).scheme in ("http", "https") and url.host:
            return f"{url.scheme}://{url.netloc.decode()}"
    raise ValueError(f"{address} is not a site's address, such as https://ana.github.io.")


@main.command()
@click.option("--host", default="127.0.0.1", show_default=True,
              help="The address to listen at. The default serves this computer only.")  # fmt: skip
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--api-key", envvar="COURSEKIT_SERVER_KEY",
              help="The key that clients must send. [default: a random one]")  # fmt: skip
@click.option("--queue", default=12, show_default=True, type=click.IntRange(1),
              help="How many requests it holds at once. More get a 429.")  # fmt: skip
@click.option("--origin", "origins", multiple=True, type=origin_of, metavar="URL",
              help="A site whose pages may call it. Repeat it for several.")  # fmt: skip
def serve(host: str, port: int, api_key: str | None, queue: int, origins: list[str]) -> None:
    """Serve the local model on the OpenAI protocol."""
    os.environ.pop("COURSEKIT_SERVER_URL", None)  # no other server stands in for this one
    if obstacle := models.obstacle():
        raise CoursekitError(obstacle)
    from coursekit.local.engine import Engine
    from coursekit.local.server import Server

    engine = Engine(models.current())
    try:
        server = Server(engine, (host, port), api_key or secrets.token_urlsafe(), queue, origins)
    except OSError as error:
        raise CoursekitError(f"{host}:{port}: {error.strerror}. Change --port or --host.") from None
    click.echo(f"Serving {engine.model.name}. Ctrl-C stops it.\nOPENAI_BASE_URL={server.url}")
    if not api_key:
        click.echo(f"OPENAI_API_KEY={server.key}")
    with suppress(KeyboardInterrupt):
        server.serve_forever()
    os._exit(0)  # at once, though llama.cpp may be in the middle of a reply


@main.command()
@click.argument("lessons", nargs=-1)
def record(lessons: tuple[str, ...]) -> None:
    """For authors: record what is missing and store the outputs, for all LESSONS or some (03)."""
    from coursekit.course.lessons import record

    record(lessons)
