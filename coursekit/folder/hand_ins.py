"""Find the learners in what a class handed in, or in the folder of a live room.

Each progress file is one row, named after the file, folder or zip that was handed in.
A room keeps each learner's name beside their progress file.
"""

import os
import re
from codecs import BOM_UTF8
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo

from pydantic import AwareDatetime, BaseModel, ValidationError

from coursekit.errors import CoursekitError
from coursekit.folder.progress import FILE, Progress, read_file
from coursekit.folder.unpack import Item, Parts, is_zip, items_in, parts_of
from coursekit.support.text import printable

ENDINGS = re.compile(r"(?i)(\.(zip|jsonl?|txt|rar|7z|tar|gz))+$")
# Names that the course, macOS or GitHub chose, and copies such as "progress (1)".
NOBODYS_NAME = re.compile(
    r"(?i)(progress|my-lessons|work|archive|.+-main|.+-master)([ ()\d-]|copy)*"
)
JOINERS = "\u200c\u200d"  # Persian names and emoji are written with these.

# A room's folder holds room.json, and learners/7/learner.json for its seventh learner.
ROOM_FILE = "room.json"
MEMBERS = "learners"
MEMBER_FILE = "learner.json"
MAX_MEMBER_BYTES = 2_000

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

    def rooms(self) -> set[Parts]:
        """Give the folders of the rooms in this, unless they lie in a further zip."""
        paths = {item.parts for item in self.items}
        folders = {folder for parts in paths for folder in on_the_way_to(parts)}
        return {
            folder
            for folder in folders
            if (*folder, ROOM_FILE) in paths
            and (*folder, MEMBERS) in folders
            and not any(is_zip(name) for name in folder)
        }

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
        given = HandIn(path, items_in(path))
        rooms = given.rooms()
        if not rooms:
            hand_ins.append(given)
            continue

        learners += learners_of_rooms(given, rooms)
        rest = [
            item for item in given.items if rooms.isdisjoint(on_the_way_to(item.parts))
        ]
        if any(not item.is_folder for item in rest):
            hand_ins.append(HandIn(path, rest))

    if len(hand_ins) == 1:
        hand_ins = split_class(hand_ins[0])
    for hand_in in hand_ins:
        learners += learners_in(hand_in)

    # Namesakes may be two people, so each goes by their whole path.
    names = Counter(learner.name for learner in learners)
    for learner in learners:
        if names[learner.name] > 1:
            learner.name = told_apart(learner)
        learner.name = printable(learner.name, keep=JOINERS)
    return learners


def told_apart(learner: Learner) -> str:
    """A hand-in's path has the name in it, but a room's has only a number."""
    if learner.path.parent.name == MEMBERS and learner.path.name.isdigit():
        return f"{learner.name} ({learner.path})"
    return str(learner.path)


def on_the_way_to(parts: Parts) -> list[Parts]:
    """Give (), ("a",) and ("a", "b") for ("a", "b")."""
    return [parts[:length] for length in range(len(parts) + 1)]


def learners_of_rooms(given: HandIn, rooms: set[Parts]) -> list[Learner]:
    """Give the rooms' learners by name, without those whom the teacher removed."""
    progresses = {item.parts: item.progress for item in given.found()}
    learners = []
    for folder, content in member_files(given, rooms).items():
        path = given.path.joinpath(*folder)
        progress = progresses.get((*folder, FILE)) or Progress()
        try:
            member = Member.model_validate_json(content.removeprefix(BOM_UTF8))
        except ValidationError:
            progress.fault = f"Their name is lost, as {MEMBER_FILE} cannot be read."
            learners.append(Learner(f"Learner {path.name}", path, progress))
            continue

        if not progress.last_active and not progress.fault:  # They have only joined.
            progress.last_active = f"{member.joined.astimezone():%Y-%m-%d %H:%M}"
        if member.status != "removed":
            learners.append(Learner(member.name, path, progress))
    return sorted(learners, key=lambda learner: learner.name.casefold())


def member_files(given: HandIn, rooms: set[Parts]) -> dict[Parts, bytes]:
    """Give each learner.json by its folder. One that cannot be read is empty."""
    homes = {(*room, MEMBERS) for room in rooms}
    contents = {}
    for item in given.items:
        if item.parts[:-2] in homes and item.parts[-1] == MEMBER_FILE:
            contents[item.parts[:-1]] = b""

    if given.path.is_dir():
        for folder in contents:
            with suppress(CoursekitError, OSError):
                contents[folder] = read_file(given.path.joinpath(*folder, MEMBER_FILE))
        return contents

    with ZipFile(given.path) as archive:
        packed = {parts_of(each): each for each in archive.infolist()}
        for folder in contents:
            contents[folder] = unpacked(archive, packed[(*folder, MEMBER_FILE)])
    return contents


def unpacked(archive: ZipFile, file: ZipInfo) -> bytes:
    # Python unpacks the other kinds with no bound, however little is asked for.
    if file.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        return b""
    try:
        with archive.open(file) as opened:
            return opened.read(MAX_MEMBER_BYTES)
    except Exception:  # A damaged or locked zip raises errors of many kinds.
        return b""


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
