"""Find the learners in what a class handed in, or in the folder of a live room.

Each progress file is one row, named after the file, folder or zip that was handed in.
A room keeps each learner's name beside their progress file.
"""

import os
import re
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, BaseModel, ValidationError

from coursekit.errors import CoursekitError
from coursekit.folder.progress import Progress, read_file, read_progress
from coursekit.folder.unpack import Item, is_zip, items_in
from coursekit.support.text import printable

ENDINGS = re.compile(r"(?i)(\.(zip|jsonl?|txt|rar|7z|tar|gz))+$")
# Names that the course, macOS or GitHub chose, and copies such as "progress (1)".
NOBODYS_NAME = re.compile(
    r"(?i)(progress|my-lessons|work|archive|.+-main|.+-master)([ ()\d-]|copy)*"
)

# A room's folder holds room.json, and learners/7/learner.json for its seventh learner.
ROOM_FILE = "room.json"
MEMBERS = "learners"
MEMBER_FILE = "learner.json"

Status = Literal["joined", "left", "removed"]


class Member(BaseModel):
    """Who a learner in a room is."""

    id: int
    name: str
    token_hash: str
    joined: AwareDatetime
    status: Status = "joined"


@dataclass
class HandIn:
    """A file, folder or zip, with all that is in it."""

    path: Path
    items: list[Item]

    def found(self) -> list[Item]:
        """Give the progress files."""
        return [item for item in self.items if item.progress]

    def entries(self) -> list["HandIn"]:
        """Give what lies directly inside, without loose files such as a notebook."""
        groups: dict[str, list[Item]] = {}
        for item in self.items:
            if item.parts:
                inside = replace(item, parts=item.parts[1:])
                groups.setdefault(item.parts[0], []).append(inside)

        entries = []
        for name, items in sorted(groups.items()):
            is_folder = any(item.is_folder or item.parts for item in items)
            if is_folder or ENDINGS.search(name):
                entries.append(HandIn(self.path / name, items))
        return entries

    def holds_the_course(self) -> bool:
        """Say whether this is a copy of the course, or a folder of its lessons."""
        names = [item.parts[0] for item in self.items if len(item.parts) == 1]
        return any(re.fullmatch(r"start\.py|00-.*\.ipynb", name) for name in names)


@dataclass
class Learner:
    name: str
    path: Path
    progress: Progress


def read_learners(paths: list[Path]) -> list[Learner]:
    """Give a learner for each progress file, and for each hand-in that has none."""
    learners = []
    hand_ins = []
    for path in dict.fromkeys(paths):
        if is_room(path):
            learners += learners_of_room(path)
        else:
            hand_ins.append(HandIn(path, items_in(path)))

    if len(hand_ins) == 1:
        hand_ins = split_class(hand_ins[0])
    for hand_in in hand_ins:
        learners += learners_in(hand_in)

    # Namesakes may be two people, so each goes by their whole path.
    names = Counter(learner.name for learner in learners)
    for learner in learners:
        if names[learner.name] > 1:
            learner.name = told_apart(learner)
        learner.name = printable(learner.name)
    return learners


def told_apart(learner: Learner) -> str:
    """A hand-in's path has the name in it, but a room's has only a number."""
    if is_room(learner.path.parent.parent):
        return f"{learner.name} ({learner.path})"
    return str(learner.path)


def is_room(path: Path) -> bool:
    try:
        return (path / ROOM_FILE).is_file() and (path / MEMBERS).is_dir()
    except OSError:  # The folder cannot be read, which its row will say.
        return False


def learners_of_room(folder: Path) -> list[Learner]:
    """Give a room's learners by name, without those whom the teacher removed."""
    learners = []
    for file in folder.glob(f"{MEMBERS}/*/{MEMBER_FILE}"):
        try:
            member = Member.model_validate_json(read_file(file))
        except ValidationError:
            raise CoursekitError(f"{file} is damaged.") from None

        if member.status != "removed":
            progress = read_progress(file.parent)
            learners.append(Learner(member.name, file.parent, progress))
    return sorted(learners, key=lambda learner: learner.name.casefold())


def split_class(given: HandIn) -> list[HandIn]:
    """Give the hand-ins in a class's folder or zip, or `given` if it is one's own."""
    entries = given.entries()
    if given.holds_the_course():
        return [given]

    if len(entries) == 1:
        # Zipping a folder wraps it, be it a class's or one learner's.
        only = entries[0]
        is_wrapped = is_zip(given.path.name) and not is_zip(only.path.name)
        if is_wrapped and only.holds_the_course():
            return [given]
        if len(only.found()) > 1 or (is_wrapped and len(only.entries()) > 1):
            return split_class(only)

    if any(stem_of(entry.path.name) for entry in entries):
        return entries
    return [given]


def learners_in(hand_in: HandIn) -> list[Learner]:
    name = name_of(hand_in.path)
    found = hand_in.found()
    if not found:
        nothing = Progress(fault="No progress file was found.")
        return [Learner(name, hand_in.path, nothing)]

    learners = []
    for item in found:
        # Several files in one hand-in are told apart by the names on the way to each.
        stems = [stem_of(part) for part in item.parts] if len(found) > 1 else []
        full_name = "/".join(filter(None, [name, *stems]))
        path = hand_in.path.joinpath(*item.parts)
        learners.append(Learner(full_name, path, item.progress or Progress()))
    return learners


def name_of(path: Path) -> str:
    """Give the hand-in's name. For `ann/my-lessons`, that is the folder around it."""
    for part in reversed(Path(os.path.normpath(path.absolute())).parts):
        if stem_of(part):
            return stem_of(part)
    return str(path)


def stem_of(name: str) -> str:
    """Give "ann" for "ann.zip", and "" for a name that is nobody's."""
    stem = ENDINGS.sub("", name)
    return "" if NOBODYS_NAME.fullmatch(stem) else stem
