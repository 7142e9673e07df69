"""Hand out the lessons and open JupyterLab on them."""

import os
import sys
from pathlib import Path

import click
from traitlets.config import Config

from coursekit import settings
from coursekit.course.lessons import PROJECT, hand_out, lesson_files
from coursekit.errors import CoursekitError
from coursekit.local import models


def open_lab(folder: Path | None, jupyter_options: list[str]) -> None:
    folder = (folder or PROJECT / "my-lessons").expanduser().resolve()
    try:
        hand_out(folder)
    except OSError as error:
        raise CoursekitError(
            f"Could not copy the lessons to {folder}: {error.strerror}. Choose another with --dir."
        ) from None
    try:
        offer_model()
    except CoursekitError as error:
        click.echo(f"{error}\nThe lessons still run, on recordings.", err=True)
    os.environ.update(environment())

    from jupyterlab.labapp import LabApp

    LabApp.initialize_server(jupyter_options, config=lab_defaults(folder)).start()


def offer_model() -> None:
    """Ask once, and only where someone can answer."""
    asked = settings.home() / "model-offered"
    if asked.exists() or not sys.stdin.isatty():
        return
    if not models.has_engine() or models.current().path.exists():
        return
    click.echo("The lessons run at once on recorded replies. For questions of your own, you need")
    click.echo(f"a key or the built-in model. {models.DOWNLOAD_SIZE}")
    wanted = click.confirm("Install it now? (Lesson 00 has a button for later.)", default=False)
    asked.parent.mkdir(parents=True, exist_ok=True)
    asked.touch()
    if wanted:
        from coursekit.local.install import install

        install()


def environment() -> dict[str, str]:
    """What kernels and terminals inherit: our scripts on PATH, and where `.env` belongs."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {"PATH": path, "COURSEKIT_PROJECT": str(PROJECT)}


def lab_defaults(folder: Path) -> Config:
    """The learner's own options override these. Jupyter's token stays on."""
    server = {
        "ip": "127.0.0.1",
        "root_dir": str(folder),
        "allow_root": True,  # in a container there is often no other user
    }
    first_lesson = f"/lab/tree/{lesson_files()[0].name}"
    return Config({"ServerApp": server, "LabApp": {"default_url": first_lesson}})
