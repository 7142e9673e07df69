"""Time a new server's first exchange, beside plain llama.cpp and transformers.

python benchmarks/speed.py [--no-transformers] [--dtype float32] [--checkpoint NAME]

An exchange is that of lesson 04's finder: a call, its result, and the answer. Each
question gets a server that has just started, and no time includes loading the weights.
It needs the built-in model, and torch unless transformers is left out.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from copy import deepcopy
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

import psutil
from openai import OpenAI

from coursekit import Agent, connect, notices, tool_schema
from coursekit.local import detached, launch, models
from coursekit.local.install import REPOSITORY, REVISION
from coursekit.support.data import Json
from coursekit.tools import search_courses

SYSTEM = "You recommend Microsoft Learn courses. Give each course's title and its URL."
QUESTIONS = [
    "I work as a data analyst. Which Power BI courses would suit me?",
    "I'm a student. Show me some beginner courses on Azure.",
    "Show me advanced courses on GitHub.",
]
# Every peer has these limits, since a model can write on for many minutes.
MAX_TOKENS = 256
MAX_STEPS = 3

# Its defaults, but for a temperature of 0, which ours has too.
PLAIN_SERVER = """
import sys, xllamacpp

params = xllamacpp.CommonParams()
params.model.path = sys.argv[1]
params.verbosity = 1
params.sampling.temp = 0
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
input()
"""


@dataclass
class Exchange:
    seconds: float
    tokens_written: int
    messages: list[Json] = field(default_factory=list)
    resident_bytes: int = 0


def exchange(client: OpenAI, question: str, server: psutil.Process) -> Exchange:
    """Ask the finder one question, and show what it did."""
    agent = Agent(
        client,
        models.BUILT_IN,
        [search_courses],
        system=SYSTEM,
        max_steps=MAX_STEPS,
        options={"max_tokens": MAX_TOKENS},
    )
    started = time.perf_counter()
    reply = agent.ask(question)
    seconds = time.perf_counter() - started

    calls = [call.arguments for call in reply.calls]
    print(f"  {calls} {reply.text!r} ({reply.stop_reason})", flush=True)
    resident = server.memory_info().rss
    return Exchange(seconds, reply.usage.output_tokens, agent.messages, resident)


def on_our_server(question: str) -> Exchange:
    """Start our server as a notebook would, ask it, and stop it."""
    with notices.collect():
        launch.ensure_server()
        server = our_process()
        try:
            client, _ = connect("local")
            return exchange(client, question, server)
        finally:
            server.kill()
            while detached.is_running(server.pid):
                time.sleep(0.1)
            # Its threads end a moment later, and only then is its lock free.
            time.sleep(2)


def our_process() -> psutil.Process:
    """Find the server by this run's scratch folder, which is in its command line."""
    found = []
    for process in psutil.process_iter(["cmdline"]):
        if os.environ["COURSEKIT_HOME"] in " ".join(process.info["cmdline"] or []):
            found.append(process)
    # On Windows, a small launcher has the same command line.
    return max(found, key=lambda process: process.memory_info().rss)


def on_plain_llama_cpp(question: str) -> Exchange:
    """Start llama.cpp's own server on the same file, ask it, and stop it."""
    command = [sys.executable, "-c", PLAIN_SERVER, models.current()]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            client = OpenAI(base_url=f"{address}/v1", api_key="none")
            return exchange(client, question, psutil.Process(server.pid))
        finally:
            server.kill()


