"""Time the way to lesson 03's first tool call: from the link, and from a fresh clone.

python benchmarks/browser.py SITE [--learners 300] [--runs 3] [--clones 3]

SITE is a folder that classroom/website.py built. Both ways start with empty caches and
end in Chromium. The link is then visited again, by the same profile in a new browser.
Last, a room's first loads are replayed, all at once, against nginx and against
`python -m http.server`. It needs `chromium` and `nginx` on the PATH.
"""

import argparse
import getpass
import gzip
import json
import os
import re
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from playwright.sync_api import sync_playwright

from classroom.web.lite import address
from coursekit.folder.lessons import PROJECT, lesson_named

LESSON = lesson_named("03")
CALL = "search_courses("
MOST_MEGABYTES = 20
COMPRESSED = (".html", ".css", ".js", ".mjs", ".json", ".svg", ".wasm")
ONLY_LOOPBACK = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
READY = "window.jupyterapp?.shell.currentWidget?.sessionContext?.isReady"
RUN_UP_TO = """async index => {
    const notebook = jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = index + 1;
    await jupyterapp.commands.execute("notebook:run-all-above");
    return JSON.stringify(notebook.model.cells.get(index).outputs.toJSON());
}"""
# Debian's number of workers and connections. A browser needs `.mjs` as JavaScript.
NGINX = """
daemon off; user {user}; pid nginx.pid; error_log stderr notice; worker_processes auto;
events {{ worker_connections 768; }}
http {{
    types {{
        text/html html; text/css css; text/javascript js mjs; application/wasm wasm;
    }}
    log_format sent '$status $bytes_sent $request_uri';
    access_log requests.log sent;
    sendfile on;
    gzip_static on;
    server {{ listen 127.0.0.1:{port}; root "{site}"; }}
}}
"""


@dataclass
class Visit:
    seconds: float
    megabytes: float  # as sent, with the headers
    paths: list[str]  # of the files that were sent


def compressed_copy(site: Path, copy: Path) -> Path:
    """Copy the site, and add the `.gz` files that nginx sends in place of text."""
    shutil.copytree(site / "run", copy / "run")
    for file in list(copy.rglob("*")):
        if file.suffix in COMPRESSED and file.is_file():
            packed = gzip.compress(file.read_bytes(), compresslevel=6)
            file.with_name(f"{file.name}.gz").write_bytes(packed)
    return copy


def reach_first_call(url: str, profile: Path) -> float:
    """Give the seconds from opening `url` in a new browser to the call's appearing."""
    cells = json.loads(LESSON.read_bytes())["cells"]
    index = next(i for i, cell in enumerate(cells) if CALL in str(cell.get("outputs")))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch_persistent_context(
            profile, executable_path=shutil.which("chromium"), args=ONLY_LOOPBACK
        )
        page = browser.pages[0]
        started = time.perf_counter()
        page.goto(url)
        page.wait_for_function(READY, timeout=300_000)
        output = page.evaluate(RUN_UP_TO, index)
        if CALL not in output:
            sys.exit(f"The lesson showed no call: {output}")
        seconds = time.perf_counter() - started
        browser.close()
    return seconds


@contextmanager
def started(
    command: list[str | Path], log: Path, ready: str, env: dict[str, str] | None = None
) -> Iterator[re.Match[str]]:
    """Run a server. Gives the match of `ready` in its log, once there is one."""
    with log.open("w") as file:
        job = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=env
        )
    try:
        while not (match := re.search(ready, log.read_text())):
            if job.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.1)
        yield match
    finally:
        job.terminate()
        job.wait()


