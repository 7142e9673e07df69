"""Keep on disk what the model has read, so that a new server need not read it again.

llama.cpp can save a slot's state to a file, and restore it in a moment. A file is named
for all that made it and for what it holds, so that no other can be taken for it:

    FINGERPRINT-PROMPT-CHECKSUM.slot

A file holds its prompt's words. So only the prompts of `fixed_prompts.py` come here.
"""

import hashlib
import os
import secrets
from contextlib import suppress
from pathlib import Path

from coursekit.local import models
from coursekit.local.engine import Ask, Engine, fingerprint
from coursekit.support.protocol import Refusal

# About 7,000 tokens. The files that were used longest ago go first.
MAX_BYTES = 500_000_000


class SlotCache:
    """Fills an engine's slots from files. Any fault in a file costs only time."""

    def __init__(self, engine: Engine) -> None:
        self.folder = engine.slots_folder
        self.fingerprint = engine.fingerprint
        self.loaded: dict[int, list[str]] = {}
        self.can_save = True

    def load(self, slot: int, prompts: list[str], ask: Ask) -> None:
        """Have a slot hold the last of `prompts`. Each builds on the one before it.

        A slot that was given them last time is left alone, with all it has read since.
        """
        # It is forgotten meanwhile, since a client that leaves stops the work halfway.
        last_time = self.loaded.pop(slot, None)
        if prompts and prompts != last_time and self.can_save:
            self.fill(slot, prompts, ask)
        self.loaded[slot] = prompts

    def fill(self, slot: int, prompts: list[str], ask: Ask) -> None:
        """Restore the last of `prompts`, or have the model read it and save it."""
        if not prompts:
            # Nothing that a user sent may be left in a slot that will be saved.
            ask(f"/slots/{slot}?action=erase", {"id_slot": slot})
            return

        *earlier, prompt = prompts
        if self.restore(slot, prompt, ask):
            return

        self.fill(slot, earlier, ask)
        ask("/completion", {"prompt": prompt, "id_slot": slot, "n_predict": 0})
        self.save(slot, prompt, ask)

    def restore(self, slot: int, prompt: str, ask: Ask) -> bool:
        """Put a prompt's file into a slot, and say whether that worked."""
        for file in self.folder.glob(f"{self.stem(prompt)}-*.slot"):
            # llama.cpp would take a damaged file, and then write nonsense.
            if is_sound(file):
                with suppress(Refusal):
                    ask(f"/slots/{slot}?action=restore", {"filename": file.name})
                    return True
            delete(file)
        return False

    def save(self, slot: int, prompt: str, ask: Ask) -> None:
        """Save a slot that has just read `prompt`. Only a whole file is named."""
        unfinished = self.folder / f"{secrets.token_hex(8)}.unfinished"
        try:
            ask(f"/slots/{slot}?action=save", {"filename": unfinished.name})
            name = f"{self.stem(prompt)}-{checksum(unfinished)}.slot"
            unfinished.replace(self.folder / name)
        except ConnectionError:
            raise  # The client has left, which says nothing about the disk.
        except (Refusal, OSError):
            self.can_save = False
            delete(unfinished)
        finally:
            trim(self.folder)

    def stem(self, prompt: str) -> str:
        """Give the start of the name of a prompt's file."""
        digest = hashlib.sha256(prompt.encode()).hexdigest()
        return f"{self.fingerprint}-{digest[:16]}"


def has_files_for(model: Path) -> bool:
    """Whether anything is saved that a new server of this model could use."""
    return any(models.slots_folder().glob(f"{fingerprint(model)}-*.slot"))


def checksum(file: Path) -> str:
    """Give a short hash of a file's contents."""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()[:16]


def is_sound(file: Path) -> bool:
    """Whether a file still holds what its name says. This counts as a use of it."""
    with suppress(OSError):
        os.utime(file)
    try:
        return file.stem.endswith(checksum(file))
    except OSError:
        return False


def trim(folder: Path) -> None:
    """Delete the files that were used longest ago, until the rest fit `MAX_BYTES`."""
    found = []
    for file in folder.glob("*"):
        # Another server may be trimming too.
        with suppress(OSError):
            status = file.stat()
            found.append((status.st_mtime_ns, status.st_size, file))

    total = 0
    for _, size, file in sorted(found, reverse=True):
        total += size
        if total > MAX_BYTES:
            delete(file)


def delete(file: Path) -> None:
    """Delete a file if that can be done. Another server may have it open."""
    with suppress(OSError):
        file.unlink()
