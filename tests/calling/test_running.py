"""Async tools, time limits and parallel calls."""

import asyncio
import functools
import itertools
import signal
import sqlite3
import sys
import threading
import time
from contextlib import closing
from contextvars import ContextVar

import pytest

from coursekit.calling import Agent, Tool, acts, run_call, toolbox
from coursekit.support import threads
from coursekit.support.call_ids import running_call_id
from tests.calling.server import call, says

user = ContextVar("user")


def result_of(tool, approve=None):
    tools = toolbox([tool])
    return run_call(call(*tools, {}), tools, approve).result


async def who():
    await asyncio.sleep(0)
    return [user.get(), running_call_id.get()]


@functools.wraps(who)
def decorated():
    return who()


@pytest.mark.parametrize("tool", [who, decorated, Tool(who, timeout=30)])
def test_an_async_tool_sees_the_callers_context_with_or_without_a_running_loop(tool):
    async def cell():
        return result_of(tool)

    user.set("ann")
    assert result_of(tool) == asyncio.run(cell()) == ["ann", "call_a"]


def test_async_tools_share_a_loop_that_outlives_an_exit_and_may_nest():
    async def loop():
        return id(asyncio.get_running_loop())

    async def leave():
        raise SystemExit

    async def outer():
        return result_of(who)

    before = result_of(loop)
    with pytest.raises(SystemExit):
        result_of(leave)
    user.set("ann")
    assert (result_of(loop), result_of(outer)) == (before, ["ann", "call_a"])


@pytest.mark.parametrize("answer", [True, False])
def test_an_async_approve(answer):
    async def approve(call):
        return answer

    assert (
        result_of(Tool(lambda: 1, {"name": "pay"}, acts=True), approve) == 1
    ) is answer


def test_a_time_limit_gives_an_error_while_the_tool_still_runs():
    release = threading.Event()
    result = result_of(Tool(lambda: release.wait(30), {"name": "hang"}, timeout=0.01))
    release.set()
    assert result == {"error": "No result after 0.01 s. The tool may still finish."}


def test_parallel_reads_meet_and_an_action_keeps_its_place(server):
    both, events = threading.Barrier(2, timeout=30), []

    def look():
        both.wait()
        events.append("look")
        return [user.get(), running_call_id.get()]

    @acts
    def pay():
        events.append("pay")

    names = ["look", "look", "pay", "look", "look"]
    server.script += [
        says(None, *(call(n, {}, str(i)) for i, n in enumerate(names))),
        says("Ok."),
    ]
    user.set("ann")
    reply = Agent(
        server.client, "m", [look, pay], parallel=True, approve=lambda _: True
    ).ask("Go")
    assert events == names
    assert [c.result for c in reply.calls if c.result] == [
        ["ann", call_id] for call_id in "0134"
    ]


def test_without_threads_plain_tools_work_and_a_time_limit_says_why_not(monkeypatch):
    plain = Tool(lambda: threading.get_ident(), {"name": "here"})
    timed = Tool(lambda: 1, {"name": "timed"}, timeout=1)
    assert result_of(plain) == threading.get_ident()

    monkeypatch.setattr("sys.platform", "emscripten")
    assert "no threads" in result_of(timed)["error"]


def test_an_async_generator_is_read_and_may_be_endless():
    async def numbers():
        for number in itertools.count():
            yield number

    assert result_of(numbers) == list(range(8000))


def test_an_async_client_from_another_loop_gets_the_remedy():
    ready = asyncio.Event()

    async def wait():
        await asyncio.wait_for(ready.wait(), 0.01)

    with pytest.raises(TimeoutError):
        asyncio.run(wait())
    assert "new client inside the tool" in result_of(wait)["error"]


def test_a_connection_from_another_thread_gets_the_remedy():
    with closing(sqlite3.connect(":memory:")) as database:
        count = Tool(lambda: database.execute("select 1"), {"name": "n"}, timeout=30)
        assert "Open the connection inside the tool" in result_of(count)["error"]


def test_a_task_group_fails_in_the_words_of_its_task():
    async def fail():
        raise ValueError("No such city.")

    async def both():
        async with asyncio.TaskGroup() as group:
            group.create_task(fail())

    assert result_of(both) == {"error": "No such city."}


def test_the_first_parallel_async_calls_share_one_loop(monkeypatch):
    def slow_to_start(make=asyncio.new_event_loop):
        time.sleep(0.05)
        return make()

    async def loop():
        return asyncio.get_running_loop()

    threads.shared_loop.cache_clear()
    monkeypatch.setattr(asyncio, "new_event_loop", slow_to_start)
    assert len(set(threads.run_together(threads.wait_for, [loop(), loop()]))) == 1


@pytest.mark.skipif(
    sys.platform == "win32", reason="A thread cannot be sent a signal there."
)
def test_ctrl_c_cancels_an_async_tool_and_the_error_says_so(server):
    cancelled = threading.Event()

    async def pay():
        try:
            await asyncio.sleep(0.2)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)
            await asyncio.sleep(60)
        except asyncio.CancelledError:
            cancelled.set()

    server.script.append(says(None, call("pay", {})))
    before = signal.signal(signal.SIGUSR1, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt) as caught:
        Agent(server.client, "m", [pay]).ask("Go")
    signal.signal(signal.SIGUSR1, before)
    assert cancelled.wait(30) and "pay (interrupted)" in caught.value.__notes__[0]


def test_an_async_tool_may_wait_for_another_that_runs_in_a_thread():
    async def outer():
        return result_of(Tool(who, timeout=30))

    user.set("ann")
    assert result_of(outer) == ["ann", "call_a"]
