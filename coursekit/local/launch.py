"""One server process for all kernels: started by the first that needs it, gone after the last."""

import os
import subprocess
import sys
import time
from functools import lru_cache
from pathlib import Path
from threading import Thread

from filelock import FileLock, Timeout

from coursekit import CoursekitError, notices, settings
from coursekit.local import models

LINGER_SECONDS = 10  # long enough to outlast the restart of a kernel
READY = " is ready"  # ends the file "status" once the whole address is there
NO_START = (
    "The local model's server did not start. Close other programs to free some memory."
)


def ensure_server() -> list[str]:
    """The address and the key of the running server for the current model."""
    if url := models.shared_server():
        return [url.rstrip("/"), os.environ.get("COURSEKIT_SERVER_KEY", "none")]
    model = models.current()
    room = settings.home() / "servers" / f"{model.stem}-{model.stat().st_mtime_ns}"
    room.mkdir(
        mode=0o700, parents=True, exist_ok=True
    )  # private, since it holds the key
    with FileLock(room / "door.lock"):
        lease(room).acquire()
        if not is_held(room / "server.lock"):
            start(model, room)
        while is_held(room / "server.lock"):
            if (status := (room / "status").read_text("utf-8")).endswith(READY):
                return status.removesuffix(READY).split()
            time.sleep(0.1)
        raise CoursekitError((room / "status").read_text("utf-8"))


@lru_cache(
    maxsize=1
)  # choosing another model drops this lock, and so lets the old server go
def lease(room: Path) -> FileLock:
    return FileLock(room / f"{os.getpid()}.user", thread_local=False)


def is_held(lock: Path) -> bool:
    """The server and each user hold a lock, which the system frees however a process ends."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def start(model: Path, room: Path) -> None:
    notices.notify(f"Loading {models.name_of(model)} on this computer")
    (room / "status").write_text(
        f"{NO_START} Its log is {room / 'server.log'}.", "utf-8"
    )
    # -P: a learner's own json.py or random.py must not stand in for Python's.
    command = [sys.executable, "-P", "-m", __name__, str(model), str(room)]
    with (room / "server.log").open(
        "wb"
    ) as log:  # In its own session, it outlives an interrupt.
        server = subprocess.Popen(
            command, stdout=log, stderr=log, start_new_session=True
        )
    while server.poll() is None and not is_held(room / "server.lock"):
        time.sleep(0.05)


def serve_while_used(model: Path, room: Path) -> None:
    from coursekit.local import server

    front = server.Server(
        server.Engine(model), ("127.0.0.1", 0), key="", queue=12, origins=[]
    )
    Thread(target=front.serve_forever, daemon=True).start()
    (room / "status").write_text(f"{front.url} {front.key}{READY}")
    idle_seconds = 0
    while True:
        time.sleep(1)
        with FileLock(room / "door.lock"):
            idle_seconds = (
                0 if any(map(is_held, room.glob("*.user"))) else idle_seconds + 1
            )
            if idle_seconds > LINGER_SECONDS:
                os._exit(0)  # frees both locks at once, so nobody finds a dying server


if __name__ == "__main__":
    model, room = map(Path, sys.argv[1:])
    with FileLock(room / "server.lock", timeout=2):
        try:
            serve_while_used(model, room)
        except CoursekitError as fault:
            (room / "status").write_text(str(fault), "utf-8")
