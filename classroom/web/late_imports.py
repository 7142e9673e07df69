"""Runs in the browser, and fetches a module that was left for later at its import."""

import json
import site
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from zipimport import zipimporter

INDEX = "late-imports.json"  # the name of each package's archive
DOWNLOADS = Path("/lib/later")
UNREACHABLE = (
    "{name} comes from the course's site when it is first used, and did not arrive. "
    "Check your connection, or wait for your teacher's room, and run the cell again. "
    "If it fails though the site answers, reload the page."
)


class LateFinder:
    """Python asks this last, when a module is nowhere else."""

    def __init__(self, address: str, archives: dict[str, str]) -> None:
        self.address = address
        self.archives = archives

    def find_spec(self, name: str, *_where: object) -> ModuleSpec | None:
        package = name.partition(".")[0]
        if package not in self.archives:
            return None

        archive = DOWNLOADS / self.archives[package]
        if not archive.exists():
            content = download(self.address + archive.name, package)
            DOWNLOADS.mkdir(exist_ok=True)
            archive.write_bytes(content)

        parents = name.split(".")[:-1]
        return zipimporter(str(archive.joinpath(*parents))).find_spec(name)


def download(url: str, name: str) -> bytes:
    """Fetch a file and wait for it, since an import cannot be awaited."""
    from js import XMLHttpRequest  # type: ignore[import-not-found]
    from pyodide.ffi import JsException  # type: ignore[import-not-found]

    request = XMLHttpRequest.new()
    is_async = False
    request.open("GET", url, is_async)
    request.responseType = "arraybuffer"
    try:
        request.send()
    except JsException:
        raise ImportError(UNREACHABLE.format(name=name), name=name) from None

    if request.status != 200:
        raise ImportError(UNREACHABLE.format(name=name), name=name)
    return bytes(request.response.to_bytes())


def install(address: str) -> None:
    """Fetch from the folder at `address` from now on."""
    archives = json.loads(Path(site.getsitepackages()[0], INDEX).read_bytes())
    sys.meta_path.append(LateFinder(address, archives))
