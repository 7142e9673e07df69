"""Start a process that outlives a notebook's kernel."""

import subprocess
import sys
from pathlib import Path

import psutil

# On Windows, a process whose starter has no console would open a window of its own.
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)

GO_BETWEEN = """
import subprocess, sys

flags, *command = sys.argv[1:]
process = subprocess.Popen(
    command, stdout=sys.stderr, start_new_session=True, creationflags=int(flags)
)
print(process.pid)
"""


def start(command: list[str], log: Path) -> int:
    """Start `command` with all its output going to `log`, and give its process id.

    On Windows, a kernel that restarts kills all its descendants. So a go-between starts
    the command and ends at once, which leaves no line of descent. Elsewhere, a session
    of its own keeps the command from an interrupt that was meant for a cell.
    """
    with log.open("wb") as output:
        printed = subprocess.check_output(
            [sys.executable, "-I", "-c", GO_BETWEEN, str(NO_WINDOW), *command],
            stdin=subprocess.DEVNULL,
            stderr=output,
            creationflags=NO_WINDOW,
        )
    return int(printed)


def is_running(pid: int) -> bool:
    """Whether a process that `start` gave is still at work."""
    try:
        # In a container, nothing may ever clear away a process that has ended.
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
