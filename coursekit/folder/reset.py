"""`coursekit reset`: a fresh lesson, with the old one kept beside it."""

import json
from contextlib import suppress
from itertools import count
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

from jupyter_core.paths import jupyter_runtime_dir

from coursekit.errors import CoursekitError
from coursekit.folder.copies import files_of, fresh, hand_out
from coursekit.folder.lessons import lesson_named


def reset(number: str, folder: Path) -> list[Path]:
    """Give a lesson and the files that it names afresh. Returns where the old ones now are."""
    lesson, kept = lesson_named(number), []
    if not folder.is_dir():
        raise CoursekitError(f"There are no lessons in {folder}. Name their folder with --dir.")
    if is_open(folder / lesson.name):
        raise CoursekitError(f"{lesson.name} is open in JupyterLab. Close its tab, then try again.")
    hand_out(folder)
    for name in files_of(lesson):
        if (copy := folder / name).read_bytes() != fresh(name):
            names = (copy.with_suffix(f".old-{n}{copy.suffix}") for n in count(1))
            kept.append(copy.rename(next(old for old in names if not old.exists())))
    hand_out(folder)
    return kept


def is_open(notebook: Path) -> bool:
    """Ask each JupyterLab on this folder. An open tab would save the old work over the new copy."""
    for file in Path(jupyter_runtime_dir()).glob("jpserver-*.json"):
        with suppress(OSError, ValueError, LookupError, TypeError):  # that server has gone
            if Path((server := json.loads(file.read_bytes()))["root_dir"]) == notebook.parent:
                url = f"{server['url']}api/sessions?token={server['token']}"
                tabs = json.load(build_opener(ProxyHandler({})).open(url, timeout=5))
                if any(t["path"] == notebook.name and t["kernel"]["connections"] for t in tabs):
                    return True
    return False
