"""Read a request's JSON, and say no in the shape that OpenAI's clients read."""

from typing import TypeVar

from flask import Response, jsonify, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from classroom.room.limits import MAX_REQUEST_BYTES

Body = TypeVar("Body", bound=BaseModel)


class Refusal(HTTPException):
    """A no, with a message that is fit to show to whoever asked."""

    def __init__(self, status: int, reason: str, message: str) -> None:
        super().__init__(message)
        self.code = status
        self.reason = reason


def as_json(error: HTTPException) -> Response:
    """Give the reply for one of our refusals, or for one of Flask's own."""
    if isinstance(error, Refusal):
        reason = error.reason
    else:
        reason = error.name.lower().replace(" ", "_")

    response = jsonify(error={"message": error.description, "code": reason})
    response.status_code = error.code or 500
    if error.code == 429:
        response.headers["Retry-After"] = "1"
    return response


def read_body(shape: type[Body]) -> Body:
    """Give the request's JSON in this shape, or refuse it."""
    # A form on another site cannot send this type, so it cannot act for anyone here.
    if not request.is_json:
        raise Refusal(400, "bad_request", "Send JSON, as application/json.")

    request.max_content_length = MAX_REQUEST_BYTES
    try:
        return shape.model_validate_json(request.get_data())
    except RequestEntityTooLarge:
        message = f"A request may have at most {MAX_REQUEST_BYTES:,} bytes."
        raise Refusal(413, "too_large", message) from None
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"]) or "The request"
        raise Refusal(400, "bad_request", f"{place}: {fault['msg']}.") from None
