"""Time limits, threads and `async`. A plain tool needs none of this."""

import asyncio
import inspect
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from contextlib import suppress
from contextvars import copy_context
from functools import cache, partial
from threading import Lock, Thread, current_thread
from typing import Any

STARTING = Lock()  # `cache` alone lets two threads make a loop each.


def within(seconds: float | None, job: Callable[[], Any]) -> Any:
    if seconds is None:
        return job()
    if not wait([future := in_thread(job)], seconds).done:
        raise TimeoutError(f"No result after {seconds:g} s. The tool may still finish.")
    return future.result()


def together(job: Callable[[Any], Any], items: list[Any]) -> Iterable[Any]:
    """The job's result for each item, in order. A single item needs no thread."""
    if len(items) == 1:
        return map(job, items)
    return map(Future.result, [in_thread(partial(job, item)) for item in items])


def in_thread(job: Callable[[], Any]) -> Future[Any]:
    """Not a pool's thread, which would keep Python from exiting while a tool hangs."""
    future: Future[Any] = Future()

    def work() -> None:
        try:
            future.set_result(job())
        except BaseException as error:
            future.set_exception(error)

    Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


def awaited(value: Any) -> Any:
    """The value, or what it comes to if it must be awaited. Jupyter's own loop is busy with us."""
    if not inspect.isawaitable(value):
        return value
    if sys.platform == "emscripten":
        from pyodide.ffi import run_sync

        return run_sync(value)
    if (
        current_thread().name == __name__
    ):  # An async tool has called an agent of its own.
        return in_thread(lambda: asyncio.run(asyncio.wait_for(value, None))).result()
    with STARTING:
        future = asyncio.run_coroutine_threadsafe(
            asyncio.wait_for(value, None), shared_loop()
        )
    try:
        return future.result()
    finally:
        future.cancel()  # Ctrl-C reaches this thread only, and must stop the tool too.


@cache
def shared_loop() -> asyncio.AbstractEventLoop:
    """One loop for all calls, since an async client works only on the loop where it first ran."""

    def serve() -> None:
        while True:
            with suppress(
                SystemExit, KeyboardInterrupt
            ):  # The tool's caller gets these too.
                loop.run_forever()

    loop = asyncio.new_event_loop()
    Thread(target=serve, name=__name__, daemon=True).start()
    return loop
