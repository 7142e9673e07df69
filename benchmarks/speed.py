"""Time lesson 04's finder beside plain llama.cpp and transformers, on the same weights, in one run.

python benchmarks/speed.py [--checkpoint NAME_OR_FOLDER] [--dtype float32]

It needs torch, and the built-in model installed. Close other notebooks first, so that it starts a
server of its own with nothing cached. No time includes loading the weights.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from typing import Any

import psutil
from openai import OpenAI

from coursekit import Agent, connect, notices, tool_schema
from coursekit.course.widgets import Finder
from coursekit.local import launch, models
from coursekit.local.install import REPOSITORY
from coursekit.tools import search_courses

SYSTEM = "You recommend Microsoft Learn courses. Give each course's title and its URL."
QUESTION = "I work as a data analyst. Which Power BI courses would suit me?"
READING_SECONDS = (
    60  # a learner tries the three recorded buttons, and then types a question
)
PLAIN_SERVER = """
import sys, xllamacpp
params = xllamacpp.CommonParams()
params.model.path, params.verbosity, params.sampling.temp = sys.argv[1], 1, 0
server = xllamacpp.Server(params)
print(server.listening_address, flush=True)
input()
"""


def exchange_seconds(agent: Agent) -> float:
    started = time.perf_counter()
    with notices.collect():
        reply = agent.ask(QUESTION)
    assert reply.calls and reply.text, f"The model did not search and answer: {reply}"
    print(f"  {[call.arguments for call in reply.calls]} {reply.text!r}")
    return time.perf_counter() - started


def finder(reading_seconds: int | None) -> tuple[float, int, list[Any]]:
    """The seconds, the server's resident bytes and the messages. With None, there is no widget."""
    launch.ensure_server()
    wanted = {launch.__name__, str(models.current())}
    processes = psutil.process_iter(["cmdline"])
    [server] = [p for p in processes if wanted <= set(p.info["cmdline"] or [])]
    agent = Agent(*connect("local"), [search_courses], system=SYSTEM)
    if reading_seconds:
        Finder(agent)
        time.sleep(reading_seconds)
    try:
        return exchange_seconds(agent), server.memory_info().rss, agent.messages
    finally:
        server.kill()
        server.wait()


def plain_llama_cpp_seconds() -> float:
    """Its defaults, but for a temperature of 0, which ours has too."""
    command = [sys.executable, "-c", PLAIN_SERVER, models.current()]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        client = OpenAI(
            base_url=server.stdout.readline().decode().strip() + "/v1", api_key="-"
        )
        try:
            return exchange_seconds(
                Agent(client, "any", [search_courses], system=SYSTEM)
            )
        finally:
            server.kill()


def transformers_seconds(checkpoint: str, dtype: str, messages: list[Any]) -> float:
    """The same template and messages, and as many new tokens as the built-in model wrote."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    tokenizer.chat_template = models.TEMPLATE.read_text("utf-8")
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=dtype)
    model.generate(
        **tokenizer("Hello", return_tensors="pt"), max_new_tokens=1
    )  # page it all in
    for call in (
        call for message in messages for call in message.get("tool_calls", [])
    ):
        call["function"]["arguments"] = json.loads(call["function"]["arguments"])

    def tokens(part: list[Any], **options: Any) -> Any:
        tools = [tool_schema(search_courses)]
        return tokenizer.apply_chat_template(
            part, tools=tools, return_tensors="pt", **options
        )

    started = time.perf_counter()
    for end in (
        n for n, message in enumerate(messages) if message["role"] == "assistant"
    ):
        choice = "auto" if "tool_calls" in messages[end] else "none"
        prompt = tokens(messages[:end], add_generation_prompt=True, tool_choice=choice)
        length = prompt.input_ids.shape[1]
        count = (
            tokens(messages[: end + 1]).input_ids.shape[1] - length - 1
        )  # less the line break
        output = model.generate(
            **prompt, min_new_tokens=count, max_new_tokens=count, do_sample=False
        )
        print(f"  {tokenizer.decode(output[0, length:])!r}")
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", default=REPOSITORY)
    parser.add_argument(
        "--dtype", default="auto", help="float32 is for a CPU that lacks bf16"
    )
    options = parser.parse_args()
    os.environ["COURSEKIT_OFFLINE"] = "1"

    ours, resident, messages = finder(READING_SECONDS)
    print(f"the finder: {ours:.1f} s, in {resident / 1e9:.2f} GB", flush=True)
    plain = plain_llama_cpp_seconds()
    print(
        f"plain llama.cpp: {plain:.1f} s, so the finder is {plain / ours:.2f}x faster",
        flush=True,
    )
    print(f"our server with nothing read ahead: {finder(None)[0]:.1f} s", flush=True)
    theirs = transformers_seconds(options.checkpoint, options.dtype, messages)
    print(f"transformers: {theirs:.1f} s, so the finder is {theirs / ours:.1f}x faster")


if __name__ == "__main__":
    main()
