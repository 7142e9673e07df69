"""Count one learner's requests and tokens, by running each solved lesson on its recordings.

python classroom/usage.py
"""

import json
from pathlib import Path
from typing import Any

import nbformat

from classroom.recorder import ASK_EVERY_WIDGET, execute, solve
from coursekit.folder.lessons import lesson_files

# Note each replay that a learner's own model would have answered: those after a plain connect().
SPY = """
import coursekit, coursekit.connection.replay as _replay
from coursekit.connection.replay import BuiltInTransport as _Transport

_asked, _connect, _handle = [], coursekit.connect, _Transport.handle_request


def _connect_and_mark(provider=None):
    client, model = _connect(provider)
    client._client._transport.is_their_own = provider is None
    return client, model


def _handle_and_note(transport, request):
    if transport.is_their_own:
        _asked.append(str(_replay.file_for(request)))
    return _handle(transport, request)


coursekit.connect, _Transport.handle_request = _connect_and_mark, _handle_and_note
"""


def recordings_used(lesson: Path) -> list[dict[str, Any]]:
    cells = [
        cell for cell in nbformat.read(lesson, 4).cells if cell.cell_type == "code"
    ]
    once = ASK_EVERY_WIDGET.replace("(True, False)", "(False,)")
    sources = [
        SPY,
        *(solve(cell.source, lesson) for cell in cells),
        once,
        "print(*_asked, sep='|')",
    ]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(s) for s in sources]
    )
    execute(notebook)
    files = (
        "".join(output.text for output in notebook.cells[-1].outputs).strip().split("|")
    )
    return [json.loads(Path(file).read_bytes()) for file in files]


def tokens_in(recording: dict[str, Any]) -> tuple[int, int] | None:
    """Tokens read and written, on either API. A stream's count is in one of its last events."""
    for part in recording.get("events") or [recording["reply"]]:
        if isinstance(part, dict) and (
            usage := part.get("response", part).get("usage")
        ):
            read = usage.get("prompt_tokens") or usage["input_tokens"]
            return read, usage["total_tokens"] - read
    return None


def counts(recordings: list[dict[str, Any]]) -> list[int]:
    counted = list(filter(None, map(tokens_in, recordings)))
    read, written = (sum(tokens[side] for tokens in counted) for side in (0, 1))
    return [len(recordings), len(recordings) - len(counted), read, written]


def main() -> None:
    rows = {
        lesson.name[:2]: counts(recordings_used(lesson)) for lesson in lesson_files()
    }
    rows["All"] = [sum(column) for column in zip(*rows.values(), strict=True)]
    print(
        "| Lesson | Requests | Of those, with no count | Tokens read | Tokens written |"
    )
    print("|---|---|---|---|---|")
    for name, row in rows.items():
        print("|", " | ".join([name, *(f"{number:,}" for number in row)]), "|")


if __name__ == "__main__":
    main()
