"""Read a request's body, and say no in the shape that OpenAI's clients read."""

from typing import TypeVar

from flask import Response, jsonify, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import RequestEntityTooLarge

from classroom.room.limits import MAX_REQUEST_BYTES

Body = TypeVar("Body", bound=BaseModel)


class Refusal(Exception):
    """A no that is fit to show. Only with `retry_after` should an SDK try again."""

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
        response = jsonify(error=self.error)
        response.status_code = self.status
        if self.retry_after is None:
            response.headers["X-Should-Retry"] = "false"
        else:
            response.headers["Retry-After"] = str(self.retry_after)
        return response


def read_bytes(most: int, too_large: Refusal) -> bytes:
    """Give the request's body, unless it has more than `most` bytes."""
    request.max_content_length = most
    try:
        return request.get_data()
    except RequestEntityTooLarge:
        raise too_large from None


def read_body(shape: type[Body]) -> Body:
    """Give the request's JSON in this shape, or refuse it."""
    # A form on another site cannot send this type, so it cannot act for anyone here.
    if not request.is_json:
        raise Refusal(400, "bad_request", "Send JSON, as application/json.")

    message = f"A request may have at most {MAX_REQUEST_BYTES:,} bytes."
    sent = read_bytes(MAX_REQUEST_BYTES, Refusal(413, "too_large", message))
    try:
        return shape.model_validate_json(sent)
    except ValidationError as error:
        raise Refusal(400, "bad_request", first_fault(error)) from None


def first_fault(error: ValidationError) -> str:
    """Give a sentence such as "events.0.at: Field required."."""
    fault = error.errors()[0]
    place = ".".join(str(part) for part in fault["loc"])
    return f"{place}: {fault['msg']}." if place else f"{fault['msg']}."
