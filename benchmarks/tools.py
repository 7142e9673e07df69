"""Time each tool on the samples, and the course tools on a made-up catalog served over loopback.

python benchmarks/tools.py [--modules 35000]

A cold figure is the first call in a new process, and a warm one the best of the next five. All are
CPU time, and each is also given as a multiple of `json.loads` on the catalog in the same run.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

from coursekit.tools import samples

COURSE_CALLS = [
    "search_courses('student', 'Azure', 'beginner')",
    "search_courses(topic='pyhton cooking')",
    "get_course_details('Describe cloud computing')",
    "get_course_details('Describe cloud computers')",
]
OTHER_CALLS = [
    "get_current_weather('Paris, France')",
    "search_web('Ada Lovelace')",
    "current_time()",
    "calculator('sqrt(2) * 1.05^30')",
    "calculator('7^7+' * 249 + '1')",
    "get_completed(42)",
    "send_email('maya@example.com', 'Hello')",
]
TIMER = """
import contextlib, sys, time
def seconds(code):
    started = time.process_time()
    with contextlib.suppress(ValueError):  # A refusal is a tool's answer too.
        exec(code, globals())
    return time.process_time() - started
exec(sys.argv[1])
print(seconds(sys.argv[2]), min(seconds(sys.argv[2]) for _ in range(5)))
"""


def made_up_catalog(size: int) -> bytes:
    """The sample, and copies of its modules with shuffled titles and 30-word summaries."""
    chance, catalog = random.Random(0), samples.read("catalog")
    real = list(catalog["modules"])
    words = [word for module in real for word in module["title"].split()]
    for n in range(size - len(real)):
        title, summary = (
            " ".join(chance.choices(words, k=length)) for length in (7, 30)
        )
        url = f"https://learn.microsoft.com/training/modules/m{n}/"
        fields = {"uid": f"m{n}", "title": title, "summary": summary, "url": url}
        catalog["modules"].append(
            {**chance.choice(real), **fields, "popularity": chance.random()}
        )
    return json.dumps(catalog).encode()


def serve(body: bytes) -> str:
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments: object) -> None:
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def report(unit: float, folder: str, code: str, setup: str, **settings: str) -> None:
    env = {**os.environ, "COURSEKIT_HOME": folder, "NO_PROXY": "127.0.0.1", **settings}
    command = [sys.executable, "-c", TIMER, setup, code]
    done = subprocess.run(
        command, env=env, cwd=folder, capture_output=True, text=True, check=True
    )
    assert "Using the sample" not in done.stderr, done.stderr
    figures = [
        f"{s * 1000:8.1f} ms {s / unit:6.2f}x" for s in map(float, done.stdout.split())
    ]
    print(f"  {code:50} cold {figures[0]}   warm {figures[1]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modules", type=int, default=35_000)
    size = parser.parse_args().modules
    body = made_up_catalog(size)
    started = time.process_time()
    json.loads(body)
    unit = time.process_time() - started
    print(
        f"1x = {unit * 1000:.0f} ms, json.loads on {size:,} modules ({len(body) / 1e6:.0f} MB)"
    )
    tools = "from coursekit.tools import *"
    with tempfile.TemporaryDirectory() as folder:
        row = partial(report, unit, folder)
        print("Imports, each after the one above")
        row("import coursekit", "")
        row("import coursekit.tools", "import coursekit")
        print("On the samples")
        for call in COURSE_CALLS + OTHER_CALLS:
            row(call, tools, COURSEKIT_OFFLINE="1")
        print(
            f"On {size:,} modules. The first row downloads them, and the others read the copy"
        )
        url = serve(body)
        for call in [COURSE_CALLS[0], *COURSE_CALLS]:
            row(call, tools, COURSEKIT_OFFLINE="0", COURSEKIT_CATALOG_URL=url)


if __name__ == "__main__":
    main()
