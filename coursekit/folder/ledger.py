"""The ledger notes what was handed out to a folder, and so shows what a learner did.

A copy with another fingerprint than the ledger's has their work in it. A cell of
which the ledger has no trace is one that they wrote or changed.
"""

import hashlib
import json
from dataclasses import dataclass, field
from pathlib import Path

from coursekit.folder.cells import Trace, traces_of
from coursekit.folder.files import content_of, write_whole
from coursekit.folder.originals import fresh

LEDGER = ".handed-out.json"
TRACES = ".traces"  # Every other key of the ledger is a file's name.

# The first release's fingerprints counted outputs. This gives today's for each.
FIRST_RELEASE = Path(__file__).with_name("first-release.json")
# The traces of the first two releases, whose ledgers had none.
EARLY_TRACES = Path(__file__).with_name("early-traces.json")

# What reading JSON raises when it is damaged, or has another shape than it should.
DAMAGE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


@dataclass
class Ledger:
    """For each file: the version that the learner has, and the cells of all so far."""

    fingerprints: dict[str, str] = field(default_factory=dict)
    traces: dict[str, set[Trace]] = field(default_factory=dict)

    def note_newest(self, name: str) -> None:
        """Note that the learner's copy now starts from today's version of a file."""
        original = fresh(name)
        self.fingerprints[name] = fingerprint(original)
        self.traces.setdefault(name, set()).update(traces_of(name, original))

    def all_traces(self, name: str) -> set[Trace]:
        """Give the traces of every version of a file that the learner could have."""
        early = json.loads(EARLY_TRACES.read_bytes()).get(name, "")
        noted = self.traces.get(name, set())
        return parse_traces(early) | noted | traces_of(name, fresh(name))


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


def read_ledger(folder: Path) -> Ledger:
    """Give the folder's ledger, which is empty if it is lost or damaged."""
    todays = json.loads(FIRST_RELEASE.read_bytes())
    try:
        stored = json.loads(content_of(folder / LEDGER))
        traces = stored.pop(TRACES, {})
        return Ledger(
            {name: todays.get(mark, mark) for name, mark in stored.items()},
            {name: parse_traces(text) for name, text in traces.items()},
        )
    except DAMAGE:
        return Ledger()


def write_ledger(folder: Path, ledger: Ledger) -> None:
    traces = {name: format_traces(own) for name, own in ledger.traces.items() if own}
    stored = {**ledger.fingerprints, TRACES: traces}
    write_whole(folder / LEDGER, json.dumps(stored, indent=1).encode())


def format_traces(traces: set[Trace]) -> str:
    """Give a word for each trace, such as "l03-15:9f86d081884c:1"."""
    words = [f"{trace.id}:{trace.digest}:{trace.exercise or ''}" for trace in traces]
    return " ".join(sorted(words))


def parse_traces(text: str) -> set[Trace]:
    traces = set()
    for word in text.split():
        cell_id, digest, exercise = word.split(":")
        traces.add(Trace(cell_id, digest, int(exercise) if exercise else None))
    return traces
