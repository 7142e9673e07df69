"""Time each tool on the samples, and the course tools on a made-up, large catalog.

python benchmarks/tools.py [--modules 35000] [--against CHECKOUT]

A cold figure is the first call in a new process, and a warm one the best of the next
five. Each is CPU time, and the best of three processes. With --against, another
checkout of the project takes turns with this one, and the ratio is given too.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from coursekit.tools import samples
from tests.loopback import serving

PROJECT = Path(__file__).resolve().parents[1]
COURSE_CALLS = [
    "search_courses('student', 'Azure', 'beginner')",
    "search_courses(topic='vector search', product='Cosmos DB')",
    "search_courses(role='developer')",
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
IMPORT_TOOLS = "from coursekit.tools import *"
TIMER = """
import contextlib, gc, sys, time
def seconds(code):
    started = time.process_time()
    with contextlib.suppress(ValueError):  # A refusal is a tool's answer too.
        exec(code, globals())
    return time.process_time() - started
exec(sys.argv[1])
gc.collect()  # Or some call would pay for the imports' garbage.
print(seconds(sys.argv[2]), min(seconds(sys.argv[2]) for _ in range(5)))
"""


def made_up_catalog(size: int) -> bytes:
    """Give the sample, and more modules with shuffled titles, in paths of five."""
    chance = random.Random(0)
    catalog = samples.read("catalog")
    real = list(catalog["modules"])
    words = [word for module in real for word in module["title"].split()]
    for module in real:
        module["summary"] = " ".join(chance.choices(words, k=30))

    uids = [f"m{number:06}" for number in range(size - len(real))]
    for uid in uids:
        made_up = {
            "uid": uid,
            "title": " ".join(chance.choices(words, k=7)),
            "summary": " ".join(chance.choices(words, k=30)),
            "url": f"https://learn.microsoft.com/training/modules/{uid}/",
            "popularity": chance.random(),
        }
        catalog["modules"].append(chance.choice(real) | made_up)

    real_paths = list(catalog["learningPaths"])
    for start in range(0, len(uids), 5):
        steps = {"modules": uids[start : start + 5]}
        catalog["learningPaths"].append(chance.choice(real_paths) | steps)
    return json.dumps(catalog).encode()


def milliseconds(checkout: Path, setup: str, code: str, env: dict) -> list[float]:
    """Give the cold and the warm time of some code, in one new process."""
    done = subprocess.run(
        [sys.executable, "-c", TIMER, setup, code],
        env={**os.environ, "PYTHONPATH": str(checkout), **env},
        cwd=env["COURSEKIT_HOME"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Using the sample" not in done.stderr, done.stderr
    return [float(seconds) * 1000 for seconds in done.stdout.split()]


def report(setup: str, code: str, env: dict, against: Path | None = None) -> None:
    """Print one row: the cold and the warm time, and their ratios to another's."""
    ours = []
    theirs = []
    for _ in range(3):
        ours.append(milliseconds(PROJECT, setup, code, env))
        if against:
            theirs.append(milliseconds(against, setup, code, env))

    row = f"  {code:60}"
    for column, name in enumerate(["cold", "warm"]):
        best = min(times[column] for times in ours)
        row += f" {name} {best:7.1f} ms"
        if theirs:
            row += f" ({best / min(times[column] for times in theirs):.2f}x)"
    print(row, flush=True)


def main() -> None:
    """Time the imports, each tool on the samples, and the large catalog."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--modules", type=int, default=35_000)
    parser.add_argument("--against", type=Path, help="time only the large catalog")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        env = {"COURSEKIT_HOME": folder, "NO_PROXY": "127.0.0.1"}
        if not options.against:
            print("Imports, each after the one above")
            report("", "import coursekit", env)
            report("import coursekit", "import coursekit.tools", env)
            print("On the samples")
            for call in COURSE_CALLS + OTHER_CALLS:
                report(IMPORT_TOOLS, call, env | {"COURSEKIT_OFFLINE": "1"})

        print(f"On {options.modules:,} modules, once they are saved on disk")
        body = made_up_catalog(options.modules)
        against = options.against.resolve() if options.against else None
        with serving(lambda handler: handler.reply(200, body)) as server:
            env |= {"COURSEKIT_CATALOG_URL": server.url, "COURSEKIT_OFFLINE": "0"}
            for call in COURSE_CALLS:
                report(IMPORT_TOOLS, call, env, against)


if __name__ == "__main__":
    main()
