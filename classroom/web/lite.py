"""The lessons to run: a JupyterLite with the learner's folder in it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from classroom.web import runtime
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import LAB_EXTENSIONS
from coursekit.support.data import Json

HERE = Path(__file__).parent
KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
SETTINGS = {
    "appName": "Function calling",
    "exposeAppInBrowser": True,  # for lab.js
    "settingsOverrides": {
        # lab.js saves instead. The margin (in ms) lets a learner's own save cross it.
        "@jupyterlab/docmanager-extension:plugin": {
            "autosave": False,
            "lastModifiedCheckMargin": 5000,
        }
    },
}


def address(lesson: Path) -> str:
    """Give the address at which a lesson runs, from the site's root."""
    return f"run/lab/index.html?path=my-lessons/{lesson.name}"


def build(site: Path, scratch: Path) -> None:
    lite = site / "run"
    lessons = scratch / "files" / "my-lessons"  # JupyterLite takes all that is in files
    hand_out(lessons)
    build_jupyterlite(lite, scratch)
    add_settings(lite, kernel_settings=runtime.build(lite, scratch))
    add_script(lite / "lab" / "index.html", lessons)


def build_jupyterlite(lite: Path, scratch: Path) -> None:
    command = [sys.executable, "-m", "jupyterlite_core", "build"]
    command += ["--output-dir", str(lite), "--apps", "lab"]
    command += ["--no-sourcemaps", "--no-unused-shared-packages"]
    command += [f"--FederatedExtensionAddon.extra_labextensions_path={LAB_EXTENSIONS}"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(done.stdout + done.stderr)


def add_settings(lite: Path, kernel_settings: Json) -> None:
    file = lite / "jupyter-lite.json"
    settings = json.loads(file.read_bytes())
    settings["jupyter-config-data"].update(SETTINGS)
    settings["jupyter-config-data"]["litePluginSettings"] = {KERNEL: kernel_settings}
    file.write_text(json.dumps(settings, indent=1), "utf-8")


def add_script(page: Path, lessons: Path) -> None:
    """Put lab.js on the page, with the ledger by which it notices a new build."""
    shutil.copyfile(lessons / LEDGER, page.with_name("handed-out.json"))
    shutil.copyfile(HERE / "lab.js", page.with_name("course.js"))

    version = runtime.digest(HERE / "lab.js")[:16]
    script = f'<script src="course.js?{version}"></script>'
    html = page.read_text("utf-8")
    page.write_text(html.replace("<head>", f"<head>{script}", 1), "utf-8")
