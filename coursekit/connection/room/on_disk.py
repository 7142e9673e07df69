"""Keep the seat in a hidden folder, and send its events in the background.

Each event is a file until the room has it. Several kernels may send the same one, and
the room counts it once.
"""

import dataclasses
import hashlib
import json
import shutil
import threading
import time
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from pydantic import TypeAdapter

from coursekit import CoursekitError, settings
from coursekit.connection.room import api
from coursekit.connection.room.seat import Event, Keeper, Seat
from coursekit.folder.files import write_whole

EVENTS_AT_ONCE = 200
NEVER_AGAIN = (400, 413)  # The room would always refuse these events.
RETRY_SECONDS = 3.0

# The folders whose events a thread of this process is sending.
_sending: set[Path] = set()
_sending_lock = threading.Lock()


def own_folder() -> Path:
    """Give the folder beside the course's `.env`, and so outside the lessons."""
    named = settings.named_file()
    return (named.parent if named else settings.project_folder()).absolute() / ".room"


class OnDisk(Keeper):
    """The keeper of an installed course."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = folder / "seat.json"

    def seat(self) -> Seat | None:
        if not settings.is_file(self.file):
            return None
        with self.lock():  # Windows cannot replace a file that is being read.
            return self.read()

    def replace(self, old: Seat | None, new: Seat | None) -> bool:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self.lock():
            if self.read() != old:
                return False

            if new is None:
                self.file.unlink(missing_ok=True)
            else:
                (self.folder / ".gitignore").write_text("*\n")
                write_whole(self.file, json.dumps(dataclasses.asdict(new)).encode())

        if old and (new is None or new.token != old.token):
            shutil.rmtree(self.outbox(old), ignore_errors=True)
        return True

    def send(self, seat: Seat, event: Event) -> None:
        name = f"{event['at']} {event['exercise']} {event['outcome']}.json"
        file = self.outbox(seat) / name.replace(":", "")  # Windows allows no colon.
        write_whole(file, json.dumps(event).encode())
        self.start_sending()

    def can_reach(self, address: str) -> bool:
        return True

    def lock(self) -> AbstractContextManager[object]:
        from filelock import FileLock  # slow to import, and most never join a room

        return FileLock(self.folder / "lock")

    def read(self) -> Seat | None:
        try:
            return TypeAdapter(Seat).validate_json(self.file.read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def outbox(self, seat: Seat) -> Path:
        """Give this seat's own folder of events, so that no later room gets them."""
        digest = hashlib.sha256(seat.token.encode()).hexdigest()
        return self.folder / f"outbox-{digest[:16]}"

    def waiting(self) -> list[Path]:
        """Give the files of the events that the room has yet to get, oldest first."""
        seat = self.seat()
        if seat is None or seat.is_removed:
            return []
        return sorted(self.outbox(seat).glob("*.json"))

    def start_sending(self) -> None:
        """Start a thread that sends whatever waits, unless one is running."""
        with _sending_lock:
            if self.folder in _sending or not self.waiting():
                return
            _sending.add(self.folder)
        threading.Thread(target=self.keep_sending, name="room", daemon=True).start()

    def keep_sending(self) -> None:
        """Send until nothing waits."""
        while True:
            try:
                # In the lock, or an event that comes just now would find no thread.
                with _sending_lock:
                    if not self.waiting():
                        _sending.remove(self.folder)
                        return
                self.send_oldest()
            except (CoursekitError, OSError):
                time.sleep(RETRY_SECONDS)

    def send_oldest(self) -> None:
        """Make one request. Raise if its events must be sent again."""
        seat = self.seat()
        if seat is None:
            return

        files = sorted(self.outbox(seat).glob("*.json"))[:EVENTS_AT_ONCE]
        try:
            api.send(seat, events_in(files))
        except api.NotInRoom:
            self.replace(seat, dataclasses.replace(seat, is_removed=True))
        except api.RoomRefused as refusal:
            if refusal.status not in NEVER_AGAIN:
                raise

        for file in files:
            file.unlink(missing_ok=True)


def events_in(files: list[Path]) -> list[Event]:
    events = []
    for file in files:
        # Another kernel has sent it, or a power cut has emptied it.
        with suppress(FileNotFoundError, ValueError):
            events.append(json.loads(file.read_bytes()))
    return events
