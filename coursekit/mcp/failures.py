"""What went wrong with a request to a server, and how to say so."""

from dataclasses import dataclass

import httpx2
from mcp import MCPError, types
from mcp.shared.exceptions import ConnectionClosedError, RequestTimeoutError

from coursekit.mcp.transports import Address, Program
from coursekit.support.secrets import hide_in_error
from coursekit.support.text import IN_PROSE, printable

LONGEST_QUOTE = 500  # characters of a server's own words
CHECK_THE_KEY = "Check the key that you give in `headers`."
ADVICE_BY_STATUS = {
    401: CHECK_THE_KEY,
    403: CHECK_THE_KEY,
    404: "Check the address. It often ends in /mcp.",
    405: "Give its streamable HTTP address. The older SSE transport does not work.",
}
# With these errors, nothing left this computer for the server.
NEVER_SENT = (httpx2.ConnectError, httpx2.ProxyError, httpx2.LocalProtocolError)
# With these codes, a server turns a request down before it runs anything.
REFUSALS = (types.INVALID_PARAMS, types.METHOD_NOT_FOUND)


class ClientClosedError(Exception):
    """`close()` was called while a request waited."""


@dataclass
class Failure:
    """The facts of one failed request."""

    server: Address | Program
    error: BaseException
    responses: list[httpx2.Response]
    had_started: bool
    timeout: float
    stderr: str

    @property
    def http_error(self) -> httpx2.Response | None:
        """The response whose status ended the request, if one did."""
        no_answer = (RequestTimeoutError, ConnectionClosedError, ClientClosedError)
        if isinstance(self.error, no_answer):
            return None
        if self.responses and self.responses[-1].is_error:
            return self.responses[-1]
        return None

    @property
    def may_have_run(self) -> bool:
        """True unless it is certain that the server did not act on the request."""
        if not self.had_started:
            return False
        # The SDK can follow a call with a request of its own, which may be what failed.
        if any(response.is_success for response in self.responses[:-1]):
            return True
        if self.http_error is not None:
            return not self.http_error.is_client_error
        if isinstance(self.error.__cause__, NEVER_SENT):
            return any(response.is_success for response in self.responses)
        return not (isinstance(self.error, MCPError) and self.error.code in REFUSALS)

    @property
    def session_expired(self) -> bool:
        """True if the server has forgotten our session, as after a restart.

        The specification has it answer 404. The official example servers answer 400.
        """
        response = self.http_error
        if response is None or response.status_code not in (400, 404):
            return False
        return "mcp-session-id" in response.request.headers

    @property
    def program_stopped(self) -> bool:
        is_program = isinstance(self.server, Program)
        return is_program and isinstance(self.error, ConnectionClosedError)

    def can_send_again(self, *, runs_tool: bool) -> bool:
        """Say whether to repeat the request in a new session.

        A tool's call is repeated only after a 404, which promises that it did not run.
        """
        if self.http_error is None or not self.session_expired:
            return False
        if not runs_tool:
            return True
        return self.http_error.status_code == 404 and not self.may_have_run

    def message(self, *, runs_tool: bool) -> str:
        """Give the whole error for a user or a model to read, with no key in it."""
        message = f"The MCP server {self.server.name} {self.what_happened()}"
        if runs_tool and self.may_have_run:
            message += " The tool may have run, or may still finish."

        # A key is hidden before the cut, which could leave half of it.
        if self.stderr:
            message += f"\nIt wrote:\n{hide_in_error(self.stderr)[-LONGEST_QUOTE:]}"
        elif self.http_error is not None and is_readable(self.http_error):
            body = hide_in_error(self.http_error.text)
            message += f"\nIt said: {body[:LONGEST_QUOTE]}"
        return printable(hide_in_error(message), keep=IN_PROSE).strip()

    def what_happened(self) -> str:
        """Give the rest of a sentence that starts with the server, and any remedy."""
        error = self.error
        if isinstance(error, ClientClosedError):
            return "had not answered when close() was called."
        if isinstance(error, RequestTimeoutError):
            return f"timed out: it gave no answer in {self.timeout:g} s."
        if self.program_stopped:
            return self.how_it_stopped()

        if self.http_error is not None:
            status = self.http_error.status_code
            phrase = httpx2.codes.get_reason_phrase(status)
            advice = ADVICE_BY_STATUS.get(status, "")
            if self.session_expired:
                advice = "The next request starts a new session."
            return f"answered HTTP {status} ({phrase}). {advice}".strip()
        if isinstance(error.__cause__, NEVER_SENT):
            return f"could not be reached: {in_words(error.__cause__)}"
        if isinstance(error, ConnectionClosedError):
            return "broke the connection before it answered."
        if isinstance(error, OSError) and not self.had_started:
            return f"failed to start: {in_words(error)} Check the command."
        return f"failed: {in_words(error)}"

    def how_it_stopped(self) -> str:
        if self.had_started:
            return "has stopped. The next request starts it again."

        words = "stopped before it answered."
        if not isinstance(self.server, Program) or not self.server.python_file:
            return words
        remedy = f"that {self.server.python_file} ends with `server.run()`."
        if self.stderr:
            return f"{words} If no error shows below, check {remedy}"
        return f"{words} Check {remedy}"


def in_words(error: BaseException) -> str:
    """Give an error's text, or else its kind, with one full stop at the end."""
    words = str(error) or type(error).__name__
    return words.rstrip(".") + "."


def is_readable(response: httpx2.Response) -> bool:
    """Say whether a response has a body that is worth quoting. A web page is not."""
    is_page = "html" in response.headers.get("content-type", "")
    return bool(response.text.strip()) and not is_page
