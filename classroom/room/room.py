"""What a room knows: its secrets, its door and its learners. All are in one folder."""

import hashlib
import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field

from classroom.room import files
from classroom.room.learner import Learner
from classroom.room.limits import MAX_LEARNERS, MAX_ON_BOARD
from classroom.room.names import clean_name, unused_name
from classroom.room.refusals import Refusal
from coursekit.errors import CoursekitError
from coursekit.folder.hand_ins import MEMBER_FILE, MEMBERS, ROOM_FILE, Member

# People copy the code from a projector, so none of these looks like another.
CODE_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"
CODE_LENGTH = 8

BUDGET_FILE = "budget.sqlite"
NEW_LINKS = "The room then gets new links, and keeps its learners."
JOINS_AGAIN = "That learner then has to join again."


def new_code() -> str:
    return "".join(secrets.choice(CODE_CHARACTERS) for _ in range(CODE_LENGTH))


class Settings(BaseModel):
    code: str = Field(default_factory=new_code, pattern=r"^[A-Za-z0-9-]+$")
    # An empty secret would let in whoever has no cookie.
    board_secret: str = Field(default_factory=secrets.token_urlsafe, min_length=16)
    is_open: bool = True
    # What --budget and --each last said.
    given_for_class: int | None = None
    given_for_each: int | None = None
    first_address: str | None = None  # where the first learner joined


class Room:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.lock = threading.Lock()
        if not (folder / ROOM_FILE).exists():
            files.save(folder / ROOM_FILE, Settings())
        self.settings = files.load(folder / ROOM_FILE, Settings, if_deleted=NEW_LINKS)
        (folder / MEMBERS).mkdir(exist_ok=True)

        self.by_id: dict[int, Learner] = {}
        self.by_token: dict[str, Learner] = {}
        for file in folder.glob(f"{MEMBERS}/*/{MEMBER_FILE}"):
            member = files.load(file, Member, if_deleted=JOINS_AGAIN)
            self.seat(Learner(file.parent, member))

    def seat(self, learner: Learner) -> None:
        self.by_id[learner.member.id] = learner
        self.by_token[learner.member.token_hash] = learner

    def change(self, **settings: object) -> None:
        with self.lock:
            changed = self.settings.model_copy(update=settings)
            files.save(self.folder / ROOM_FILE, changed)
            self.settings = changed

    def learners(self) -> list[Learner]:
        """Give all but the removed, in the order in which they joined."""
        everyone = [self.by_id[number] for number in sorted(self.by_id.copy())]
        return [each for each in everyone if each.member.status != "removed"]

    def holder_of(self, token: str) -> Learner | None:
        """Give the token's learner, unless they have left or were removed."""
        learner = self.by_token.get(hash_of(token))
        if learner and learner.member.status == "joined":
            return learner
        return None

    def admit(self, typed_name: str) -> tuple[Learner, str]:
        """Give a new learner and their token, of which only a hash is kept."""
        name = clean_name(typed_name)
        token = f"room-{secrets.token_urlsafe(24)}"
        with self.lock:
            self.require_a_place()
            others = [learner.member.name for learner in self.learners()]
            member = Member(
                id=self.next_id(),
                name=unused_name(name, others),
                token_hash=hash_of(token),
                joined=datetime.now(UTC),
            )

            folder = self.folder / MEMBERS / str(member.id)
            folder.mkdir()
            files.save(folder / MEMBER_FILE, member)
            learner = Learner(folder, member)
            self.seat(learner)
        return learner, token

    def next_id(self) -> int:
        """Skip a folder that a crash left with no learner, or that lost its file."""
        number = max(self.by_id, default=0) + 1
        while (self.folder / MEMBERS / str(number)).exists():
            number += 1
        return number

    def require_a_place(self) -> None:
        if not self.settings.is_open:
            message = "The room's door is closed. Ask your teacher to open it."
            raise Refusal(403, "door_closed", message)

        statuses = [learner.member.status for learner in self.learners()]
        if statuses.count("joined") >= MAX_LEARNERS or len(statuses) >= MAX_ON_BOARD:
            message = (
                f"The room is full: it takes {MAX_LEARNERS} at once, and "
                f"{MAX_ON_BOARD:,} with those who have left. Tell your teacher."
            )
            raise Refusal(403, "room_full", message)


def hash_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def is_same(given: str, secret: str) -> bool:
    """Compare in a time that tells nothing of the secret."""
    return secrets.compare_digest(given.encode(), secret.encode())


@contextmanager
def open_room(folder: Path) -> Iterator[Room]:
    """Give the folder's room, or a new one. No other program can open it meanwhile."""
    # A teacher deletes either file to start that part afresh.
    is_room = (folder / ROOM_FILE).exists() or (folder / BUDGET_FILE).exists()
    if not is_room and any(folder.glob("[!.]*")):
        raise CoursekitError(
            f"{folder} holds something other than a room. "
            "Give --dir a new or empty folder."
        )

    folder.mkdir(parents=True, exist_ok=True)
    if not is_room:
        folder.chmod(0o700)
        # Wherever the folder is, git then leaves its names and secrets out.
        files.write_to_disk(folder / ".gitignore", "\n*\n", "a")

    try:
        held = FileLock(folder / ".lock").acquire(timeout=0)
    except Timeout:
        raise CoursekitError(
            f"A room is already running on {folder}. Stop it with Ctrl-C in its "
            "terminal, or give a second class its own --dir and --port."
        ) from None
    with held:
        yield Room(folder)
