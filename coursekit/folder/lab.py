"""Open JupyterLab on the learner's folder."""

import os
import sys
from pathlib import Path
from typing import Any

from jupyterlab.labapp import LabApp
from traitlets.config import Config

from coursekit import advice
from coursekit.folder import lessons

# A shell that reads no profile, which could put another Python before the course's.
SHELL = (
    ["powershell", "-NoProfile"]
    if os.name == "nt"
    else ["env", r"PS1=\W$ ", "bash", "--norc"]
)
NEWS = "@jupyterlab/apputils-extension:announcements"  # it would pop up over the first lesson


def open_lab(folder: Path, options: list[str]) -> None:
    """The learner's own options override ours. Jupyter's token stays on."""
    seen, notices = (
        lessons.content_of(folder / lessons.UPDATES),
        lessons.hand_out(folder),
    )
    is_news = notices and lessons.content_of(folder / lessons.UPDATES) != seen
    first_page = lessons.UPDATES if is_news else lessons.lesson_files()[0].name
    os.chdir(folder)  # where terminals open
    os.environ["PATH"] = os.pathsep.join(
        [str(Path(sys.executable).parent), *os.get_exec_path()]
    )
    os.environ.update(
        COURSEKIT_PROJECT=str(lessons.PROJECT), COURSEKIT_LESSONS=str(folder)
    )
    os.environ.pop(advice.STARTED_WITH, None)  # The learner's folder has no start.py.
    config = Config()
    config.ServerApp.ip = "127.0.0.1"
    config.ServerApp.root_dir = str(folder)
    config.ServerApp.allow_root = True  # in a container there is often no other user
    config.ServerApp.tornado_settings = {"page_config_hook": without_news}
    # Or any account on this computer could hear a kernel, and so a key that is being typed.
    config.MappingKernelManager.transport_encryption = "required"
    config.ServerApp.terminado_settings = {"shell_command": SHELL}
    config.LabApp.default_url = f"/lab/tree/{first_page}"
    LabApp.initialize_server(options, config=config).start()


def without_news(_handler: object, page: dict[str, Any]) -> dict[str, Any]:
    return page | {"disabledExtensions": [*page.get("disabledExtensions", []), NEWS]}
