"""Load the room as a class does: with checks, streams and first loads of the site.

python benchmarks/room.py SITE [--only checks|streams|loads] [--learners 300]

SITE is a folder that classroom/website.py built. The room is the real command, in its
own process, on loopback. Learners are threads of this process, and so is the mock
provider. The first loads need `chromium` and `nginx` on the PATH.
"""

import argparse
import gzip
import json
import os
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from http.client import HTTPConnection, HTTPException, HTTPResponse
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from benchmarks import browser
from classroom.tests.real_room import RunningRoom, event, running_room
from classroom.tests.relayed import HELLO, USAGE, begin_stream, chunk
from coursekit.folder.hand_ins import read_learners
from tests.loopback import Handler, as_events, serving

CHECK_EVERY = 10  # seconds
CHECKS_EACH = 5
KILL_AFTER = 33  # seconds
BOARD_PAUSE = 0.7  # seconds, as in board.js
EXERCISE = "18.3"
EARLIER = [f"{lesson:02}.{place}" for lesson in range(19) for place in (1, 2, 3)][:-1]
MOST_LAG = 2  # seconds

AT_ONCE = 30
ROUNDS = 7
FIRST_TOKEN_AFTER = 0.5  # seconds
MOST_RATIO = 1.2

NO_ANSWER = (OSError, HTTPException)


class Client:
    """One connection that is kept alive. It costs far less than an SDK's."""

    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port, timeout=30)
        self.headers = {"Content-Type": "application/json", "Accept-Encoding": "gzip"}

    def send(self, method: str, path: str, body: object = None) -> HTTPResponse:
        try:
            content = None if body is None else json.dumps(body).encode()
            self.connection.request(method, path, content, self.headers)
            response = self.connection.getresponse()
        except NO_ANSWER:
            self.connection.close()
            raise

        if response.status >= 300:
            raise RuntimeError(f"{path}: {response.status} {response.read()!r}")
        return response

    def close(self) -> None:
        self.connection.close()


def at_once(job: Callable[[Any], Any], items: list[Any]) -> list[Any]:
    """Give the job's result for each item. They all start together."""
    start = threading.Barrier(len(items))

    def when_all_are_ready(item: Any) -> Any:
        start.wait()
        return job(item)

    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(when_all_are_ready, items))


def join_all(room: RunningRoom, learners: int) -> list[Client]:
    def join(number: int) -> Client:
        client = Client(room.port)
        reply = client.send("POST", urlsplit(room.link).path, {"name": f"L{number}"})
        client.headers["Authorization"] = f"Bearer {json.load(reply)['token']}"
        return client

    return at_once(join, list(range(learners)))


@contextmanager
def cost_of(room: RunningRoom) -> Iterator[None]:
    """Print the processor time that the room took, and that its clients did."""
    process = psutil.Process(room.process.pid)
    rooms_before = sum(process.cpu_times()[:2])
    ours_before = time.process_time()
    began = time.perf_counter()
    yield
    print(
        f"  In {time.perf_counter() - began:.1f} s, the room took "
        f"{sum(process.cpu_times()[:2]) - rooms_before:.1f} s of a core, "
        f"and the clients {time.process_time() - ours_before:.1f} s"
    )


def settings(scratch: Path, provider: str = "") -> dict[str, str]:
    """Give an environment in which the room cannot reach your own provider."""
    ours = ("COURSEKIT_", "OPENAI_", "AZURE_OPENAI_")
    env = {name: text for name, text in os.environ.items() if not name.startswith(ours)}
    (scratch / ".env").write_text(provider)
    env["COURSEKIT_ENV_FILE"] = str(scratch / ".env")
    return env | {"COURSEKIT_HOME": str(scratch), "NO_PROXY": "*", "no_proxy": "*"}


