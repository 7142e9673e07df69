"""Ask JupyterLab whether a lesson is open, before its file is replaced."""

import json
import sys
from contextlib import suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from coursekit.errors import CoursekitError


def refuse_if_open(notebook: Path) -> None:
    """Raise if the notebook has a tab, which would save the old copy over the new."""
    if sys.platform == "emscripten":
        return  # In a browser, the page itself saves and reloads the tabs.

    from jupyter_core.paths import jupyter_runtime_dir

    for server_file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        if notebook.resolve() in open_notebooks(server_file, notebook.parent):
            raise CoursekitError(
                f"{notebook.name} is open in JupyterLab. Close its tab, then try again."
            )


def open_notebooks(server_file: Path, folder: Path) -> list[Path]:
    """Give the notebooks that have a tab in this JupyterLab, if it shows `folder`."""
    # The file stays behind when a server is killed.
    with suppress(OSError, ValueError):
        server = json.loads(server_file.read_bytes())
        root = Path(server["root_dir"]).resolve()
        if not folder.resolve().is_relative_to(root):
            return []

        url = f"{server['url']}api/sessions?token={server['token']}"
        with build_opener(ProxyHandler({})).open(url, timeout=5) as response:
            sessions = json.load(response)
        return [root / tab["path"] for tab in sessions if tab["kernel"]["connections"]]
    return []
