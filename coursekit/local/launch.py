"""One server process for all kernels: started by the first that needs it, gone after the last.

Everything rests on file locks, because the system frees them however a process ends. The server
holds one while it lives, and so does each of its users.
"""

import hashlib
import json
import os
import secrets
import subprocess
import sys
import threading
import time
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

from coursekit import settings
from coursekit.errors import CoursekitError
from coursekit.local import models
from coursekit.notices import notify

START_SECONDS = 180
LINGER_SECONDS = 10  # long enough to outlast the restart of a kernel

_leases: dict[Path, FileLock] = {}


@dataclass(frozen=True)
class Address:
    url: str
    key: str


def ensure_server() -> Address:
    """The address of the running server for the current model."""
    if url := models.shared_server():
        return Address(url.rstrip("/"), os.environ.get("COURSEKIT_SERVER_KEY", "none"))
    if obstacle := models.obstacle():
        raise CoursekitError(obstacle)
    model = models.current()
    room = room_for(model)
    with FileLock(room / "door.lock"):
        take_lease(room)
        if not is_held(room / "server.lock"):
            notify(f"Loading {model.name} on this computer")
            start(model, room)
        return wait_for_address(room)


def room_for(model: models.Model) -> Path:
    """A private folder for the locks, the address and the log of one model's server."""
    identity = f"{model.path} {model.path.stat().st_mtime_ns}"
    room = settings.home() / "servers" / hashlib.sha256(identity.encode()).hexdigest()[:12]
    room.mkdir(mode=0o700, parents=True, exist_ok=True)
    return room


def take_lease(room: Path) -> None:
    if room not in _leases:
        while _leases:  # let go of the server of a model that is no longer the chosen one
            _leases.popitem()[1].release()
        _leases[room] = FileLock(room / f"{os.getpid()}.user", thread_local=False)
        _leases[room].acquire()


def is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            return False
    except Timeout:
        return True


def start(model: models.Model, room: Path) -> None:
    """Start the server apart from this process, so that interrupting a cell leaves it alone."""
    for left_over in ("address.json", "alive", "fault.txt"):
        (room / left_over).unlink(missing_ok=True)
    with (room / "server.log").open("wb") as log:
        server = subprocess.Popen(
            # -P: a learner's own json.py or random.py must not stand in for Python's.
            [sys.executable, "-P", "-m", "coursekit.local.launch", model.path, room],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    threading.Thread(target=server.wait, daemon=True).start()
    while server.returncode is None and not (room / "alive").exists():
        time.sleep(0.05)


def wait_for_address(room: Path) -> Address:
    deadline = time.monotonic() + START_SECONDS
    while is_held(room / "server.lock") and time.monotonic() < deadline:
        if (room / "address.json").exists():
            return Address(**json.loads((room / "address.json").read_bytes()))
        time.sleep(0.1)
    if (room / "fault.txt").exists():
        raise CoursekitError((room / "fault.txt").read_text("utf-8"))
    raise CoursekitError(
        "The local model's server did not start. Close other programs to free some memory, and "
        f"try again. Its log is {room / 'server.log'}."
    )


def serve_while_used(model: models.Model, room: Path) -> None:
    """The life of the server process."""
    with FileLock(room / "server.lock", timeout=2):
        (room / "alive").touch()
        from coursekit.local.engine import Engine
        from coursekit.local.server import Server
        from coursekit.local.warming import start_warming

        try:
            server = Server(Engine(model), port=0, key=secrets.token_urlsafe())
        except CoursekitError as fault:
            (room / "fault.txt").write_text(str(fault), "utf-8")
            return
        threading.Thread(target=server.serve_forever, daemon=True).start()
        start_warming(server)
        partial = room / "address.partial"
        partial.write_text(json.dumps(asdict(Address(server.url, server.key))))
        partial.replace(room / "address.json")
        last_used = time.monotonic()
        while True:
            time.sleep(1)
            with FileLock(room / "door.lock"):
                if has_users(room):
                    last_used = time.monotonic()
                elif time.monotonic() - last_used > LINGER_SECONDS:
                    (room / "address.json").unlink(missing_ok=True)
                    os._exit(0)  # frees both locks at once, so nobody finds a dying server


def has_users(room: Path) -> bool:
    for lease in room.glob("*.user"):
        if is_held(lease):
            return True
        lease.unlink(missing_ok=True)
    return False


if __name__ == "__main__":
    serve_while_used(models.Model(Path(sys.argv[1])), Path(sys.argv[2]))
