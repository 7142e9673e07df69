"""One server for each client, whatever is called when, and from whichever thread.

The official client is async. It runs on a thread of its own, so that a plain function
can call it, in a notebook too.
"""

import atexit
import tempfile
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import CancelledError, Future, wait
from contextlib import ExitStack
from typing import Any, TypeVar

import anyio
import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client

from coursekit.errors import CoursekitError
from coursekit.mcp.failures import ClientClosedError, Failure
from coursekit.mcp.transports import Address, Program, http_responses

Answer = TypeVar("Answer")
Request = Callable[[Client], Awaitable[Answer]]


class Connection:
    """Sends requests to a server, and starts a session whenever there is none."""

    def __init__(self, server: Address | Program, timeout: float) -> None:
        self._server = server
        self._timeout = timeout
        self._session: Session | None = None
        # Held to start, stop or hand over, and not while a caller awaits its answer.
        self._lock = threading.Lock()
        atexit.register(self.close)

    def ask(self, request: Request[Answer], *, runs_tool: bool = False) -> Answer:
        """Give the server's answer, or raise a `CoursekitError` that says why not."""
        outcome = self._send(request)
        if isinstance(outcome, Failure) and outcome.can_send_again(runs_tool=runs_tool):
            outcome = self._send(request)

        if isinstance(outcome, Failure):
            raise CoursekitError(outcome.message(runs_tool=runs_tool))
        return outcome

    def close(self) -> None:
        """End the session, and with it each request that is still waiting."""
        with self._lock:
            self._end_session()

    def _send(self, request: Request[Answer]) -> Answer | Failure:
        with self._lock:
            if self._session and self._session.is_lost:
                # Each of its requests should learn from the server whether it ran.
                wait(self._session.requests)
                self._end_session()
            if self._session is None:
                self._session = Session(self._server, self._timeout)
            session = self._session
            future = session.submit(request)

        try:
            return future.result()
        except CancelledError:
            return session.failure(ClientClosedError(), [], stderr="")
        finally:
            future.cancel()  # After Ctrl-C, this tells the server to give up.

    def _end_session(self) -> None:
        if self._session:
            self._session.close()
            self._session = None


class Session:
    """One run of a program, or one session at an address. It starts at once."""

    def __init__(self, server: Address | Program, timeout: float) -> None:
        self.is_lost = False
        self.requests: list[Future[Any]] = []

        self._server = server
        self._timeout = timeout
        self._client: Client | None = None
        self._start_failure: Failure | None = None

        with ExitStack() as stack:
            self._log = stack.enter_context(
                tempfile.TemporaryFile("a+", encoding="utf-8", errors="replace")
            )
            self._portal = stack.enter_context(start_blocking_portal())
            stack.callback(self._portal.call, self._cancel_everything)
            self._start_is_over = self._portal.call(anyio.Event)
            self._portal.start_task_soon(self._stay_connected)
            self._resources = stack.pop_all()

    def submit(self, request: Request[Answer]) -> Future[Answer | Failure]:
        """Hand a request to the session's thread, without waiting for the answer."""
        future = self._portal.start_task_soon(self._answer, request)
        self.requests = [earlier for earlier in self.requests if not earlier.done()]
        self.requests.append(future)
        return future

    def close(self) -> None:
        """Stop the program or leave the address, and wait until that is done."""
        self.is_lost = True
        self._resources.close()

    def failure(
        self, error: BaseException, responses: list[httpx2.Response], stderr: str
    ) -> Failure:
        """Gather the facts of a request that ended in this error."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        return Failure(
            server=self._server,
            error=error,
            responses=responses,
            had_started=self._client is not None,
            timeout=self._timeout,
            stderr=stderr,
        )

    async def _stay_connected(self) -> None:
        responses: list[httpx2.Response] = []
        http_responses.set(responses)
        try:
            async with self._server.connect(self._timeout, self._log) as client:
                self._client = client
                self._start_is_over.set()
                await anyio.sleep_forever()
        except Exception as error:
            self._start_failure = self.failure(error, responses, self._stderr())
            self.is_lost = True
            self._start_is_over.set()

    async def _answer(self, request: Request[Answer]) -> Answer | Failure:
        await self._start_is_over.wait()
        if self._start_failure:
            return self._start_failure
        assert self._client

        responses: list[httpx2.Response] = []
        http_responses.set(responses)
        try:
            return await request(self._client)
        except Exception as error:
            failure = self.failure(error, responses, self._stderr())
            if failure.program_stopped or failure.session_expired:
                self.is_lost = True
            return failure

    async def _cancel_everything(self) -> None:
        await self._portal.stop(cancel_remaining=True)

    def _stderr(self) -> str:
        self._log.seek(0)
        return self._log.read().strip()