class Transformers:
    """The published weights, with our template."""

    def __init__(self, checkpoint: str, dtype: str) -> None:
        from transformers import AutoModelForCausalLM, AutoTokenizer

        revision = REVISION if checkpoint == REPOSITORY else "main"
        self.tokenizer = AutoTokenizer.from_pretrained(checkpoint, revision=revision)
        self.tokenizer.chat_template = models.TEMPLATE.read_text("utf-8")
        self.model = AutoModelForCausalLM.from_pretrained(
            checkpoint, revision=revision, dtype=dtype
        )
        # This brings all the weights into memory.
        hello = self.tokenizer("Hello", return_tensors="pt")
        self.model.generate(**hello, max_new_tokens=1)

    def repeat(self, ours: Exchange) -> Exchange:
        """Read the same messages as our server did, and write as many tokens."""
        messages = deepcopy(ours.messages)
        for message in messages:
            for call in message.get("tool_calls", []):
                function = call["function"]
                function["arguments"] = json.loads(function["arguments"])

        written = 0
        started = time.perf_counter()
        for position, message in enumerate(messages):
            if message["role"] == "assistant":
                written += self.write(messages[:position], message)
        return Exchange(time.perf_counter() - started, written)

    def write(self, messages: list[Json], reply: Json) -> int:
        """Write a reply as long as `reply`, and give its count of tokens."""
        choice = "auto" if "tool_calls" in reply else "none"
        prompt = self.tokens(messages, add_generation_prompt=True, tool_choice=choice)
        start = prompt.input_ids.shape[1]
        # The template puts a line break after a reply.
        end = self.tokens([*messages, reply]).input_ids.shape[1] - 1

        count = min(end - start, MAX_TOKENS)
        output = self.model.generate(
            **prompt, min_new_tokens=count, max_new_tokens=count, do_sample=False
        )
        print(f"  {self.tokenizer.decode(output[0, start:])!r}", flush=True)
        return count

    def tokens(self, messages: list[Json], **options: object) -> Any:
        tools = [tool_schema(search_courses)]
        return self.tokenizer.apply_chat_template(
            messages, tools=tools, return_tensors="pt", **options
        )


def measure(options: argparse.Namespace) -> dict[str, list[Exchange]]:
    """Give each peer's exchanges. Our server's come first."""
    # This saves the fixed prompts, as an install does.
    print("our server, with nothing saved", flush=True)
    unsaved = on_our_server(QUESTIONS[0])

    # They take turns, so that a busy spell of the computer's slows both.
    ours = []
    plain = []
    for question in QUESTIONS:
        print("our server, and then plain llama.cpp:", question, flush=True)
        ours.append(on_our_server(question))
        plain.append(on_plain_llama_cpp(question))
    results = {"our server": ours, "plain llama.cpp": plain}

    if not options.no_transformers:
        print("transformers", flush=True)
        transformers = Transformers(options.checkpoint, options.dtype)
        results["transformers"] = [transformers.repeat(each) for each in ours]
    return results | {"ours, nothing saved": [unsaved]}


def print_table(results: dict[str, list[Exchange]]) -> None:
    """Print seconds and tokens written, and how many times faster our server is."""
    ours = results["our server"]
    print(f"\n{models.current().name}: seconds (tokens written) for each question")
    for peer, exchanges in results.items():
        cells = [f"{e.seconds:5.1f} ({e.tokens_written:3})" for e in exchanges]
        seconds = sum(each.seconds for each in exchanges)
        our_seconds = sum(each.seconds for each in ours[: len(exchanges)])
        print(f"{peer:20} {'  '.join(cells):38} {seconds / our_seconds:.2f}x")

    resident = max(each.resident_bytes for each in ours)
    print(f"Our server was resident in {resident / 1e9:.2f} GB.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-transformers", action="store_true")
    parser.add_argument("--checkpoint", default=REPOSITORY, help="a name or a folder")
    parser.add_argument("--dtype", default="auto", help="float32 if the CPU lacks bf16")
    options = parser.parse_args()

    os.environ.pop("COURSEKIT_SERVER_URL", None)
    if models.obstacle():
        parser.error(models.obstacle())
    if not options.no_transformers and not find_spec("torch"):
        parser.error("torch is not installed. Install it, or add --no-transformers.")

    # In a home of its own, it shares no server and no saved prompt with a notebook.
    os.environ["COURSEKIT_OFFLINE"] = "1"
    os.environ["COURSEKIT_LOCAL_MODEL"] = str(models.current())
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["COURSEKIT_HOME"] = home
        print_table(measure(options))


if __name__ == "__main__":
    main()
