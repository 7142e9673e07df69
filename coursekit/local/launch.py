"""One server process for all kernels: started by the first that needs it, gone after the last.

The server and each of its users hold a file lock, which the system frees however a process ends.
"""

import os
import secrets
import subprocess
import sys
import threading
import time
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.local import models
from coursekit.notices import notify

LINGER_SECONDS = 10  # long enough to outlast the restart of a kernel
READY = " is ready"  # ends the file "status" once the whole address is there
NO_START = "The local model's server did not start. Close other programs to free some memory."


class Address(NamedTuple):
    url: str
    key: str


def ensure_server() -> Address:
    """The address of the running server for the current model."""
    if url := models.shared_server():
        return Address(url.rstrip("/"), os.environ.get("COURSEKIT_SERVER_KEY", "none"))
    if obstacle := models.obstacle():
        raise CoursekitError(obstacle)
    model = models.current()
    room = settings.home() / "servers" / f"{model.path.stem}-{model.path.stat().st_mtime_ns}"
    room.mkdir(mode=0o700, parents=True, exist_ok=True)  # private, since it holds the key
    with FileLock(room / "door.lock"):
        lease(room).acquire()
        if not is_held(room / "server.lock"):
            start(model, room)
        while is_held(room / "server.lock"):
            if (status := (room / "status").read_text("utf-8")).endswith(READY):
                return Address(*status.removesuffix(READY).split())
            time.sleep(0.1)
        raise CoursekitError((room / "status").read_text("utf-8"))


@lru_cache(maxsize=1)  # choosing another model drops this lock, and so lets the old server go
def lease(room: Path) -> FileLock:
    return FileLock(room / f"{os.getpid()}.user", thread_local=False)


def is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def start(model: models.Model, room: Path) -> None:
    notify(f"Loading {model.name} on this computer")
    (room / "status").write_text(f"{NO_START} Its log is {room / 'server.log'}.", "utf-8")
    with (room / "server.log").open("wb") as log:
        server = subprocess.Popen(
            # -P: a learner's own json.py or random.py must not stand in for Python's.
            [sys.executable, "-P", "-m", "coursekit.local.launch", model.path, room],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,  # interrupting a cell must not stop it
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    threading.Thread(target=server.wait, daemon=True).start()
    while server.returncode is None and not is_held(room / "server.lock"):
        time.sleep(0.05)


def serve_while_used(model: models.Model, room: Path) -> None:
    from coursekit.local.engine import Engine
    from coursekit.local.server import Server

    server = Server(Engine(model), ("127.0.0.1", 0), secrets.token_urlsafe(), queue=12, origins=[])
    threading.Thread(target=server.serve_forever, daemon=True).start()
    (room / "status").write_text(f"{server.url} {server.key}{READY}")
    idle_seconds = 0
    while True:
        time.sleep(1)
        with FileLock(room / "door.lock"):
            idle_seconds = 0 if any(map(is_held, room.glob("*.user"))) else idle_seconds + 1
            if idle_seconds > LINGER_SECONDS:
                for file in room.glob("*.user"):
                    file.unlink(missing_ok=True)
                os._exit(0)  # frees both locks at once, so nobody finds a dying server


if __name__ == "__main__":
    model_file, room = map(Path, sys.argv[1:])
    with FileLock(room / "server.lock", timeout=2):
        try:
            serve_while_used(models.Model(model_file), room)
        except CoursekitError as fault:
            (room / "status").write_text(str(fault), "utf-8")
