"""One server process for all kernels: started by the first, and gone after the last.

They meet in a folder, by way of file locks, which the system frees however a process
ends. The folder holds:

    door.lock     held by whoever is starting, joining or stopping the server
    server.lock   held by the server for as long as it lives
    PID.user      held by each process that uses the server
    status        the server's address and key, or why it did not start
"""

import os
import sys
import time
from functools import lru_cache
from pathlib import Path
from threading import Thread
from typing import NamedTuple

from filelock import FileLock, Timeout

from coursekit import notices, settings
from coursekit.errors import CoursekitError
from coursekit.local import detached, models

LINGER_SECONDS = 10  # long enough to outlast the restart of a kernel
READY = " is ready"  # ends the status, to show that the whole address is there


class Address(NamedTuple):
    """Where a server listens, and the key that it wants."""

    url: str
    key: str


def ensure_server() -> Address:
    """Give the address of the current model's server, and start it if need be."""
    shared = models.shared_server()
    if shared:
        key = os.environ.get("COURSEKIT_SERVER_KEY", "none")
        return Address(shared.rstrip("/"), key)

    model = models.current()
    folder = settings.home() / "servers" / f"{model.stem}-{model.stat().st_mtime_ns}"
    # It is private, since it holds the key.
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    with FileLock(folder / "door.lock"):
        lease(folder).acquire()
        address = wait_until_ready(folder)
        if address is None:
            start(model, folder)
            address = wait_until_ready(folder)
        if address is None:
            raise CoursekitError(why_it_ended(folder))
        return address


@lru_cache(maxsize=1)
def lease(folder: Path) -> FileLock:
    """Give the lock by which this process keeps a server alive.

    Only the latest is kept, so choosing another model lets the old server go.
    """
    return FileLock(folder / f"{os.getpid()}.user", thread_local=False)


def is_held(lock: Path) -> bool:
    """Whether anyone holds this lock."""
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def start(model: Path, folder: Path) -> None:
    """Start the server's process, and wait until it holds its lock or has ended."""
    notices.notify(f"Loading {models.name_of(model)} on this computer")
    log = folder / "server.log"
    # This stays if the system kills the server before it can say anything.
    (folder / "status").write_text(
        f"The local model's server did not start. {models.how_to_save_memory(model)} "
        f"Its log is {log}.",
        "utf-8",
    )

    # With -P, a learner's own json.py or random.py cannot stand in for Python's.
    command = [sys.executable, "-P", "-m", __name__, str(model), str(folder)]
    pid = detached.start(command, log)
    while detached.is_running(pid) and not is_held(folder / "server.lock"):
        time.sleep(0.05)


def wait_until_ready(folder: Path) -> Address | None:
    """Give the server's address once it has loaded the model, or None if none runs."""
    while is_held(folder / "server.lock"):
        status = (folder / "status").read_text("utf-8")
        if status.endswith(READY):
            url, key = status.removesuffix(READY).split()
            return Address(url, key)
        time.sleep(0.1)
    return None


def why_it_ended(folder: Path) -> str:
    """Give the fault of a server that has ended."""
    status = (folder / "status").read_text("utf-8")
    if status.endswith(READY):  # That is no fault, and it holds the key.
        return "The local model's server stopped just after it started. Try again."
    return status


def serve_while_used(model: Path, folder: Path) -> None:
    """Be the server's process: load the model, and serve until nobody uses it."""
    from coursekit.local.engine import Engine
    from coursekit.local.server import Server

    with FileLock(folder / "server.lock", timeout=2):
        try:
            server = Server(Engine(model), ("127.0.0.1", 0))
        except CoursekitError as fault:
            (folder / "status").write_text(str(fault), "utf-8")
            return

        Thread(target=server.serve_forever, daemon=True).start()
        (folder / "status").write_text(f"{server.url} {server.key}{READY}", "utf-8")
        exit_when_unused(folder)


def exit_when_unused(folder: Path) -> None:
    """End this process when no user has held a lease for a while."""
    idle_seconds = 0
    while True:
        time.sleep(1)
        with FileLock(folder / "door.lock"):
            is_used = any(is_held(user) for user in folder.glob("*.user"))
            idle_seconds = 0 if is_used else idle_seconds + 1
            if idle_seconds > LINGER_SECONDS:
                # This frees both locks at once, so nobody finds a dying server.
                os._exit(0)


if __name__ == "__main__":
    serve_while_used(model=Path(sys.argv[1]), folder=Path(sys.argv[2]))
