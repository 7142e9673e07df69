"""The error that the relay answers a learner with."""

from flask import Response, jsonify


class Refused(Exception):
    """A message for a learner. Only with `retry_after` should their SDK try again."""

    def __init__(
        self,
        status: int,
        code: str | None,
        message: str,
        *,
        param: str | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        kind = "invalid_request_error" if status < 500 else "server_error"
        self.status = status
        self.code = code
        self.retry_after = retry_after
        self.error = {"message": message, "type": kind, "param": param, "code": code}

    def as_response(self) -> Response:
        """Give the refusal in OpenAI's shape."""
        response = jsonify(error=self.error)
        response.status_code = self.status
        if self.retry_after is None:
            response.headers["X-Should-Retry"] = "false"
        else:
            response.headers["Retry-After"] = str(self.retry_after)
        return response