@dataclass
class Checker:
    """A learner who fails one exercise again and again, so the board counts checks."""

    name: str
    client: Client
    first_at: float
    made: list[float] = field(default_factory=list)  # when each check was made
    shown: list[float] = field(default_factory=list)  # when the board first had it
    accepted: int = 0

    def work(self) -> None:
        for number in range(CHECKS_EACH):
            time.sleep(max(0, self.first_at + number * CHECK_EVERY - time.monotonic()))
            self.made.append(time.monotonic())
            self.deliver({"events": [event(EXERCISE, "failed")]})

    def deliver(self, body: object) -> None:
        """Send a check until the room accepts it, as a learner's page does."""
        for _ in range(60):
            with suppress(*NO_ANSWER):
                self.client.send("POST", "/api/events", body).read()
                self.accepted += 1
                return
            time.sleep(1)
        raise RuntimeError("The room did not come back.")


def watch(room: RunningRoom, checkers: list[Checker], until: float) -> None:
    """Ask for the board's state as its page does, and note when each check is in it."""
    with closing(Client(room.port)) as board:
        entered = board.send("POST", "/board/enter", {"secret": room.secret})
        entered.read()
        board.headers["Cookie"] = entered.headers["Set-Cookie"].partition(";")[0]

        while time.monotonic() < until:
            state = json.loads(
                gzip.decompress(board.send("GET", "/board/state").read())
            )
            cells = {
                row["name"]: row["cells"].get(EXERCISE, {}) for row in state["rows"]
            }
            for checker in checkers:
                new = cells[checker.name].get("misses", 0) - len(checker.shown)
                checker.shown += [time.monotonic()] * new
            time.sleep(BOARD_PAUSE)


def seat_checkers(room: RunningRoom, learners: int) -> list[Checker]:
    began = time.perf_counter()
    clients = join_all(room, learners)
    print(
        f"  All joined at once from one address, in {time.perf_counter() - began:.1f} s"
    )

    # The board is at its largest near the end of the course.
    for client in clients:
        earlier = [event(exercise, "passed") for exercise in EARLIER]
        client.send("POST", "/api/events", {"events": earlier}).read()

    start = time.monotonic() + 1
    return [
        Checker(f"L{number}", client, start + CHECK_EVERY * number / learners)
        for number, client in enumerate(clients)
    ]


def stored_checks(folder: Path) -> dict[str, int]:
    learners = read_learners([folder])
    return {each.name: each.progress.misses[EXERCISE] for each in learners}


def measure_checks(site: Path, scratch: Path, learners: int) -> bool:
    print(
        f"{learners} learners, with {len(EARLIER)} passes, check every {CHECK_EVERY} s"
    )
    folder = scratch / "room"
    env = settings(scratch)
    with ThreadPoolExecutor(learners) as pool:
        with running_room(site, folder, env=env) as room:
            checkers = seat_checkers(room, learners)
            jobs = [pool.submit(checker.work) for checker in checkers]
            with cost_of(room):
                watch(room, checkers, until=time.monotonic() + KILL_AFTER)
            killed_at = time.monotonic()

        accepted = {checker.name: checker.accepted for checker in checkers}
        stored = stored_checks(folder)
        lost = sum(max(0, accepted[name] - stored[name]) for name in accepted)

        with running_room(site, folder, port=room.port, env=env) as room:
            away = time.monotonic() - killed_at
            for job in jobs:
                job.result()
            watch(room, checkers, until=time.monotonic() + BOARD_PAUSE)

    lags = []
    for checker in checkers:
        pairs = zip(checker.made, checker.shown, strict=False)
        lags += [shown - made for made, shown in pairs if made < killed_at - MOST_LAG]
    stored = stored_checks(folder)
    wrong = [
        each
        for each in checkers
        if not len(each.shown) == stored[each.name] == CHECKS_EACH
    ]
    print(
        f"  {len(lags)} checks were in the board's state after a median of "
        f"{statistics.median(lags):.2f} s, and at most {max(lags):.2f} s\n"
        f"  kill -9 lost {lost} of {sum(accepted.values())} accepted checks, and the "
        f"room was back in {away:.1f} s\n"
        f"  In the end {len(wrong)} learners lacked a check, or had one twice"
    )
    return max(lags) <= MOST_LAG and not lost and not wrong


