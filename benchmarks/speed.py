"""Time the built-in model beside transformers, on the same weights and prompts, in one run.

python benchmarks/speed.py [--checkpoint NAME_OR_FOLDER]

It needs torch, and the built-in model installed. Close other notebooks first: it starts its own
server, so that the first question finds nothing cached.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import psutil
from openai import OpenAI

from coursekit import Agent, notices, tool_schema
from coursekit.local import models, prompts
from coursekit.local.draft import ASSISTANT
from coursekit.local.install import REPOSITORY
from coursekit.local.protocol import read_request
from coursekit.tools import get_course_details, search_courses

TOOLS = [search_courses, get_course_details]
SCHEMAS: Any = [tool_schema(tool) for tool in TOOLS]
QUESTION = "I'm a student and new to Azure. Which courses should I take?"
OTHERS = ["Find Power BI courses for a data analyst.", "Find GitHub courses for a developer."]
READING_SECONDS = 20  # a learner reads the first answer before they ask again


@contextmanager
def fresh_server() -> Iterator[tuple[OpenAI, psutil.Process]]:
    command = [sys.executable, "-m", "coursekit", "serve", "--port", "0", "--api-key", "speed"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        url = next(line for line in server.stdout if "_URL=" in line).partition("=")[2].strip()
        try:
            yield OpenAI(base_url=url, api_key="speed"), psutil.Process(server.pid)
        finally:
            server.kill()


@contextmanager
def one_busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def first_token_seconds(client: OpenAI, question: str) -> float:
    started, messages = time.perf_counter(), [{"role": "user", "content": question}]
    with client.chat.completions.create(
        model="any", messages=messages, tools=SCHEMAS, stream=True
    ) as stream:
        next(stream)
        return time.perf_counter() - started


def exchange(client: OpenAI) -> tuple[float, list[Any]]:
    agent, started = Agent(client, "any", TOOLS), time.perf_counter()
    with notices.collect():
        reply = agent.ask(QUESTION)
    assert reply.calls and reply.text, "The model did not search and answer."
    return time.perf_counter() - started, agent.messages


def transformers_seconds(checkpoint: str, messages: list[Any]) -> float:
    """The same two prompts, and as many new tokens as the built-in model wrote for each."""
    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint)
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype="auto")
    model.generate(**tokenizer("Hello", return_tensors="pt"), max_new_tokens=1)  # page it all in
    before_call, before_answer = (
        read_request(json.dumps({"messages": part, "tools": SCHEMAS}).encode())
        for part in (messages[:1], messages[:-1])
    )
    call = messages[1]["tool_calls"][0]["function"]
    call_text = f'<tool_call>[{{"name": "{call["name"]}", "arguments": {call["arguments"]}}}]'
    steps = [
        (prompts.calling(before_call, models.current().tool_prompt), call_text),
        (prompts.answering(before_answer), messages[-1]["content"]),
    ]
    started = time.perf_counter()
    for prompt, reply in steps:
        count = len(tokenizer(reply).input_ids)
        inputs = tokenizer(prompt + ASSISTANT, return_tensors="pt")
        model.generate(**inputs, min_new_tokens=count, max_new_tokens=count, do_sample=False)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint", default=REPOSITORY)
    checkpoint = parser.parse_args().checkpoint
    os.environ["COURSEKIT_OFFLINE"] = "1"

    with fresh_server() as (client, _):
        first = first_token_seconds(client, OTHERS[0])
        time.sleep(READING_SECONDS)
        second = first_token_seconds(client, OTHERS[1])
    print(f"first token: {first:.1f} s, then {second:.1f} s: {first / second:.1f}x sooner")
    with fresh_server() as (client, server):
        idle, messages = exchange(client)
        print(f"resident: {server.memory_info().rss / 1e9:.2f} GB")
    with fresh_server() as (client, _), one_busy_core():
        busy, _ = exchange(client)
    print(f"exchange: {idle:.1f} s idle, {busy:.1f} s with a busy core: {busy / idle:.1f}x slower")
    theirs = transformers_seconds(checkpoint, messages)
    print(f"transformers: {theirs:.1f} s, so the built-in model is {theirs / idle:.1f}x faster")


if __name__ == "__main__":
    main()
