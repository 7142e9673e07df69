"""The lessons to run: a JupyterLite with the learner's folder in it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from classroom.web import runtime
from coursekit.folder.lessons import LEDGER, hand_out

HERE = Path(__file__).parent
KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
SETTINGS = {
    "appName": "Function calling",
    "exposeAppInBrowser": True,  # for lab.js
    "settingsOverrides": {
        # lab.js saves instead. The margin, in milliseconds, lets a learner's own save cross it.
        "@jupyterlab/docmanager-extension:plugin": {
            "autosave": False,
            "lastModifiedCheckMargin": 5000,
        }
    },
}


def address(lesson: Path) -> str:
    """From the site's root."""
    return f"run/lab/index.html?path=my-lessons/{lesson.name}"


def build(site: Path, scratch: Path) -> None:
    lite, lessons = site / "run", scratch / "files" / "my-lessons"
    hand_out(lessons)
    command = [
        sys.executable,
        "-m",
        "jupyterlite_core",
        "build",
        "--output-dir",
        str(lite),
    ]
    command += ["--apps", "lab", "--no-sourcemaps", "--no-unused-shared-packages"]
    done = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)

    file = lite / "jupyter-lite.json"
    settings = json.loads(file.read_bytes())
    settings["jupyter-config-data"] |= SETTINGS
    settings["jupyter-config-data"]["litePluginSettings"] = {
        KERNEL: runtime.build(lite, scratch)
    }
    file.write_text(json.dumps(settings, indent=1), "utf-8")

    page = lite / "lab" / "index.html"
    shutil.copyfile(lessons / LEDGER, page.with_name("handed-out.json"))
    shutil.copyfile(HERE / "lab.js", page.with_name("course.js"))
    script = f'<script src="course.js?{runtime.digest(HERE / "lab.js")[:16]}"></script>'
    page.write_text(
        page.read_text("utf-8").replace("<head>", f"<head>{script}", 1), "utf-8"
    )
