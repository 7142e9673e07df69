"""What the agent costs: a turn, a long stream and the import. No model is involved.

python benchmarks/loop.py

It also times openai-agents and pydantic-ai, if they are installed.
"""

import asyncio
import importlib.util
import json
import multiprocessing
import random
import statistics
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from functools import partial

from openai import AsyncOpenAI, OpenAI

from coursekit.calling import Agent, merge_stream, tool_schema
from tests.loopback import as_events, serving

QUESTION = "How warm is it in Oslo?"
ANSWER = "It is 4 degrees in Oslo now, so take a warm coat with you."
ARGUMENTS = '{"city": "Oslo", "unit": "C"}'
RUNNER = asyncio.Runner()  # one event loop, for the two libraries that are async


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


def scripted_model(handler):
    """Call the tool, and then answer once its result has come."""
    request = handler.body
    if "degrees" in str(request["messages"][-1]):
        finish = "stop"
        message = {"content": ANSWER}
        deltas = [{"content": piece} for piece in pieces(ANSWER)]
    else:
        finish = "tool_calls"
        message = {"tool_calls": [call(ARGUMENTS)]}
        deltas = [{"tool_calls": [call("")]}, *map(more, pieces(ARGUMENTS))]

    if request.get("stream"):
        chunks = [chunk(delta=delta) for delta in [{"role": "assistant"}, *deltas]]
        events = as_events([*chunks, chunk(finish, delta={}), "[DONE]"])
        handler.reply(200, events, "text/event-stream")
    else:
        message = {"role": "assistant", **message}
        handler.reply(200, envelope("chat.completion", finish, message=message))


def serve(urls):
    with serving(scripted_model, keep_alive=True) as server:
        urls.put(f"{server.url}/v1")
        threading.Event().wait()


@dataclass
class Case:
    name: str
    stream: bool = False
    tool_count: int = 1
    stored: int = 0  # messages before the question
    sent: int = 0  # how many of those go into a request
    rounds: int = 200

    def tools(self):
        return [temperature, *map(another_tool, range(1, self.tool_count))]

    def history(self):
        roles = ["user", "assistant"] * (self.stored // 2)
        return [
            {"role": role, "content": f"Message {n}."} for n, role in enumerate(roles)
        ]


CASES = [
    Case("Whole replies"),
    Case("Streamed", stream=True),
    Case("100 tools", tool_count=100, rounds=50),
    Case("1,000 stored messages, all sent", stored=1000, sent=1000, rounds=15),
    Case("1,000 stored messages, 16 sent", stored=1000, sent=16),
]


def another_tool(number):
    def tool(city: str, days: int = 1) -> str:
        """Get another figure."""

    tool.__name__ = f"figure_{number}"
    return tool


def bare_sdk(url, case):
    """The turn's two requests, written out beforehand. Nothing is checked or run."""
    client = OpenAI(base_url=url, api_key="none")
    options = {"tools": [tool_schema(tool) for tool in case.tools()]}
    if case.stream:
        options |= {"stream": True, "stream_options": {"include_usage": True}}
    messages = [
        *case.history()[-case.sent :],
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "tool_calls": [call(ARGUMENTS)]},
        {
            "role": "tool",
            "tool_call_id": "call_a",
            "content": json.dumps(temperature("Oslo")),
        },
    ]
    del messages[-2]["tool_calls"][0]["index"]
    first = [
        *case.history()[-case.sent - 2 :],
        messages[-3],
    ]  # There is room for two more.

    def request(messages):
        reply = client.chat.completions.create(model="m", messages=messages, **options)
        if case.stream:
            return "".join(item.choices[0].delta.content or "" for item in reply)
        return reply.choices[0].message.content

    def turn():
        request(first)
        return request(messages)

    return turn


def coursekit(url, case):
    client = OpenAI(base_url=url, api_key="none")
    agent = Agent(
        client, "m", case.tools(), stream=case.stream, max_messages=case.sent + 3
    )
    agent.messages = case.history()

    def turn():
        del agent.messages[case.stored :]  # the turn before
        return agent.ask(QUESTION).text

    return turn


