"""A reply in the making: a prompt that the model extends, a constrained step at a time."""

import math
import re
from collections.abc import Iterator

from coursekit.local.engine import MAX_REPLY_TOKENS, Events
from coursekit.local.pieces import End
from coursekit.local.protocol import Request

ASSISTANT = "<|im_start|>assistant\n"
CALLING, ANSWERING, JUDGING = range(3)  # llama.cpp keeps a cached prompt in each of these slots
CANDIDATES = 20  # how many of the likeliest next tokens to look at


class Draft:
    def __init__(self, prompt: str, slot: int, request: Request, events: Events) -> None:
        self.prompt, self.text = prompt, ""
        self.options = request.sampling | {"id_slot": slot}
        self.request, self.events = request, events
        self.limit = request.token_limit or MAX_REPLY_TOKENS
        self.prompt_tokens = self.written = 0
        self.log_probability = 0.0  # of the latest stretch that it wrote under a grammar
        self.cut_off = False

    def write(self, start: str = "", **options: object) -> Iterator[str]:
        """Add `start` to the reply, and let the model go on from there."""
        self.text += start
        self.log_probability = 0.0
        self.cut_off = self.written >= self.limit
        if self.cut_off:
            return
        prompt = self.prompt + ASSISTANT + self.text
        body = self.options | options | {"prompt": prompt, "n_predict": self.limit - self.written}
        for event in self.events("/completion", body | {"n_probs": int("grammar" in options)}):
            if event["content"]:
                steps = event.get("completion_probabilities", [])
                self.log_probability += sum(step["logprob"] for step in steps)
                self.text += event["content"]
                yield event["content"]
            if event["stop"]:
                self.prompt_tokens = self.prompt_tokens or event["tokens_evaluated"]
                self.written += event["tokens_predicted"]
                self.cut_off = event["stop_type"] == "limit"

    def odds(self, ending: str, wanted: str, other: str) -> float:
        """The log-odds that the token after `ending` matches the pattern `wanted`, not `other`."""
        body = {"prompt": self.prompt + ending, "n_predict": 1, "n_probs": CANDIDATES}
        events = list(self.events("/completion", self.options | body))
        self.prompt_tokens = self.prompt_tokens or events[-1]["tokens_evaluated"]
        steps = [step for event in events for step in event.get("completion_probabilities", [])]
        tokens = steps[0]["top_logprobs"] if steps else []

        def chance(pattern: str) -> float:
            matching = (t["logprob"] for t in tokens if re.match(pattern, t["token"]))
            return sum(map(math.exp, matching)) + 1e-7

        return math.log(chance(wanted) / chance(other))

    def end(self, reason: str) -> End:
        return End("length" if self.cut_off else reason, self.prompt_tokens, self.written)
