"""Whether SmolLM2 calls a tool, and which.

Its likeliest token starts a call for almost any question. Its odds know better, so the choice is
read from them. docs/local-model.md says how the thresholds were set, and how well they do.
"""

from itertools import takewhile

from coursekit.local import prompts
from coursekit.local.draft import ASSISTANT, JUDGING, Draft
from coursekit.local.grammars import one_of
from coursekit.local.protocol import Function, Request

YES, NO = r"\s*[Yy]es", r"\s*[Nn]o$"
CALLS = "<tool_call>["
FIRST_CALL = CALLS + '{"name": "'
SHORT_QUESTION_BYTES = 30  # too short to ask for two things, and maybe too short to stand alone

# Log-odds
WORTH_JUDGING, WORTH_A_TRY, CLEARLY_A_CALL = 5.5, 8.3, 17.0
ALSO_NEEDED, STILL_NEEDED = -0.25, 0.25  # a second tool: beside the first, and after its result


def choose(draft: Draft) -> tuple[Function | None, bool]:
    """The function whose name now stands in the draft, if any, and whether it is surely wanted."""
    request = draft.request
    if request.must_call:
        return name_a_tool(request.offered, draft), True
    if request.messages[-1].role == "tool":
        return name_a_tool(still_needed(request, draft), draft), False
    odds = odds_of_a_call(draft)
    if odds < WORTH_JUDGING:
        return None, False
    function = name_a_tool(request.offered, draft)
    if function and odds < CLEARLY_A_CALL:
        odds += 2 * judge(function, " ".join(questions(request)), draft)
    return function if odds >= WORTH_A_TRY else None, odds >= CLEARLY_A_CALL


def odds_of_a_call(draft: Draft) -> float:
    """The model has two ways to decline: in words, and with an empty list of calls."""
    starts_a_list = draft.odds(ASSISTANT, "<", "[^<]")
    if ASSISTANT in draft.prompt:
        starts_a_list = max(starts_a_list, 0)  # after an earlier reply it wants to go on in words
    return starts_a_list + draft.odds(ASSISTANT + CALLS, r"[^\]]", r"\]")


def choose_next(previous: Function, draft: Draft) -> tuple[Function | None, bool]:
    """The model has promised another call. It often adds one to a tool that nobody asked for."""
    function = name_a_tool(draft.request.offered, draft, start=' {"name": "')
    if function is None or function == previous:
        return function, True
    odds = judge(function, " ".join(questions(draft.request)), draft)
    return function if odds > ALSO_NEEDED else None, False


def name_a_tool(
    functions: list[Function], draft: Draft, start: str = FIRST_CALL
) -> Function | None:
    by_text = {f'{function.name}",': function for function in functions}
    if len(functions) > 1:
        return by_text.get(
            "".join(t.text for t in draft.write(start, grammar=one_of(list(by_text))))
        )
    draft.text += start + "".join(by_text)  # nothing to choose, so nothing to generate
    return functions[0] if functions else None


def still_needed(request: Request, draft: Draft) -> list[Function]:
    """After a result: the best tool that this turn has not used, if it fits the question."""
    turn = takewhile(lambda message: message.role != "user", reversed(request.messages))
    used = {call.function.name for message in turn for call in message.tool_calls or []}
    question = "".join(questions(request)[-1:])
    unused = [] if is_short(question) else [f for f in request.offered if f.name not in used]
    judged = [(judge(function, question, draft), function) for function in unused]
    odds, best = max(judged, key=lambda pair: pair[0], default=(0, None))
    return [best] if best and odds > STILL_NEEDED else []


def judge(function: Function, question: str, draft: Draft) -> float:
    """Ask the model, in a short prompt of its own, whether this one tool fits the question."""
    judging = Draft(prompts.judging(question, function), JUDGING, draft.request, draft.events)
    return judging.odds("", YES, NO)


def questions(request: Request) -> list[str]:
    """The present question. A short one may be a follow-up, so the one before comes with it."""
    asked = [message.content or "" for message in request.messages if message.role == "user"]
    return asked[-2:] if asked and is_short(asked[-1]) else asked[-1:]


def is_short(question: str) -> bool:
    return len(question.encode()) <= SHORT_QUESTION_BYTES