def openai_agents(url, case):
    import agents

    agents.set_tracing_disabled(disabled=True)  # or it would send its traces to OpenAI
    model = agents.OpenAIChatCompletionsModel(
        "m", AsyncOpenAI(base_url=url, api_key="none")
    )
    agent = agents.Agent(
        "a", model=model, tools=[*map(agents.function_tool, case.tools())]
    )
    messages = [*case.history(), {"role": "user", "content": QUESTION}]

    async def turn():
        if not case.stream:
            return (await agents.Runner.run(agent, messages)).final_output
        result = agents.Runner.run_streamed(agent, messages)
        async for _ in result.stream_events():
            pass
        return result.final_output

    return lambda: RUNNER.run(turn())


def pydantic_ai(url, case):
    import pydantic_ai as ai
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    model = OpenAIChatModel("m", provider=OpenAIProvider(base_url=url, api_key="none"))
    agent = ai.Agent(model, tools=case.tools())
    history = [
        ai.ModelRequest([ai.UserPromptPart(message["content"])])
        if message["role"] == "user"
        else ai.ModelResponse([ai.TextPart(message["content"])])
        for message in case.history()
    ]

    async def turn():
        if not case.stream:
            return (await agent.run(QUESTION, message_history=history)).output
        async with agent.run_stream(QUESTION, message_history=history) as result:
            return await result.get_output()

    return lambda: RUNNER.run(turn())


def race(jobs, rounds, clock):
    """Each job's times. They take turns, so that a busy moment slows them all."""
    times = {name: [] for name in jobs}
    for _ in range(rounds):
        shuffled = random.sample(list(jobs.items()), len(jobs))  # The order matters.
        for name, job in shuffled:
            start = clock()
            job()
            times[name].append(clock() - start)
    return times


def time_turns(url, case):
    others = {"agents": openai_agents, "pydantic_ai": pydantic_ai}
    makers = [bare_sdk, coursekit]
    if case.sent == case.stored:  # The others do not trim.
        makers += [
            make for module, make in others.items() if importlib.util.find_spec(module)
        ]
    turns = {make.__name__: make(url, case) for make in makers}
    for name, turn in turns.items():
        assert turn() == ANSWER, f"{name} did not finish the turn"
    waited = race(turns, case.rounds, time.perf_counter)
    worked = race(turns, case.rounds, time.process_time)
    print(f"{case.name}: {case.rounds} turns.", end=" ")
    print("Median time, its ratio, and that of processor time")
    for name in turns:
        seconds = statistics.median(waited[name])
        ratio = seconds / statistics.median(waited["bare_sdk"])
        work = sum(worked[name]) / sum(worked["bare_sdk"])
        print(f"  {name:14} {seconds * 1000:7.2f} ms  {ratio:.2f}x  {work:.2f}x")


def time_merging():
    def merge(size):
        head, end = (
            chunk(delta={"tool_calls": [call("")]}),
            chunk("tool_calls", delta={}),
        )
        message, _ = merge_stream([head, *[chunk(delta=more("abcd"))] * size, end])
        assert len(message["tool_calls"][0]["function"]["arguments"]) == 4 * size

    times = race(
        {size: partial(merge, size) for size in (10_000, 100_000)}, 5, time.process_time
    )
    print("Merging fragments (processor time, least of 5)")
    for size, seconds in times.items():
        ratio = min(seconds) / min(times[10_000])
        print(f"  {size:<10,} {min(seconds) * 1000:7.1f} ms  {ratio:.1f}x")


def time_import():
    code = (
        "from time import perf_counter as now; a = now(); import openai; "
        "b = now(); from coursekit import Agent; print(b - a, now() - b)"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", code]).split() for _ in range(3)
    ]
    sdk, ours = (min(map(float, column)) for column in zip(*runs, strict=True))
    print("Import, in a fresh process (least of 3)")
    print(f"  openai     {sdk * 1000:7.0f} ms")
    print(f"  coursekit  {ours * 1000:7.0f} ms  adds {ours / sdk:.0%}")


if __name__ == "__main__":
    urls = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[urls], daemon=True).start()
    url = urls.get(timeout=60)
    for case in CASES:
        time_turns(url, case)
    time_merging()
    time_import()
