"""Start the course's JupyterLab, and use its menus and its terminal."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

COURSEKIT = [sys.executable, "-m", "coursekit"]
TRACKER = "lab/user-settings/@jupyterlab/notebook-extension/tracker.jupyterlab-settings"


@contextmanager
def jupyterlab(folder, own, program=COURSEKIT, **settings):
    """Give the server's `url` and `token`. Jupyter keeps its own files in `own`."""
    # Otherwise a cell that is out of sight is not on the page.
    (own / TRACKER).parent.mkdir(parents=True, exist_ok=True)
    (own / TRACKER).write_text('{"windowingMode": "none"}')

    command = [*program, "lab", "--dir", folder, "--port=0", "--no-browser"]
    places = {"JUPYTER_RUNTIME_DIR": str(own), "JUPYTER_CONFIG_DIR": str(own)}
    env = {**os.environ, **places, **settings}
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, env=env) as process:
        try:
            while not list(own.glob("jpserver-*-open.html")):
                assert process.poll() is None
                time.sleep(0.2)
            yield json.loads(next(own.glob("jpserver-*.json")).read_bytes())
        finally:
            process.terminate()


def choose(page, menu, *items):
    page.get_by_role("menuitem", name=menu, exact=True).click()
    for item in items:
        page.locator(".lm-Menu").get_by_text(item, exact=True).click()


def tab(page, name):
    return page.locator(".lm-DockPanel-tabBar .lm-TabBar-tab", has_text=name)
