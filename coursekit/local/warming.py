"""Read the prompts with examples while nobody waits, so that no question has to wait for them."""

import threading
import time
from contextlib import closing

from coursekit.local import prompts
from coursekit.local.draft import EXPLAINING, JUDGING
from coursekit.local.protocol import Function, Json
from coursekit.local.server import Server

PAUSE_SECONDS = 2  # longer than the gap between a call and the request with its result


def start_warming(server: Server) -> None:
    if server.engine.model.is_built_in:
        threading.Thread(target=warm, args=[server], daemon=True).start()


def warm(server: Server) -> None:
    blank = Function(name="")
    texts = {JUDGING: prompts.judging("", blank), EXPLAINING: prompts.explaining([blank])}
    time.sleep(PAUSE_SECONDS)
    for slot, prompt in texts.items():
        while not read_until_wanted(server, {"prompt": prompt, "id_slot": slot, "n_predict": 1}):
            time.sleep(PAUSE_SECONDS)


def read_until_wanted(server: Server, body: Json) -> bool:
    """Whether it got to the end. What it has read stays cached either way."""
    with server.working:
        if server.wanted.is_set():  # somebody has asked since the last try
            server.wanted.clear()
            return False
        with closing(server.engine.events("/completion", body)) as events:
            return not any(server.wanted.is_set() for _ in events)
