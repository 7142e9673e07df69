"""A reply in the making: a prompt that the model extends, a constrained step at a time."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from coursekit.local.engine import MAX_REPLY_TOKENS, Events
from coursekit.local.grammars import exactly
from coursekit.local.pieces import End
from coursekit.local.protocol import Json, Request

ASSISTANT = "<|im_start|>assistant\n"
CALLING, ANSWERING, JUDGING, EXPLAINING = range(4)  # llama.cpp caches one prompt in each slot
CANDIDATES = 20  # how many of the likeliest next tokens to look at


@dataclass
class Token:
    text: str
    start: int  # within the stretch that the model is writing
    steps: list[Json]  # llama.cpp's odds for it and its rivals, if `n_probs` was asked for

    @property
    def log_probability(self) -> float:
        return float(sum(step["logprob"] for step in self.steps))


class Draft:
    def __init__(self, prompt: str, slot: int, request: Request, events: Events) -> None:
        self.prompt, self.text = prompt, ""
        self.options = request.sampling | {"id_slot": slot}
        self.request, self.events = request, events
        self.limit = request.token_limit or MAX_REPLY_TOKENS
        self.prompt_tokens = self.written = 0
        self.cut_off = False

    def write(self, start: str = "", **options: object) -> Iterator[Token]:
        """Add `start` to the reply, and let the model go on from there."""
        self.text += start
        self.cut_off = self.written >= self.limit
        if self.cut_off:
            return
        prompt = self.prompt + ASSISTANT + self.text
        body = self.options | options | {"prompt": prompt, "n_predict": self.limit - self.written}
        before = len(self.text)
        for event in self.events("/completion", body):
            if text := event["content"]:
                steps = event.get("completion_probabilities", [])
                yield Token(text, len(self.text) - before, steps)
                self.text += text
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
        return math.log(chance(wanted, steps[:1]) / chance(other, steps[:1]))

    def likelihood(self, text: str) -> float:
        """The log-probability of `text` after the prompt. Only a written token comes with one."""
        body = {"prompt": self.prompt, "grammar": exactly(text), "n_predict": MAX_REPLY_TOKENS}
        events = self.events("/completion", self.options | body | {"n_probs": 1})
        steps = (s for e in events if e["content"] for s in e.get("completion_probabilities", []))
        return float(sum(step["logprob"] for step in steps))

    def end(self, reason: str) -> End:
        return End("length" if self.cut_off else reason, self.prompt_tokens, self.written)


def chance(pattern: str, steps: list[Json]) -> float:
    """The probability that the model gave, at these steps, to tokens that match a pattern."""
    rivals = (rival for step in steps for rival in step.get("top_logprobs", []))
    return sum(math.exp(r["logprob"]) for r in rivals if re.match(pattern, r["token"])) + 1e-7
