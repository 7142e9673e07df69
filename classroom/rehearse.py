"""Have many learners sign in to this machine's hub and run lesson 03, all at once.

python classroom/rehearse.py passwords.txt [--live 8]

Run it as root, before the class. It prints the waits and the memory, and fails on
any error.
"""

import argparse
import json
import statistics
import subprocess
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, pairwise
from pathlib import Path

import psutil
import requests
import websocket

HUB = "http://127.0.0.1:8000"
LESSON = "03-your-first-function-call.ipynb"
GO_LIVE = "import os; os.environ['COURSEKIT_PROVIDER'] = 'local'"
OWN_REPLY = """
question = "Email {name}@example.com to say hello from room {room}."
asked = [{{"role": "user", "content": question}}]
reply = client.chat.completions.create(model=model, messages=asked, tools=three_tools)
assert "{room}" in reply.choices[0].message.tool_calls[0].function.arguments, reply
"""


class Learner:
    def __init__(self, name: str, password: str) -> None:
        self.name = name
        self.password = password
        self.api = f"{HUB}/user/{name}/api"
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
        """Give the seconds that each cell took, in a fresh kernel."""
        notebook = self.browser.get(f"{self.api}/contents/{LESSON}").json()["content"]
        cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
        sources = [before, *(cell["source"] for cell in cells), after]
        with closing(self.start_kernel()) as socket:
            return [execute(socket, source) for source in sources if source]

    def start_kernel(self) -> websocket.WebSocket:
        self.stop_kernel()
        self.kernel = self.browser.post(f"{self.api}/kernels").json()["id"]

        url = f"{self.api}/kernels/{self.kernel}/channels"
        request = self.browser.prepare_request(requests.Request("GET", url))
        return websocket.create_connection(
            url.replace("http", "ws", 1), timeout=900, cookie=request.headers["Cookie"]
        )

    def stop_kernel(self) -> None:
        if self.kernel:
            self.browser.delete(f"{self.api}/kernels/{self.kernel}")

    def processes(self) -> list[psutil.Process]:
        everyones = psutil.process_iter(["username"])
        return [each for each in everyones if each.info["username"] == self.name]

    def megabytes(self) -> float:
        """Give the proportional set size, which shares out the common libraries."""
        return sum(each.memory_full_info().pss for each in self.processes()) / 1e6


def execute(socket: websocket.WebSocket, code: str) -> float:
    """Run code in a kernel, and give the seconds that it took."""
    started = time.monotonic()
    message_id = uuid.uuid4().hex
    header = {
        "msg_id": message_id,
        "msg_type": "execute_request",
        "version": "5.3",
        "session": "",
    }
    message = {
        "header": header,
        "parent_header": {},
        "metadata": {},
        "channel": "shell",
        "content": {"code": code, "silent": False},
    }
    socket.send(json.dumps(message))

    while True:
        reply = json.loads(socket.recv())
        is_ours = reply["parent_header"].get("msg_id") == message_id
        if is_ours and reply["msg_type"] == "execute_reply":
            assert reply["content"]["status"] == "ok", reply["content"]
            return time.monotonic() - started


def check_privacy(learner: Learner, other: Learner) -> None:
    """Fail if `learner` can read `other`'s lesson, or reach their kernel."""
    assert learner.browser.get(f"{other.api}/contents/{LESSON}").status_code == 403

    lesson = Path(f"~{other.name}/my-lessons/{LESSON}").expanduser()
    assert lesson.exists()
    reading = subprocess.run(["cat", lesson], user=learner.name, capture_output=True)
    assert reading.returncode != 0

    commands = [process.cmdline() for process in other.processes()]
    kernel = next(command for command in commands if "ipykernel_launcher" in command)
    connection = Path(kernel[kernel.index("-f") + 1])
    assert json.loads(connection.read_bytes())["transport"] == "ipc"
    assert connection.parent.stat().st_mode & 0o077 == 0


def summarise(what: str, values: list[float], unit: str = "s") -> None:
    median = statistics.median(values)
    worst = max(values)
    print(f"{what}: median {median:.1f} {unit}, worst {worst:.1f} {unit}", flush=True)


def summarise_runs(who: str, runs: list[list[float]]) -> None:
    summarise(f"{who}, the whole lesson", [sum(run) for run in runs])
    summarise(f"{who}, a learner's slowest cell", [max(run) for run in runs])


def run_live(learner: Learner, room: int) -> list[float]:
    return learner.run_lesson(GO_LIVE, OWN_REPLY.format(name=learner.name, room=room))


def rehearse(learners: list[Learner], live: list[Learner]) -> None:
    with ThreadPoolExecutor(len(learners)) as pool:
        waits = list(pool.map(Learner.sign_in, learners))
        summarise(f"{len(learners)} signing in", waits)

        runs = list(pool.map(Learner.run_lesson, learners))
        summarise_runs("On recordings", runs)
        memory = [learner.megabytes() for learner in learners]
        summarise("Memory of a learner", memory, "MB")

        for learner, other in pairwise(learners):
            check_privacy(learner, other)
        print("Nobody could read the next learner's files, or reach their kernel.")

        if live:
            runs = list(pool.map(run_live, live, count(701)))
            summarise_runs(f"{len(live)} live", runs)
        list(pool.map(Learner.stop_kernel, learners))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passwords", type=Path, help="what add_learners.py printed")
    parser.add_argument(
        "--live", type=int, default=8, help="how many then use the live model"
    )
    options = parser.parse_args()

    lines = options.passwords.read_text("utf-8-sig").splitlines()
    learners = [Learner(*line.split()) for line in lines if line.strip()]
    rehearse(learners, live=learners[: options.live])


if __name__ == "__main__":
    main()
