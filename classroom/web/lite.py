"""The lessons to run: a JupyterLite with the learner's folder in it."""

import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import quote

from classroom.web import runtime
from coursekit.folder.ledger import LEDGER
from coursekit.folder.lessons import hand_out
from coursekit.folder.originals import LAB_EXTENSIONS
from coursekit.support.data import Json

HERE = Path(__file__).parent
KERNEL = "@jupyterlite/pyodide-kernel-extension:kernel"
SCRIPTS = (
    "basics",
    "messages",
    "saving",
    "sharing",
    "room",
    "spares",
    "updating",
    "download",
    "kernels",
    "starting",
    "phone",
    "start",
)
WIDGET_SCRIPTS = "extensions/@jupyter-widgets/jupyterlab-manager/static/[0-9]*.js"
ZIPPER = "fflate@0.8.2"
VIEWPORT = "width=device-width, initial-scale=1"
FOR_EVER = 10**12  # milliseconds
SETTINGS = {
    "appName": "Function calling",
    "exposeAppInBrowser": True,  # for the scripts in lab/
    "faviconUrl": "./icon-120x120.png",  # JupyterLite's own is 320 kB.
    "settingsOverrides": {
        # saving.js saves instead, and itself settles a change from another tab.
        "@jupyterlab/docmanager-extension:plugin": {
            "autosave": False,
            "lastModifiedCheckMargin": FOR_EVER,
        },
        "@jupyterlab/notebook-extension:tracker": {
            "codeCellConfig": {"lineNumbers": False, "lineWrap": True}
        },
    },
}


def address(lesson: Path) -> str:
    """Give the address at which a lesson runs, from the site's root."""
    return f"run/lab/index.html?path=my-lessons/{quote(lesson.name)}"


def build(site: Path, scratch: Path) -> None:
    lite = site / "run"
    lessons = scratch / "files" / "my-lessons"  # JupyterLite takes all that is in files
    hand_out(lessons)
    build_jupyterlite(lite, scratch)
    add_settings(lite, kernel_settings=runtime.build(lite, scratch))
    add_scripts(lite / "lab" / "index.html", lessons, scratch)
    add_spares(lite)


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


def add_scripts(page: Path, lessons: Path, scratch: Path) -> None:
    """Put lab/ on the page, with the ledger by which it notices a new build."""
    shutil.copyfile(lessons / LEDGER, page.with_name("handed-out.json"))

    (scratch / "zipper").mkdir()
    zipper = runtime.fetch_from_npm(ZIPPER, scratch / "zipper")
    shutil.copyfile(zipper / "LICENSE", page.with_name("fflate-LICENSE.txt"))
    ours = [HERE / f"lab/{name}.js" for name in SCRIPTS]
    script = joined([zipper / "umd/index.js", *ours], page.with_name("course.js"))
    style = joined([HERE / "lab/lab.css"], page.with_name("course.css"))

    tags = f'<script src="{script}"></script><link rel="stylesheet" href="{style}">'
    html = page.read_text("utf-8").replace("<head>", f"<head>{tags}", 1)
    # A phone's keyboard then leaves the buttons in sight.
    html = html.replace(VIEWPORT, f"{VIEWPORT}, interactive-widget=resizes-content")
    page.write_text(html, "utf-8")


def add_spares(lite: Path) -> None:
    """Write what lab/spares.js fetches for the time when a room is away."""
    files = [*lite.glob("files/**/*"), *lite.glob("api/contents/**/*")]
    with zipfile.ZipFile(lite / "lab/spares.zip", "w", zipfile.ZIP_DEFLATED) as packed:
        for file in filter(Path.is_file, files):
            packed.write(file, file.relative_to(lite))

    addresses = []
    for script in sorted(lite.glob(WIDGET_SCRIPTS)):
        version = script.stem.partition(".")[2]  # The widgets ask for it with this.
        addresses.append(f"{script.relative_to(lite).as_posix()}?v={version}")
    for archive in sorted(lite.glob("pyodide-*/later-*.zip")):
        addresses.append(archive.relative_to(lite).as_posix())
    (lite / "lab/spares.json").write_text(json.dumps(addresses))


def joined(parts: list[Path], file: Path) -> str:
    """Write the parts as one file. Gives an address that changes with its contents."""
    file.write_bytes(b"\n".join(part.read_bytes() for part in parts))
    return f"{file.name}?{runtime.digest(file)[:16]}"
