"""The ledger holds each file's name, and its fingerprint when it was handed out.

A copy with another fingerprint has the learner's work in it.
"""

import hashlib
import json
from pathlib import Path

from coursekit.folder.files import content_of, write_whole

LEDGER = ".handed-out.json"

# The first release's fingerprints counted outputs. This gives today's for each.
FIRST_RELEASE = Path(__file__).with_name("first-release.json")

# What reading JSON raises when it is damaged, or has another shape than it should.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


def fingerprint(content: bytes) -> str:
    """Give a hash of a file. Of a notebook, it covers only what a person types."""
    try:
        typed = typed_part(content)
    except DAMAGE:  # It is not a notebook.
        typed = content
    return hashlib.sha256(typed).hexdigest()


def typed_part(notebook: bytes) -> bytes:
    """Leave out what running a notebook adds: outputs, and an empty last cell."""
    cells = []
    for cell in json.loads(notebook)["cells"]:
        source = "".join(cell["source"])
        if source:
            cells.append([cell["cell_type"], source, cell["metadata"].get("tags", [])])
    return json.dumps(cells).encode()


def read_ledger(folder: Path) -> dict[str, str]:
    """Give the folder's ledger, which is empty if it is lost or damaged."""
    todays = json.loads(FIRST_RELEASE.read_bytes())
    try:
        stored = json.loads(content_of(folder / LEDGER))
        return {name: todays.get(mark, mark) for name, mark in stored.items()}
    except DAMAGE:
        return {}


def write_ledger(folder: Path, ledger: dict[str, str]) -> None:
    write_whole(folder / LEDGER, json.dumps(ledger, indent=1).encode())
