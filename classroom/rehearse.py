"""Have many learners sign in to the hub on this machine and run lesson 03, all at once.

python classroom/rehearse.py passwords.txt [--live 8]

Run it as root, before the class. It prints the waits and the memory, and fails on any error.
"""

import argparse
import json
import statistics
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import requests
import websocket

HUB = "http://127.0.0.1:8000"
LESSON = "03-your-first-function-call.ipynb"
GO_LIVE = "import os; os.environ['COURSEKIT_PROVIDER'] = 'local'"
OWN_REPLY = """
asked = [{{"role": "user", "content": "Email {name}@example.com to say hello from room {room}."}}]
reply = client.chat.completions.create(model=model, messages=asked, tools=three_tools)
assert "{room}" in reply.choices[0].message.tool_calls[0].function.arguments, reply
"""


class Learner:
    def __init__(self, name: str, password: str) -> None:
        self.name, self.password, self.api = name, password, f"{HUB}/user/{name}/api"
        self.browser = requests.Session()
        self.browser.trust_env = False
        self.kernel = ""

    def xsrf(self, path: str) -> str:
        return str(self.browser.cookies.get("_xsrf", path=path))

    def sign_in(self) -> float:
        started = time.monotonic()
        self.browser.get(f"{HUB}/hub/login")
        form = {
            "username": self.name,
            "password": self.password,
            "_xsrf": self.xsrf("/hub/"),
        }
        self.browser.post(f"{HUB}/hub/login", form).raise_for_status()
        while "/hub/" in self.browser.get(f"{HUB}/user/{self.name}/lab").url:
            assert time.monotonic() < started + 400, (
                f"{self.name}'s server did not start."
            )
            time.sleep(3)
        self.browser.headers["X-XSRFToken"] = self.xsrf(f"/user/{self.name}/")
        return time.monotonic() - started

    def run_lesson(self, before: str = "", after: str = "") -> list[float]:
        """The seconds that each cell took, in a fresh kernel."""
        self.stop_kernel()
        cells = self.browser.get(f"{self.api}/contents/{LESSON}").json()["content"][
            "cells"
        ]
        sources = [
            before,
            *(c["source"] for c in cells if c["cell_type"] == "code"),
            after,
        ]
        self.kernel = self.browser.post(f"{self.api}/kernels").json()["id"]
        url = f"{self.api}/kernels/{self.kernel}/channels"
        cookie = self.browser.prepare_request(requests.Request("GET", url)).headers[
            "Cookie"
        ]
        socket = websocket.create_connection(
            url.replace("http", "ws", 1), 900, cookie=cookie
        )
        with closing(socket):
            return [execute(socket, source) for source in sources if source]

    def stop_kernel(self) -> None:
        if self.kernel:
            self.browser.delete(f"{self.api}/kernels/{self.kernel}")

    def megabytes(self) -> float:
        """Proportional set size, which shares out the libraries that everyone has loaded."""
        own = [
            p
            for p in psutil.process_iter(["username"])
            if p.info["username"] == self.name
        ]
        return sum(process.memory_full_info().pss for process in own) / 1e6


def execute(socket: websocket.WebSocket, code: str) -> float:
    started, identity = time.monotonic(), uuid.uuid4().hex
    header = {
        "msg_id": identity,
        "msg_type": "execute_request",
        "version": "5.3",
        "session": "",
    }
    message = {
        "header": header,
        "parent_header": {},
        "metadata": {},
        "channel": "shell",
    }
    socket.send(json.dumps(message | {"content": {"code": code, "silent": False}}))
    while True:
        reply = json.loads(socket.recv())
        if (
            reply["msg_type"] == "execute_reply"
            and reply["parent_header"]["msg_id"] == identity
        ):
            assert reply["content"]["status"] == "ok", reply["content"]
            return time.monotonic() - started


def check_privacy(learner: Learner, other: Learner) -> None:
    assert learner.browser.get(f"{other.api}/contents/{LESSON}").status_code == 403
    lesson = Path(f"~{other.name}/my-lessons/{LESSON}").expanduser()
    assert lesson.exists()
    assert subprocess.run(
        ["cat", lesson], user=learner.name, capture_output=True
    ).returncode
    theirs = [
        p for p in psutil.process_iter(["username"]) if p.info["username"] == other.name
    ]
    command = next(p.cmdline() for p in theirs if "ipykernel_launcher" in p.cmdline())
    connection = Path(command[command.index("-f") + 1])
    assert json.loads(connection.read_bytes())["transport"] == "ipc"
    assert connection.parent.stat().st_mode & 0o077 == 0


def summarise(what: str, values: list[float], unit: str = "s") -> None:
    median, worst = statistics.median(values), max(values)
    print(f"{what}: median {median:.1f} {unit}, worst {worst:.1f} {unit}", flush=True)


def summarise_runs(who: str, runs: list[list[float]]) -> None:
    summarise(f"{who}, the whole lesson", [sum(run) for run in runs])
    summarise(f"{who}, a learner's slowest cell", [max(run) for run in runs])


def run_live(learner: Learner, room: int) -> list[float]:
    return learner.run_lesson(GO_LIVE, OWN_REPLY.format(name=learner.name, room=room))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passwords", type=Path, help="what add_learners.py printed")
    parser.add_argument(
        "--live", type=int, default=8, help="how many then use the live model"
    )
    options = parser.parse_args()
    lines = filter(str.strip, options.passwords.read_text("utf-8-sig").splitlines())
    learners = [Learner(*line.split()) for line in lines]
    with ThreadPoolExecutor(len(learners)) as pool:
        summarise(
            f"{len(learners)} signing in", list(pool.map(Learner.sign_in, learners))
        )
        summarise_runs("On recordings", list(pool.map(Learner.run_lesson, learners)))
        summarise(
            "Memory of a learner", [learner.megabytes() for learner in learners], "MB"
        )
        for learner, other in zip(learners, learners[1:], strict=False):
            check_privacy(learner, other)
        print(
            "Nobody could read the next learner's files, or reach their kernel.",
            flush=True,
        )
        if live := learners[: options.live]:
            summarise_runs(
                f"{len(live)} live", list(pool.map(run_live, live, range(701, 999)))
            )
        list(pool.map(Learner.stop_kernel, learners))


if __name__ == "__main__":
    main()
