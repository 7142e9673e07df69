"""The `coursekit` command.

Each subcommand imports what it needs when it runs, so that all of them start quickly.
"""

import importlib
import runpy
import subprocess
import sys
from pathlib import Path
from typing import Literal

import click

from coursekit.errors import CoursekitError
from coursekit.folder.originals import (
    DEFAULT_FOLDER,
    IS_CLONE,
    PROJECT,
    lesson_files,
    lesson_named,
    number_of,
)
from coursekit.local.commands import model, serve

# For a command that hands its options to another program.
PASS_ON = {"ignore_unknown_options": True}

folder_option = click.option(
    "--dir",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="COURSEKIT_LESSONS",
    default=DEFAULT_FOLDER,
    callback=lambda _context, _option, folder: folder.expanduser().resolve(),
    help="Where your lessons are. [default: my-lessons]",
)


class Commands(click.Group):
    """Shows a fault that the user can mend as one line, with no traceback."""

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except (CoursekitError, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=Commands)
def main() -> None:
    """A course on LLM function calling."""


main.add_command(model)
main.add_command(serve)


@main.command(context_settings=PASS_ON)
@folder_option
@click.argument("jupyter_options", nargs=-1, type=click.UNPROCESSED)
def lab(folder: Path, jupyter_options: tuple[str, ...]) -> None:
    """Open JupyterLab on your own copies of the lessons."""
    from coursekit.folder.lab import open_lab

    open_lab(folder, list(jupyter_options))


@main.command()
@click.argument("lessons", nargs=-1)
@folder_option
def update(lessons: tuple[str, ...], folder: Path) -> None:
    """Get the newest LESSONS, with your answers in them. Your old copies are kept.

    Name a lesson by its number, such as 03. With none, it updates them all.
    """
    from coursekit.folder.update import update

    originals = [lesson_named(lesson) for lesson in lessons] or lesson_files()
    is_done = update(originals, folder, say=click.echo)
    sys.exit(0 if is_done else 1)


@main.command()
@click.argument("lesson")
@folder_option
def reset(lesson: str, folder: Path) -> None:
    """Get a fresh copy of LESSON, such as 03. Your old copy is kept."""
    from coursekit.folder.reset import reset

    original = lesson_named(lesson)
    kept = reset(original, folder)
    for path in kept:
        click.echo(f"Your old copy is {path}.")

    click.echo(f"Lesson {number_of(original)} is fresh, in {folder}.")
    if any(path.suffix != ".ipynb" for path in kept):
        click.echo("If one of its files is open in a tab, close that without saving.")


@main.command()
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, readable=False, path_type=Path),
)
@click.option(
    "--csv", "csv_file", type=Path, help="Also write every exercise to this file."
)
def report(paths: tuple[Path, ...], csv_file: Path | None) -> None:
    """For instructors: who is stuck where.

    PATHS are learners' folders, zips or progress files, or one that holds them all.
    A room's folder, such as my-room, will do too.
    """
    from coursekit.folder.report import report

    report(list(paths), csv_file)


@main.command(context_settings=PASS_ON)
@click.argument("pytest_options", nargs=-1, type=click.UNPROCESSED)
def test(pytest_options: tuple[str, ...]) -> None:
    """Run the unit tests and every lesson, on recordings and samples."""
    require_in_project("tests", "The tests are not installed.")
    pytest = [sys.executable, "-m", "pytest", "--nbval", *pytest_options]
    sys.exit(subprocess.call(pytest, cwd=PROJECT))


@main.command()
@click.argument("numbers", nargs=-1)
def record(numbers: tuple[str, ...]) -> None:
    """For authors: record what is missing, and store the lessons' outputs.

    NUMBERS are lessons, such as 03. With none, it does them all.
    """
    require_in_project("classroom/recorder.py", "The recorder is not installed.")
    for number in numbers:
        lesson_named(number)  # It raises for a lesson that does not exist.

    recorder = PROJECT / "classroom" / "recorder.py"
    sys.exit(subprocess.call([sys.executable, recorder, *numbers]))


@main.command(context_settings=PASS_ON, add_help_option=False)
@click.argument("room_options", nargs=-1, type=click.UNPROCESSED)
def room(room_options: tuple[str, ...]) -> None:
    """For instructors: serve the site to a class, with a live board and a model."""
    require_in_project("classroom/room", "The room is not installed.")
    install_missing(PROJECT / "classroom" / "room-requirements.txt")

    # It runs in this process, so that whatever stops this command stops the room.
    sys.path.insert(0, str(PROJECT))
    sys.argv[1:] = room_options
    runpy.run_module("classroom.room", run_name="__main__")


def install_missing(requirements: Path) -> None:
    """Install a file of pins, unless each is there. Then it needs no network."""
    pins = requirements.read_text("utf-8").split()
    if all(is_installed(pin) for pin in pins):
        return

    click.echo(f"Installing {' and '.join(pins)}.")
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--quiet", *pins]) != 0:
        raise CoursekitError(
            "The install failed: pip gives the cause above. It needs the internet once."
        )
    importlib.invalidate_caches()


def is_installed(pin: str) -> bool:
    from importlib.metadata import distributions

    name, _, version = pin.partition("==")
    return any(found.version == version for found in distributions(name=name))


def require_in_project(name: str, fault: str) -> None:
    """A wheel and a USB copy hold only what a learner needs."""
    if not IS_CLONE or not (PROJECT / name).exists():
        raise CoursekitError(
            f"{fault} This copy of the course has no {name}. "
            "Run this in a clone of the whole course."
        )


@main.command()
def doctor() -> None:
    """Check the set-up, and say how to mend each fault."""
    from coursekit.doctor import run

    sys.exit(0 if run() else 1)


@main.command()
@click.option("--provider", type=click.Choice(["azure", "openai", "local"]))
@click.option(
    "--api", type=click.Choice(["chat", "responses"]), default="chat", show_default=True
)
def chat(provider: str | None, api: Literal["chat", "responses"]) -> None:
    """Talk to the agent, with all its tools, in this terminal."""
    from coursekit.course.terminal import chat

    chat(provider, api)


@main.command()
def mcp() -> None:
    """Serve the read-only tools to an MCP client, over standard input and output."""
    from coursekit.mcp.server import CourseServer

    CourseServer("coursekit", log_level="ERROR").run()


@main.command()
def install_torch() -> None:
    """Install PyTorch's CPU build, with which lesson 09 runs a checkpoint."""
    if sys.platform == "linux":
        # The usual build brings gigabytes for graphics cards. This one is small.
        index = "https://download.pytorch.org/whl/cpu/torch/"
        wanted = ["torch==2.13.0+cpu", "--find-links", index]
    else:
        wanted = ["torch==2.13.0"]
    sys.exit(subprocess.call([sys.executable, "-m", "pip", "install", *wanted]))
