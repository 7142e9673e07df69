"""Open JupyterLab on the learner's folder."""

import os
import sys
from pathlib import Path
from typing import Any

import click
from jupyter_server_terminals.terminalmanager import TerminalManager
from jupyterlab.labapp import LabApp
from traitlets.config import Config

from coursekit.folder.archive import unpack
from coursekit.folder.copies import UPDATES, content_of, hand_out
from coursekit.folder.lessons import PROJECT, lesson_files

NEWS = "@jupyterlab/apputils-extension:announcements"  # it would pop up over the first lesson


def open_lab(folder: Path, work: Path | None, jupyter_options: list[str]) -> None:
    seen, notices = content_of(folder / UPDATES), hand_out(folder)
    if work:
        for file in unpack(work, folder):
            click.echo(f"You have worked on this here too, so the zip's copy is {file.name!r}.")
        notices = hand_out(folder)
    is_news = notices and content_of(folder / UPDATES) != seen
    start_jupyter(folder, UPDATES if is_news else lesson_files()[0].name, jupyter_options)


def start_jupyter(folder: Path, first_page: str, options: list[str]) -> None:
    """The learner's own options override these. Jupyter's token stays on."""
    os.chdir(folder)  # where terminals open
    scripts = os.environ["COURSEKIT_SCRIPTS"] = str(Path(sys.executable).parent)
    os.environ["PATH"] = scripts + os.pathsep + os.environ.get("PATH", "")
    os.environ.update(COURSEKIT_PROJECT=str(PROJECT), COURSEKIT_LESSONS=str(folder))
    config = Config()
    config.ServerApp.ip = "127.0.0.1"
    config.ServerApp.root_dir = str(folder)
    config.ServerApp.allow_root = True  # in a container there is often no other user
    config.ServerApp.tornado_settings = {"page_config_hook": without_news}
    # Or any account on this computer could hear a kernel, and so a key that is being typed.
    config.MappingKernelManager.transport_encryption = "required"
    config.TerminalsExtensionApp.terminal_manager_class = CourseTerminals
    config.LabApp.default_url = f"/lab/tree/{first_page}"
    LabApp.initialize_server(options, config=config).start()


def without_news(_handler: object, page: dict[str, Any]) -> dict[str, Any]:
    return page | {"disabledExtensions": [*page.get("disabledExtensions", []), NEWS]}


class CourseTerminals(TerminalManager):
    def new_terminal(self, **options: Any) -> Any:
        """Type the course's PATH in. The shell reads it after its profile, which may reset PATH."""
        terminal = super().new_terminal(**options)
        powershell = '$env:PATH = "$env:COURSEKIT_SCRIPTS;$env:PATH"'
        line = powershell if os.name == "nt" else ' export PATH="$COURSEKIT_SCRIPTS:$PATH"'
        terminal.ptyproc.write(f"{line}; clear\r")
        return terminal
