"""What the agent costs: a turn, a long stream and the import. No model is involved.

Run `python benchmarks/loop.py`. It also times chatlas if that is installed.
"""

import importlib.util
import json
import multiprocessing
import statistics
import subprocess
import sys
import time
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from openai import OpenAI

from coursekit.calling import Agent, merge_stream, tool_schema

QUESTION = "How warm is it in Oslo?"
ANSWER = "It is 4 degrees in Oslo now, so take a warm coat with you."
ARGUMENTS = '{"city": "Oslo", "unit": "C"}'


def temperature(city: str, unit: str = "C") -> dict:
    """Get the temperature.

    Args:
        city: The city.
        unit: C or F.
    """
    return {"city": city, "degrees": 4, "unit": unit}


def call(arguments):
    function = {"name": "temperature", "arguments": arguments}
    return {"index": 0, "id": "call_a", "type": "function", "function": function}


def more(arguments):
    return {"tool_calls": [{"index": 0, "function": {"arguments": arguments}}]}


def pieces(text):
    return [text[i : i + 4] for i in range(0, len(text), 4)]


def envelope(kind, finish=None, **choice):
    choices = [{"index": 0, "finish_reason": finish, **choice}]
    return {"id": "x", "object": kind, "created": 1, "model": "m", "choices": choices}


chunk = partial(envelope, "chat.completion.chunk")


class ScriptedModel(BaseHTTPRequestHandler):
    """Calls the tool, then answers once it has the tool's result."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "degrees" in str(request["messages"][-1]):
            message, finish = {"content": ANSWER}, "stop"
            deltas = [{"content": piece} for piece in pieces(ANSWER)]
        else:
            message, finish = {"tool_calls": [call(ARGUMENTS)]}, "tool_calls"
            deltas = [{"tool_calls": [call("")]}, *map(more, pieces(ARGUMENTS))]
        if request.get("stream"):
            chunks = [chunk(delta=delta) for delta in [{"role": "assistant"}, *deltas]]
            events = [*map(json.dumps, [*chunks, chunk(finish, delta={})]), "[DONE]"]
            kind, body = "text/event-stream", "".join(f"data: {event}\n\n" for event in events)
        else:
            reply = envelope("chat.completion", finish, message={"role": "assistant", **message})
            kind, body = "application/json", json.dumps(reply)
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


def serve(ports):
    server = ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel)
    ports.put(server.server_port)
    server.serve_forever()


def bare_sdk(url, stream):
    """The turn's two requests, written out beforehand: no merging, checking or dispatch."""
    client = OpenAI(base_url=url, api_key="none")
    options = {"tools": [tool_schema(temperature)]} | ({"stream": True} if stream else {})
    messages = [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "tool_calls": [call(ARGUMENTS)]},
        {"role": "tool", "tool_call_id": "call_a", "content": json.dumps(temperature("Oslo"))},
    ]
    del messages[1]["tool_calls"][0]["index"]

    def request(messages):
        reply = client.chat.completions.create(model="m", messages=messages, **options)
        if stream:
            return "".join(item.choices[0].delta.content or "" for item in reply)
        return reply.choices[0].message.content

    def turn():
        request(messages[:1])
        return request(messages)

    return turn


def coursekit(url, stream):
    agent = Agent(OpenAI(base_url=url, api_key="none"), "m", [temperature], stream=stream)

    def turn():
        agent.reset()
        return agent.ask(QUESTION).text

    return turn


def chatlas(url, stream):
    from chatlas import ChatOpenAICompletions

    chat = ChatOpenAICompletions(base_url=url, api_key="none", model="m")
    chat.register_tool(temperature)

    def turn():
        chat.set_turns([])
        return chat.chat(QUESTION, echo="none", stream=stream).content.strip()

    return turn


def race(jobs, rounds, clock=time.perf_counter):
    """Each job's times. They take turns, so that a busy moment slows them all."""
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            start = clock()
            job()
            times[name].append(clock() - start)
    return times


def time_turns(url, stream):
    makers = [bare_sdk, coursekit] + ([chatlas] if importlib.util.find_spec("chatlas") else [])
    turns = {make.__name__: make(url, stream) for make in makers}
    for name, turn in turns.items():
        assert turn() == ANSWER, f"{name} did not finish the turn"
    medians = {name: statistics.median(times) for name, times in race(turns, 100).items()}
    print(f"A turn, {'streamed' if stream else 'whole'} (median of 100)")
    for name, seconds in medians.items():
        print(f"  {name:10} {seconds * 1000:7.2f} ms  {seconds / medians['bare_sdk']:.2f}x")


def time_merging():
    def merge(size):
        head, end = chunk(delta={"tool_calls": [call("")]}), chunk("tool_calls", delta={})
        message, _ = merge_stream([head, *[chunk(delta=more("abcd"))] * size, end])
        assert len(message["tool_calls"][0]["function"]["arguments"]) == 4 * size

    times = race({size: partial(merge, size) for size in (10_000, 100_000)}, 5, time.process_time)
    print("Merging fragments (processor time, least of 5)")
    for size, seconds in times.items():
        print(
            f"  {size:<10,} {min(seconds) * 1000:7.1f} ms  {min(seconds) / min(times[10_000]):.1f}x"
        )


def time_import():
    code = (
        "from time import perf_counter as now; a = now(); import openai; "
        "b = now(); import coursekit; print(b - a, now() - b)"
    )
    runs = [subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(3)]
    sdk, ours = (min(map(float, column)) for column in zip(*runs, strict=True))
    print("Import, in a fresh process (least of 3)")
    print(f"  openai     {sdk * 1000:7.0f} ms")
    print(f"  coursekit  {ours * 1000:7.0f} ms  adds {ours / sdk:.0%}")


if __name__ == "__main__":
    ports = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[ports], daemon=True).start()
    url = f"http://127.0.0.1:{ports.get(timeout=60)}/v1"
    time_turns(url, stream=False)
    time_turns(url, stream=True)
    time_merging()
    time_import()
