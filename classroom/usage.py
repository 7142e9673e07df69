"""Count one learner's requests and tokens, by running each solved lesson.

python classroom/usage.py
"""

import json
from pathlib import Path

from nbformat.v4 import new_code_cell, new_notebook

from classroom.recorder import ASK_EVERY_WIDGET, execute, solved
from coursekit.folder.originals import lesson_files, number_of
from coursekit.support.data import Json

# Note each replay that a learner's own model would answer: those of a plain connect().
SPY = """
import coursekit, coursekit.connection.replay as _replay
import coursekit.connection.own_recordings as _own
from coursekit.connection.replay import BuiltInTransport as _Transport

_asked = []
_connect = coursekit.connect
_handle = _Transport.handle_request


def _connect_and_mark(provider=None):
    client, model = _connect(provider)
    client._client._transport.is_their_own = provider is None
    return client, model


def _handle_and_note(transport, request):
    if transport.is_their_own:
        _asked.append(str(_replay.file_for(request)))
    return _handle(transport, request)


coursekit.connect = _connect_and_mark
_own.connect = _connect_and_mark  # for recorded_client(record=True)
_Transport.handle_request = _handle_and_note
"""


def recordings_used(lesson: Path) -> list[Json]:
    """Give the recording of each request that the solved lesson sends."""
    ask_once = ASK_EVERY_WIDGET.replace("(True, False)", "(False,)")
    last = new_code_cell("for _file in _asked: print(_file)")
    cells = [new_code_cell(SPY), *solved(lesson).cells, new_code_cell(ask_once), last]
    notebook = execute(new_notebook(cells=cells))

    printed = "".join(output.text for output in notebook.cells[-1].outputs)
    return [json.loads(Path(file).read_bytes()) for file in printed.splitlines()]


def tokens_in(recording: Json) -> tuple[int, int] | None:
    """Give the tokens read and written, on either API, if the reply counts them."""
    # A stream's count is in one of its last events.
    for part in recording.get("events") or [recording["reply"]]:
        if not isinstance(part, dict):
            continue
        usage = part.get("response", part).get("usage")
        if usage:
            read = usage.get("prompt_tokens") or usage["input_tokens"]
            return read, usage["total_tokens"] - read
    return None


def counts(recordings: list[Json]) -> list[int]:
    """Give a row of the table: requests, those with no count, and their tokens."""
    counted = [tokens for tokens in map(tokens_in, recordings) if tokens]
    return [
        len(recordings),
        len(recordings) - len(counted),
        sum(read for read, _written in counted),
        sum(written for _read, written in counted),
    ]


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|")


def main() -> None:
    rows = {}
    for lesson in lesson_files():
        rows[number_of(lesson)] = counts(recordings_used(lesson))
    rows["All"] = [sum(column) for column in zip(*rows.values(), strict=True)]

    print_row(
        "Lesson", "Requests", "Of those, with no count", "Tokens read", "Tokens written"
    )
    print("|---|---|---|---|---|")
    for name, row in rows.items():
        print_row(name, *(f"{number:,}" for number in row))


if __name__ == "__main__":
    main()
