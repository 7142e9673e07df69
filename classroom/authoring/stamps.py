"""Note what a lesson was like when it was recorded, in `classroom/stamps/`.

A stamp only saves time. The site's build runs each lesson whose stamp is lost or does
not fit, and goes by what happens.
"""

import hashlib
import json
from pathlib import Path

from nbformat import NotebookNode

from classroom.authoring.uses import files_used_by
from coursekit.connection.replay import PACKAGED
from coursekit.folder.cells import cells_of
from coursekit.folder.files import content_of, visible_files, write_whole
from coursekit.folder.ledger import DAMAGE
from coursekit.folder.originals import PACKAGE, PROJECT, number_of

FOLDER = PROJECT / "classroom" / "stamps"
PICTURES = (".svg", ".png")
WIDGET_ID = "application/vnd.jupyter.widget-view+json"


def file_for(lesson: Path) -> Path:
    return FOLDER / f"{number_of(lesson)}.json"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def inputs_of(lesson: Path) -> str:
    """Give a hash of a lesson's code, files, solutions, tools and data. Not prose."""
    used = files_used_by(lesson)
    files = [lesson.parent / name for name in used if not name.endswith(PICTURES)]
    files += [PACKAGE / "tools" / name for name in visible_files(PACKAGE / "tools")]
    files += PACKAGE.glob("course/*.json")
    files += PACKAGE.glob(f"course/exercises/lesson{number_of(lesson)}.py")

    hashes = []
    for file in files:
        hashes.append([file.name, hashlib.sha256(file.read_bytes()).hexdigest()])

    code = [cell.source for cell in cells_of(lesson.read_bytes()) if cell.is_code]
    return digest([code, sorted(hashes)])


def shown_by(cell: NotebookNode) -> list[object]:
    """Give what a cell's outputs show, without warnings and the widgets' ids."""
    shown: list[object] = []
    for output in cell.get("outputs", []):
        if "data" in output:
            data = dict(output.data)
            data.pop(WIDGET_ID, None)
            shown.append(data)
        elif output.get("name") != "stderr":
            shown.append(output.get("text") or output.get("ename"))
    return shown


def outputs_of(notebook: NotebookNode) -> str:
    """Give a hash of a notebook's stored outputs."""
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return digest([shown_by(cell) for cell in code])


def write(lesson: Path, inputs: str, notebook: NotebookNode, used: list[str]) -> None:
    """Note that these inputs gave this notebook, with the recordings named `used`."""
    stamp = {"inputs": inputs, "outputs": outputs_of(notebook), "recordings": used}
    write_whole(file_for(lesson), json.dumps(stamp, indent=1).encode() + b"\n")


def fits(lesson: Path, notebook: NotebookNode) -> bool:
    """Tell whether a lesson is as it was recorded, with all its recordings there."""
    now = (inputs_of(lesson), outputs_of(notebook))
    try:
        stamp = json.loads(content_of(file_for(lesson)))
        is_whole = all((PACKAGED / name).is_file() for name in stamp["recordings"])
        return is_whole and now == (stamp["inputs"], stamp["outputs"])
    except DAMAGE:
        return False