def slow_provider(handler: Handler) -> None:
    time.sleep(FIRST_TOKEN_AFTER)
    begin_stream(handler, [chunk("First")])
    for _ in range(20):
        time.sleep(0.02)
        handler.wfile.write(as_events([chunk(" word")]).encode())
    ending = [chunk(None, "stop"), {"choices": [], "usage": USAGE}, "[DONE]"]
    handler.wfile.write(as_events(ending).encode())


def seconds_to_first_token(client: Client) -> float:
    body = {"model": "mock", "messages": HELLO, "stream": True}
    began = time.perf_counter()
    with closing(client):  # So each way pays for a new connection.
        response = client.send("POST", "/v1/chat/completions", body)
        first = response.readline()
        seconds = time.perf_counter() - began
        rest = response.read()

    if b"First" not in first or b"[DONE]" not in rest:
        raise RuntimeError(f"A stream was not whole: {first + rest!r}")
    return seconds


def measure_streams(site: Path, scratch: Path) -> bool:
    print(f"{AT_ONCE} streams at once, from a mock that takes {FIRST_TOKEN_AFTER} s")
    with serving(slow_provider) as mock:
        provider = f"OPENAI_BASE_URL={mock.url}/v1\nOPENAI_API_KEY=made-up\n"
        env = settings(scratch, f"{provider}OPENAI_MODEL=mock\n")
        budget = ["--budget", "10M", "--each", "100k"]
        with running_room(site, scratch / "room", *budget, env=env) as room:
            learners = join_all(room, AT_ONCE)
            direct = [Client(mock.server_port) for _ in learners]
            straight = []
            through = []
            with cost_of(room):
                for _ in range(ROUNDS):
                    straight += at_once(seconds_to_first_token, direct)
                    through += at_once(seconds_to_first_token, learners)

    for label, seconds in (("Straight", straight), ("Through the room", through)):
        median = statistics.median(seconds)
        print(f"  {label}: median {median:.3f} s, slowest {max(seconds):.3f} s")
    ratio = statistics.median(through) / statistics.median(straight)
    print(f"  The median to the first token is {ratio:.2f} times as long")
    return ratio <= MOST_RATIO


def first_loads(label: str, origin: str, paths: list[str]) -> None:
    """Replay a first visit for each learner. A request that fails raises."""
    loads = at_once(browser.first_load, [[origin + path for path in paths]] * AT_ONCE)
    slowest = max(seconds for seconds, _ in loads)
    megabytes = min(size for _, size in loads) / 1e6
    print(f"  {label}: all {AT_ONCE} had {megabytes:.1f} MB within {slowest:.1f} s")


def measure_loads(site: Path, scratch: Path) -> bool:
    print(f"{AT_ONCE} first loads at once, of what Chromium fetches for lesson 03")
    copy = browser.compressed_copy(site, scratch / "copy")
    with browser.nginx(copy, scratch) as origin:
        visit = browser.visit(origin, scratch)
        first_loads("nginx", origin, visit.paths)

    with running_room(site, scratch / "room", env=settings(scratch)) as room:
        with cost_of(room):
            first_loads("The room", room.base, visit.paths)
        lesson = f"{room.base}/{browser.address(browser.LESSON)}"
        seconds = browser.reach_first_call(lesson, scratch / "new-profile")
    print(
        f"  One Chromium reached the first call in {seconds:.1f} s from the room, "
        f"and in {visit.seconds:.1f} s from nginx"
    )
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--only", choices=["checks", "streams", "loads"])
    parser.add_argument("--learners", type=int, default=300)
    options = parser.parse_args()

    parts = {
        "checks": partial(measure_checks, learners=options.learners),
        "streams": measure_streams,
        "loads": measure_loads,
    }
    missed = []
    for name in [options.only] if options.only else parts:
        with browser.scratch_folder() as scratch:
            if not parts[name](options.site.resolve(), scratch):
                missed.append(name)
    if missed:
        sys.exit(f"Outside its bound: {', '.join(missed)}")


if __name__ == "__main__":
    main()
