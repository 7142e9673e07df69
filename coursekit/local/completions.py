"""`/v1/completions`: the model goes on from a prompt, with no template and no grammar."""

from typing import Literal

from coursekit.local.engine import MAX_REPLY_TOKENS, Events
from coursekit.local.pieces import End
from coursekit.local.protocol import Json, Sampling
from coursekit.local.replies import usage


class PromptRequest(Sampling):
    prompt: str
    stream: Literal[False] | None = None


def complete(request: PromptRequest, model: str, events: Events) -> Json:
    limits = {"n_predict": request.token_limit or MAX_REPLY_TOKENS, "stop": request.stops}
    steps = list(events("/completion", {"prompt": request.prompt} | request.sampling | limits))
    reason = "length" if steps[-1]["stop_type"] == "limit" else "stop"
    end = End(reason, steps[-1]["tokens_evaluated"], steps[-1]["tokens_predicted"])
    text = "".join(step["content"] for step in steps)
    choice = {"index": 0, "text": text, "finish_reason": reason}
    head = {"id": "cmpl-local", "object": "text_completion", "created": 0, "model": model}
    return head | {"choices": [choice], "usage": usage(end)}
