"""Start the room as a teacher does, for tests and for its benchmark."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Thread

from coursekit.folder.originals import PROJECT

READY = "Ctrl-C stops the room."


@dataclass
class RunningRoom:
    process: subprocess.Popen
    printed: str  # as it started
    link: str
    board_link: str

    @property
    def base(self):
        return self.link.partition("/join/")[0]

    @property
    def port(self):
        return int(re.search(r"http://127\.0\.0\.1:(\d+)", self.printed)[1])

    @property
    def secret(self):
        return self.board_link.partition("#")[2]


@contextmanager
def running_room(site, folder, *options, port=0, env=None):
    """Give a room on this computer alone. It ends by `kill -9`."""
    command = [sys.executable, "-X", "utf8", "-m", "coursekit", "room", str(site)]
    command += ["--dir", str(folder), "--host", "127.0.0.1", "--port", str(port)]
    process = subprocess.Popen(
        [*command, *options],
        cwd=PROJECT,
        env=env,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    )
    try:
        printed = ""
        while READY not in printed:
            line = process.stdout.readline()
            assert line, f"The room stopped: {printed}"
            printed += line
        Thread(target=process.stdout.read, daemon=True).start()  # Or the pipe fills.

        link = re.search(r"Learners join at: (\S+)", printed)[1]
        board_link = re.search(r"Your board: (\S+)", printed)[1]
        yield RunningRoom(process, printed, link, board_link)
    finally:
        process.kill()
        process.wait()


def small_site(folder, lessons=2):
    """Give a made-up site of one page, whose lessons have three exercises each."""
    entries = []
    for number in (f"{each:02}" for each in range(lessons)):
        entry = {"number": number, "title": f"Lesson {number}", "address": "index.html"}
        entry["exercises"] = [f"{number}.{place}" for place in (1, 2, 3)]
        entries.append(entry)

    folder.mkdir()
    (folder / "course.json").write_text(json.dumps({"lessons": entries}))
    (folder / "index.html").write_text("<h1>The first lesson</h1>")
    return folder


def event(exercise, outcome, at=None):
    """Give an event as a learner sends it."""
    at = at or datetime.now(UTC).isoformat()
    return {"exercise": exercise, "outcome": outcome, "at": at}
