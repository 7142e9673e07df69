"""The `coursekit` command. Each subcommand loads what it needs, so that all start quickly."""

import subprocess
import sys
from pathlib import Path
from pkgutil import resolve_name as load
from typing import Any

import click

from coursekit.errors import CoursekitError
from coursekit.folder import lessons
from coursekit.local.commands import model, serve

PASS_ON = {"ignore_unknown_options": True}
FOLDER = click.option("--dir", "folder", type=click.Path(file_okay=False, path_type=Path),
                      envvar="COURSEKIT_LESSONS", default=lessons.PROJECT / "my-lessons",
                      help="Where your lessons are. [default: my-lessons]")  # fmt: skip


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
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(folder: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab on your own copies of the lessons."""
    load("coursekit.folder.lab:open_lab")(
        folder.expanduser().resolve(), list(jupyter_options)
    )


@main.command()
@click.argument("lesson")
@FOLDER
def reset(lesson: str, folder: Path) -> None:
    """Get a fresh copy of LESSON, such as 03. Your old copy is kept."""
    for kept in lessons.reset(lesson, folder.expanduser().resolve()):
        click.echo(f"Your old copy is {kept}.")
    click.echo(
        "The lesson is fresh. If Jupyter says that a file has changed, choose Revert."
    )


@main.command()
@click.argument(
    "paths", nargs=-1, required=True, type=click.Path(exists=True, readable=False)
)
@click.option(
    "--csv", "csv_file", type=Path, help="Also write every exercise to this file."
)
def report(paths: tuple[str, ...], csv_file: Path | None) -> None:
    """For instructors: who is stuck where. PATHS are learners' folders, zips or progress files."""
    load("coursekit.folder.report:report")(list(map(Path, paths)), csv_file)


@main.command(context_settings=PASS_ON)
@click.argument("pytest_options", nargs=-1, type=click.UNPROCESSED)
def test(pytest_options: tuple[str, ...]) -> None:
    """Run the unit tests and every lesson, on recordings and samples."""
    if not lessons.IS_CLONE:
        raise CoursekitError(
            "The tests are not installed. Run this in a clone of the course."
        )
    pytest = [sys.executable, "-m", "pytest", "--nbval", *pytest_options]
    sys.exit(subprocess.call(pytest, cwd=lessons.PROJECT))


@main.command()
def doctor() -> None:
    """Check the set-up, and say how to mend each fault."""
    sys.exit(0 if load("coursekit.doctor:run")() else 1)


@main.command()
@click.option("--provider", type=click.Choice(["azure", "openai", "local"]))
@click.option(
    "--api", type=click.Choice(["chat", "responses"]), default="chat", show_default=True
)
def chat(provider: str | None, api: str) -> None:
    """Talk to the agent, with all its tools, in this terminal."""
    load("coursekit.course.terminal:chat")(provider, api)


@main.command()
def mcp() -> None:
    """Serve the read-only tools to an MCP client, over standard input and output."""
    load("coursekit.mcp.server:CourseServer")("coursekit", log_level="ERROR").run()


@main.command()
def install_torch() -> None:
    """Install PyTorch's CPU build, with which lesson 09 runs a checkpoint of your choice."""
    # On Linux the usual build brings gigabytes for graphics cards. Its makers have a small one.
    small = [
        "torch==2.13.0+cpu",
        "--find-links",
        "https://download.pytorch.org/whl/cpu/torch/",
    ]
    wanted = small if sys.platform == "linux" else ["torch==2.13.0"]
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", *wanted]))


main.add_command(model)
main.add_command(serve)


@main.command()
@click.argument("numbers", nargs=-1)
def record(numbers: tuple[str, ...]) -> None:
    """For authors: record what is missing and store the outputs, for all lessons or some (03)."""
    if not lessons.IS_CLONE:
        raise CoursekitError(
            "The recorder is not installed. Run this in a clone of the course."
        )
    recorder = lessons.PROJECT / "classroom" / "recorder.py"
    sys.exit(subprocess.call([sys.executable, recorder, *numbers]))
