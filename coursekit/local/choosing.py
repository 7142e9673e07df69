"""Whether SmolLM2 calls a tool, and which.

Its likeliest token starts a call for almost any question. Its odds know better, so the choice is
read from them. docs/local-model.md says how the thresholds were set, and how well they do.
"""

from itertools import takewhile

from coursekit.local import prompts
from coursekit.local.draft import ASSISTANT, JUDGING, Draft, one_of
from coursekit.local.protocol import Function, Request

YES, NO = r"\s*[Yy]es", r"\s*[Nn]o$"
CAN_A_TOOL_DO_IT = "Can one of the tools do exactly what is asked? Answer:"
FIRST_CALL = '<tool_call>[{"name": "'
FOLLOW_UP_WORDS = 6  # a question this short may lean on the one before it

# Log-odds
WORTH_JUDGING, WORTH_A_TRY, CLEARLY_A_CALL = 0.0, 1.4, 6.8
STILL_NEEDED = 0.25


def choose(request: Request, draft: Draft) -> tuple[Function | None, bool]:
    """The function whose name now stands in the draft, if any, and whether it is surely wanted."""
    if request.must_call:
        return name_a_tool(request.offered, draft), True
    if request.messages[-1].role == "tool":
        return name_a_tool(still_needed(request, draft), draft), False
    odds = draft.odds(ASSISTANT, "<", "[^<]") + draft.odds(ASSISTANT + CAN_A_TOOL_DO_IT, YES, NO)
    if odds < WORTH_JUDGING:
        return None, False
    function = name_a_tool(request.offered, draft)
    if function and odds < CLEARLY_A_CALL:
        odds += 2 * judge(function, request, draft)
    return function if odds >= WORTH_A_TRY else None, odds >= CLEARLY_A_CALL


def name_a_tool(functions: list[Function], draft: Draft, start: str = FIRST_CALL) -> Function | None:
    by_text = {f'{function.name}",': function for function in functions}
    if len(functions) > 1:
        return by_text.get("".join(draft.write(start, grammar=one_of(list(by_text)))))
    draft.text += start + "".join(by_text)  # nothing to choose, so nothing to generate
    return functions[0] if functions else None


def still_needed(request: Request, draft: Draft) -> list[Function]:
    """After a result: the best tool that this turn has not used, if it fits the question."""
    turn = takewhile(lambda message: message.role != "user", reversed(request.messages))
    used = {call.function.name for message in turn for call in message.tool_calls or []}
    judged = [(judge(f, request, draft), f) for f in request.offered if f.name not in used]
    odds, best = max(judged, key=lambda pair: pair[0], default=(0, None))
    return [best] if best and odds > STILL_NEEDED else []


def judge(function: Function, request: Request, draft: Draft) -> float:
    """Ask the model, in a short prompt of its own, whether this one tool fits the question."""
    questions = [m.content or "" for m in request.messages if m.role == "user"][-2:]
    if questions and len(questions[-1].split()) > FOLLOW_UP_WORDS:
        questions = questions[-1:]
    prompt = prompts.judging(" ".join(questions), function)
    return Draft(prompt, JUDGING, request, draft.events).odds("", YES, NO)
