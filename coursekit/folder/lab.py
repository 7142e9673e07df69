"""Hand out the lessons and open JupyterLab on them."""

import os
import sys
from pathlib import Path
from typing import Any

import click
from traitlets.config import Config

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.folder.copies import hand_out
from coursekit.folder.lessons import PROJECT, lesson_files
from coursekit.local import models


def lessons_folder(named: Path | None) -> Path:
    """In JupyterLab's terminal, the default is the folder that is open."""
    default = Path(os.environ.get("COURSEKIT_LESSONS") or PROJECT / "my-lessons")
    return (named or default).expanduser().resolve()


def open_lab(folder: Path | None, jupyter_options: list[str]) -> None:
    folder = lessons_folder(folder)
    try:
        for notice in hand_out(folder):
            click.echo(notice)
    except OSError as error:
        raise CoursekitError(
            f"Could not copy the lessons to {folder}: {error.strerror}. Choose another with --dir."
        ) from None
    try:
        offer_model()
    except CoursekitError as error:
        click.echo(f"{error}\nThe lessons still run, on recordings.", err=True)
    os.environ.update(environment(folder))

    from jupyterlab.labapp import LabApp

    LabApp.initialize_server(jupyter_options, config=lab_defaults(folder)).start()


def offer_model() -> None:
    """Ask once for each built-in model, and only where someone can answer."""
    asked = settings.home() / f"{models.BUILT_IN}-offered"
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


def environment(folder: Path) -> dict[str, str]:
    """What kernels and terminals inherit: our scripts on PATH, and where `.env` belongs."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    return {"PATH": path, "COURSEKIT_PROJECT": str(PROJECT), "COURSEKIT_LESSONS": str(folder)}


def lab_defaults(folder: Path) -> Config:
    """The learner's own options override these. Jupyter's token stays on."""
    server = {
        "ip": "127.0.0.1",
        "root_dir": str(folder),
        "allow_root": True,  # in a container there is often no other user
        "tornado_settings": {"page_config_hook": without_news},
    }
    first_lesson = f"/lab/tree/{lesson_files()[0].name}"
    return Config({"ServerApp": server, "LabApp": {"default_url": first_lesson}})


def without_news(_handler: object, page: dict[str, Any]) -> dict[str, Any]:
    """Or a question about Jupyter's news pops up over the first lesson."""
    disabled = [*page.get("disabledExtensions", []), "@jupyterlab/apputils-extension:announcements"]
    return page | {"disabledExtensions": disabled}