@contextmanager
def nginx(site: Path, scratch: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = scratch / "nginx.conf"
    settings.write_text(
        NGINX.format(user=getpass.getuser(), port=port, site=site.resolve())
    )
    with started(
        ["nginx", "-p", scratch, "-c", settings], scratch / "log", "start worker"
    ):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def pythons_server(site: Path, scratch: Path) -> Iterator[str]:
    command = [sys.executable, "-u", "-m", "http.server", "0", "-b", "127.0.0.1", "-d"]
    with started([*command, site], scratch / "log", r"http://127.0.0.1:\d+") as origin:
        yield origin[0]


def from_the_link(site: Path, scratch: Path) -> tuple[Visit, Visit]:
    """Give a learner's first visit, and their second."""
    with nginx(site, scratch) as origin:
        first = visit(origin, scratch)
        return first, visit(origin, scratch)


def visit(origin: str, scratch: Path) -> Visit:
    log = scratch / "requests.log"
    log.write_text("")
    seconds = reach_first_call(f"{origin}/{address(LESSON)}", scratch / "profile")

    requests = [line.split() for line in log.read_text().splitlines()]
    size = sum(int(sent) for _, sent, _ in requests)
    paths = [path for status, _, path in requests if status == "200"]
    return Visit(seconds, size / 1e6, paths)


def from_a_clone(scratch: Path) -> float:
    clone = scratch / "clone"
    began = time.perf_counter()
    subprocess.run(["git", "clone", "--quiet", PROJECT, clone], check=True)
    env = os.environ | {"PIP_NO_CACHE_DIR": "1", "JUPYTER_CONFIG_DIR": str(scratch)}
    env |= {"COURSEKIT_PROVIDER": "recorded", "COURSEKIT_OFFLINE": "1"}
    options = ["--no-browser", "--expose-app-in-browser", "--port=0"]
    command: list[str | Path] = [sys.executable, clone / "start.py", "lab", *options]
    ready = r"(http://127.0.0.1:[1-9]\d*)/\S*(\?token=\w+)\s"
    with started(command, scratch / "lab.log", ready, env) as lab:
        set_up = time.perf_counter() - began
        url = f"{lab[1]}/lab/tree/{LESSON.name}{lab[2]}"
        return set_up + reach_first_call(url, scratch / "profile")


def first_load(urls: list[str]) -> tuple[float, int]:
    """Seconds and bytes."""
    opener = build_opener(ProxyHandler({}))
    began = time.perf_counter()
    size = 0
    for url in urls:
        request = Request(url, headers={"Accept-Encoding": "gzip"})
        with opener.open(request, timeout=60) as response:
            while chunk := response.read(1 << 20):
                size += len(chunk)
    return time.perf_counter() - began, size


def report_room(urls: list[str], learners: int) -> None:
    with ThreadPoolExecutor(learners) as room:
        loads = [room.submit(first_load, urls) for _ in range(learners)]
    seconds = [load.result()[0] for load in loads if not load.exception()]
    errors = Counter(str(load.exception()) for load in loads if load.exception())
    print(
        f"  {errors.total()} failed",
        *(f"({n}: {error})" for error, n in errors.items()),
    )
    if seconds:
        print(
            f"  median {statistics.median(seconds):.0f} s, slowest {max(seconds):.0f} s"
        )


@contextmanager
def scratch_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def summary(seconds: list[float]) -> str:
    median = statistics.median(seconds)
    return f"{median:.1f} s ({min(seconds):.1f} to {max(seconds):.1f})"


def report_visits(label: str, visits: list[Visit]) -> None:
    times = summary([each.seconds for each in visits])
    megabytes = max(each.megabytes for each in visits)
    print(f"{label}: {times}, {megabytes:.2f} MB, {len(visits[-1].paths)} files")


def measure(site: Path, options: argparse.Namespace) -> None:
    firsts = []
    returns = []
    for _ in range(options.runs):
        with scratch_folder() as scratch:
            first, second = from_the_link(site, scratch)
        firsts.append(first)
        returns.append(second)
    report_visits("First visit", firsts)
    report_visits("Second visit", returns)

    clones = []
    for _ in range(options.clones):
        with scratch_folder() as scratch:
            clones.append(from_a_clone(scratch))
    if clones:
        print(f"From a fresh clone: {summary(clones)}")

    for server in (nginx, pythons_server) if options.learners else ():
        with scratch_folder() as scratch, server(site, scratch) as origin:
            urls = [origin + path for path in first.paths]
            megabytes = first_load(urls)[1] / 1e6
            print(f"{server.__name__}: {options.learners} loads of {megabytes:.1f} MB")
            report_room(urls, options.learners)

    if any(each.megabytes >= MOST_MEGABYTES for each in firsts):
        sys.exit(f"A first visit is not under {MOST_MEGABYTES} MB.")
    link = statistics.median(each.seconds for each in firsts)
    if clones and link > statistics.median(clones) / 4:
        sys.exit("The link takes over a quarter of the clone's time.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("--learners", type=int, default=300)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--clones", type=int, default=3)
    options = parser.parse_args()

    with scratch_folder() as copy:
        measure(compressed_copy(options.site, copy), options)


if __name__ == "__main__":
    main()
