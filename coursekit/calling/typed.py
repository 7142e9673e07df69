"""A turn's answer as an object for other code: lesson 02's structured output.

On many servers, a request that has both tools and a reply schema never gives a call.
So the turn first runs as usual, and then one more request asks for the object.
If that does not fit, the model gets a second try.
"""

import json
from collections.abc import Callable

from pydantic import BaseModel, ValidationError

from coursekit.support import quirks
from coursekit.support.data import Json
from coursekit.support.failures import logger
from coursekit.support.hints import response_format_for, schema_for
from coursekit.support.secrets import hide_secrets
from coursekit.support.validation import schema_faults

# It sends messages with these arguments, and gives the reply and its stop reason.
Send = Callable[[list[Json], Json], tuple[Json, str]]

TRIES = 2


def ask_for_object(
    output: type[BaseModel], messages: list[Json], send: Send
) -> tuple[BaseModel | None, str]:
    """Give the answer that `messages` ends in as an `output`, and a stop reason."""
    response_format = response_format_for(output)

    # Some servers ignore `response_format`, so the schema is in the words too.
    schema = json.dumps(response_format["json_schema"]["schema"], ensure_ascii=False)
    words = (
        f"Give that answer as JSON that fits this schema, and nothing else: {schema}"
    )

    # Leaving the tools out breaks any signature on earlier reasoning, so drop that.
    messages = quirks.without_signed_thinking(messages)
    for _ in range(TRIES):
        messages = [*messages, {"role": "user", "content": words}]
        message, stop_reason = send_with_format(messages, response_format, send)
        if stop_reason not in ("stop", "tool_calls"):
            return None, stop_reason

        text = message.get("content", "")
        try:
            return read_object(output, quirks.without_fence(text)), "stop"
        except ValueError as error:
            faults = str(error)

        messages = [*messages, {"role": "assistant", "content": text or "(empty)"}]
        words = f"That does not fit. {faults} Give the corrected JSON."

    logger.info("The answer does not fit %s. %s", output.__name__, hide_secrets(faults))
    return None, "invalid_output"


def read_object(output: type[BaseModel], text: str) -> BaseModel:
    """Give the object in this JSON, or raise a ValueError that names each fault."""
    try:
        answer = output.model_validate_json(text)
    except ValidationError as error:
        raise ValueError(faults_in(error)) from None

    # Pydantic drops a misnamed field in silence, and reads a number as a date in 1970.
    faults = schema_faults(json.loads(text), schema_for("output", output))
    if faults:
        raise ValueError(" ".join(faults))
    return answer


def send_with_format(
    messages: list[Json], response_format: Json, send: Send
) -> tuple[Json, str]:
    """Give the reply under this format, or with no format if the server refuses."""
    from openai import BadRequestError

    try:
        return send(messages, {"response_format": response_format})
    except BadRequestError:
        # Each server takes only part of JSON Schema. Any other fault will come again.
        return send(messages, {})


def faults_in(error: ValidationError) -> str:
    """Give a sentence for each fault that pydantic found."""
    sentences = []
    for fault in error.errors():
        place = ".".join(map(str, fault["loc"])) or "The answer"
        sentences.append(f"{place}: {fault['msg'].rstrip('.')}.")
    return " ".join(sentences)
