"""Whether SmolLM2 calls a tool, and which.

Its likeliest token starts a call for almost any question. Its odds know better, so the choice is
read from them. docs/local-model.md says how the thresholds were set, and how well they do.
"""

import math
from dataclasses import dataclass

from coursekit.local import prompts
from coursekit.local.draft import ASSISTANT, EXPLAINING, JUDGING, Draft
from coursekit.local.grammars import one_of
from coursekit.local.protocol import Function, Request

YES, NO = r"\s*[Yy]es", r"\s*[Nn]o$"
CALLS = "<tool_call>["
FIRST_CALL = CALLS + '{"name": "'
SHORT_QUESTION_BYTES = 30  # too short to ask for two things, and maybe too short to stand alone
SCORED_CHARACTERS = 300  # of a question, at its end: each costs as much as writing it
MOST_TOOLS_TO_SCORE = 8

# Log-odds
WORTH_JUDGING, WORTH_A_CALL, CLEARLY_A_CALL = 8.0, 11.0, 20.0
FOLLOW_UP_BONUS = 5.0  # after an earlier call, the model is slower to make another
SURE_OF_THE_NAME, LITTLE_LEEWAY = -0.25, 1.0
ALSO_NEEDED = -0.25  # another tool, in the same reply
STILL_NEEDED, NEEDED_AFTER_AN_ERROR = 3.5, 0.0  # another tool, after a result


@dataclass
class Choice:
    function: Function  # its name now stands in the draft
    leeway: float = math.inf  # how unsure of its arguments the model may be, in log-probability


def choose(draft: Draft) -> Choice | None:
    request = draft.request
    if request.must_call:
        return Choice(name_a_tool(request.offered, draft))
    if request.messages[-1].role == "tool":
        function = still_needed(draft)
        # An error often calls for no more than a report. Then the model's next call is a muddle.
        has_failed = any(prompts.is_error(c["result"]) for c in prompts.calls_of_turn(request))
        leeway = LITTLE_LEEWAY if has_failed else math.inf
        return Choice(name_a_tool([function], draft), leeway) if function else None
    if (odds := odds_of_a_call(draft)) < WORTH_JUDGING:
        return None
    function = name_a_tool(request.offered, draft, second_opinion=True)
    if odds >= CLEARLY_A_CALL:
        return Choice(function)
    odds += 2 * judge(function, draft)
    return Choice(function, (odds - WORTH_A_CALL) / 3) if odds >= WORTH_A_CALL else None


def odds_of_a_call(draft: Draft) -> float:
    """The model has two ways to decline: in words, and with an empty list of calls."""
    starts_a_list = 2 * draft.odds(ASSISTANT, "<", "[^<]")
    if ASSISTANT in draft.prompt:
        starts_a_list = max(starts_a_list, 0) + FOLLOW_UP_BONUS
    return starts_a_list + draft.odds(ASSISTANT + CALLS, r"[^\]]", r"\]")


def choose_next(previous: Function, draft: Draft) -> Choice | None:
    """The model has promised another call. It often adds one to a tool that nobody asked for."""
    function = name_a_tool(draft.request.offered, draft, start=' {"name": "')
    if function == previous:
        return Choice(function)
    # An unsure argument stands in for a result that the model has yet to see, as in "x / 4".
    return Choice(function, LITTLE_LEEWAY) if judge(function, draft) > ALSO_NEEDED else None


def name_a_tool(
    functions: list[Function], draft: Draft, start: str = FIRST_CALL, second_opinion: bool = False
) -> Function:
    before, function = draft.text + start, functions[0]
    if len(functions) > 1:
        by_text = {f'{function.name}",': function for function in functions}
        tokens = list(draft.write(start, grammar=one_of(list(by_text)), n_probs=1))
        function = by_text.get("".join(token.text for token in tokens), function)  # or cut off
        is_unsure = sum(token.log_probability for token in tokens[:-1]) < SURE_OF_THE_NAME
        if second_opinion and is_unsure and len(functions) <= MOST_TOOLS_TO_SCORE:
            function = max(functions, key=lambda function: explains([function], draft))
    draft.text = f'{before}{function.name}",'
    return function


def still_needed(draft: Draft) -> Function | None:
    """After a result: a tool that failed for want of it, or an unused one that is needed."""
    offered = {function.name: function for function in draft.request.offered}
    calls = [call for call in prompts.calls_of_turn(draft.request) if call["name"] in offered]
    if not calls or is_short("".join(questions(draft.request)[-1:])):
        return None
    names = [call["name"] for call in calls]
    failed = [call["name"] for call in calls if prompts.is_error(call["result"])]
    if len(failed) == 1 and names.count(failed[0]) == 1 and failed[0] != names[-1]:
        return offered[failed[0]]
    used = [offered[name] for name in dict.fromkeys(names)]
    if not (unused := [function for function in offered.values() if function not in used]):
        return None
    scores = [explains([*used, function], draft) for function in unused]
    bar = NEEDED_AFTER_AN_ERROR if len(failed) == len(names) == 1 else STILL_NEEDED
    return unused[scores.index(max(scores))] if max(scores) - explains(used, draft) > bar else None


def judge(function: Function, draft: Draft) -> float:
    """Ask the model, in a short prompt of its own, whether this one tool fits the question."""
    prompt = prompts.judging(" ".join(questions(draft.request)), function)
    return Draft(prompt, JUDGING, draft.request, draft.events).odds("", YES, NO)


def explains(steps: list[Function], draft: Draft) -> float:
    """How likely the question is, from someone who wants these tools run in this order.

    Asked which tools a question needs, a small model guesses. It does better the other way round.
    """
    question = " ".join(" ".join(questions(draft.request))[-SCORED_CHARACTERS:].split())
    explaining = Draft(prompts.explaining(steps), EXPLAINING, draft.request, draft.events)
    return explaining.likelihood(f" {prompts.as_text(question)}\n")


def questions(request: Request) -> list[str]:
    """The present question. A short one may be a follow-up, so the one before comes with it."""
    asked = [message.content or "" for message in request.messages if message.role == "user"]
    return asked[-2:] if asked and is_short(asked[-1]) else asked[-1:]


def is_short(question: str) -> bool:
    return len(question.encode()) <= SHORT_QUESTION_BYTES
