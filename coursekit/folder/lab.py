"""Open JupyterLab on the learner's folder."""

import os
import sys
from pathlib import Path

from jupyterlab.labapp import LabApp
from traitlets.config import Config

from coursekit import advice
from coursekit.folder.files import content_of
from coursekit.folder.lessons import UPDATES, hand_out
from coursekit.folder.originals import LAB_EXTENSIONS, PROJECT, lesson_files
from coursekit.support.data import Json

# A shell that reads no profile, which could put another Python before the course's.
if os.name == "nt":
    SHELL = ["powershell", "-NoProfile"]
else:
    SHELL = ["env", r"PS1=\W$ ", "bash", "--norc"]

# Jupyter's offer of news, which would pop up over the first lesson.
NEWS = "@jupyterlab/apputils-extension:announcements"


def open_lab(folder: Path, options: list[str]) -> None:
    """Hand out the lessons and run JupyterLab. The learner's `options` beat ours."""
    # This comes first, so that UPDATES.txt names a command that works in there.
    set_environment(folder)

    seen = content_of(folder / UPDATES)
    notices = hand_out(folder)
    if notices and content_of(folder / UPDATES) != seen:
        first_page = UPDATES
    else:
        first_page = lesson_files()[0].name

    os.chdir(folder)  # Terminals open there.
    LabApp.initialize_server(options, config=configuration(folder, first_page)).start()


def set_environment(folder: Path) -> None:
    """Set what JupyterLab's kernels and terminals inherit."""
    scripts = str(Path(sys.executable).parent)
    os.environ["PATH"] = os.pathsep.join([scripts, *os.get_exec_path()])
    os.environ["COURSEKIT_PROJECT"] = str(PROJECT)
    os.environ["COURSEKIT_LESSONS"] = str(folder)
    os.environ.pop(advice.STARTED_WITH, None)  # The learner's folder has no start.py.


def configuration(folder: Path, first_page: str) -> Config:
    """Give JupyterLab's settings. Its token stays on."""
    config = Config()
    config.LabApp.default_url = f"/lab/tree/{first_page}"
    config.LabApp.extra_labextensions_path = [str(LAB_EXTENSIONS)]
    config.ServerApp.ip = "127.0.0.1"
    config.ServerApp.root_dir = str(folder)
    config.ServerApp.allow_root = True  # A container often has no other user.
    config.ServerApp.tornado_settings = {"page_config_hook": without_news}
    config.ServerApp.terminado_settings = {"shell_command": SHELL}

    # Otherwise any account on this computer could hear a key that is being typed.
    config.MappingKernelManager.transport_encryption = "required"
    return config


def without_news(_handler: object, page: Json) -> Json:
    disabled = [*page.get("disabledExtensions", []), NEWS]
    return {**page, "disabledExtensions": disabled}
