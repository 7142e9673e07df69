"""Time limits, threads and `async`. A plain tool needs none of this."""

import asyncio
import inspect
import sys
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import ContextVar, copy_context
from functools import cache, partial
from itertools import islice
from threading import Lock, Thread
from typing import Any, TypeVar

from coursekit.support.data import Function, Json
from coursekit.support.results import FirstItems

Item = TypeVar("Item")
Result = TypeVar("Result")

_inside_async_tool = ContextVar("inside_async_tool", default=False)
_starting_loop = Lock()  # `cache` alone would let two threads make a loop each.


def run_to_end(
    function: Function, arguments: Json, timeout: float | None, max_items: int
) -> Any:
    """Give a tool's result, be it plain or `async`. Wait at most `timeout` seconds."""

    def job() -> Any:
        return read_items(wait_for(function(**arguments)), max_items)

    if timeout is None:
        return job()

    future = start_thread(job)
    wait([future], timeout)
    if not future.done():
        raise TimeoutError(f"No result after {timeout:g} s. The tool may still finish.")
    return future.result()


def read_items(result: Any, max_items: int) -> Any:
    """Give a generator's items as a list, since it works only as it is read.

    It may never end, so we stop where no more could be shown to the model.
    """
    if isinstance(result, AsyncIterator):
        result = iter(wait_for(read_async_items(result, max_items + 1)))
    if not isinstance(result, Iterator):
        return result

    try:
        items = list(islice(result, max_items + 1))
    except Exception as error:
        if inspect.isgenerator(result):
            raise  # That is the tool's own code.
        # Such as the cursor of an INSERT. The model must not think that nothing ran.
        raise TypeError(
            f"The tool ran, but its result is unreadable: {error}"
        ) from error

    if len(items) > max_items:
        return FirstItems(items[:max_items])
    return items


async def read_async_items(iterator: AsyncIterator[Item], max_items: int) -> list[Item]:
    items = []
    async for item in iterator:
        items.append(item)
        if len(items) == max_items:
            break
    return items


def run_together(job: Callable[[Item], Result], items: list[Item]) -> Iterable[Result]:
    """Start the job for every item at once, and give the results in order."""
    if len(items) == 1:
        return [job(items[0])]

    futures = [start_thread(partial(job, item)) for item in items]
    return (future.result() for future in futures)


def start_thread(job: Callable[[], Result]) -> Future[Result]:
    """Start a job in a thread that sees the caller's context variables."""
    if sys.platform == "emscripten":
        remedy = "Leave out `parallel` and `timeout`."
        raise RuntimeError(f"A browser has no threads. {remedy}")

    future: Future[Result] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    # A pool's thread would keep Python from exiting while a tool hangs.
    Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


def wait_for(value: Any) -> Any:
    """Give the value. If an `async` function returned it, give what it comes to."""
    if not inspect.isawaitable(value):
        return value

    if sys.platform == "emscripten":
        from pyodide.ffi import run_sync

        return run_sync(value)

    async def job() -> Any:
        _inside_async_tool.set(True)
        return await value

    # An async tool has asked an agent of its own, and the shared loop may wait for it.
    if _inside_async_tool.get():
        return start_thread(lambda: asyncio.run(job())).result()

    with _starting_loop:
        loop = shared_loop()
    future = asyncio.run_coroutine_threadsafe(job(), loop)
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C reaches this thread only, and must stop the tool too.


@cache
def shared_loop() -> asyncio.AbstractEventLoop:
    """Give the one event loop on which all async tools run.

    Jupyter's own loop is busy running the cell. And a new loop for each call would
    break an async client, which works only on the loop where it first ran.
    """
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            # A tool may raise these. Its caller gets them, and the loop goes on.
            with suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    Thread(target=serve, daemon=True).start()
    return loop
