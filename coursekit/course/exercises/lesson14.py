"""Lesson 14: cutting a text, checking an answer's numbers, and merging two searches."""

from itertools import pairwise
from math import ceil
from typing import Any

from coursekit.course.exercise import Exercise, Mistake, run
from coursekit.support.data import Function


def list_from(function: Function, *arguments: object, given: str) -> list[Any]:
    """Run the learner's function, which may give a list or a tuple."""
    result = run(function, *arguments, given=given)
    if result is None:
        raise Mistake(f"Given {given}, you gave None. Did you forget `return`?")
    if not isinstance(result, list | tuple):
        raise Mistake(f"Given {given}, return a list, not {result!r}.")
    return list(result)


def fault_in(pieces: list[Any], words: list[str], size: int, overlap: int) -> str:
    """Say what is wrong with these pieces, or give "" if nothing is.

    The last piece may be short, moved back to be full, or a repeat of the end.
    """
    possible = []
    for start in range(len(words)):
        possible += [words[start : start + n] for n in range(1, size + 1)]
    if any(piece not in possible for piece in pieces):
        return f"Each piece is a list of 1 to {size} neighbouring words."

    for first, second in pairwise(pieces):
        shared = len(set(first) & set(second))
        is_repeat = words[-1] in first
        is_moved_back = words[-1] in second and shared > overlap
        if shared != overlap and not is_repeat and not is_moved_back:
            advice = "Look at the step."
            return f"{first} and {second} should share {overlap} word(s). {advice}"

    kept = {word for piece in pieces for word in piece}
    lost = [word for word in words if word not in kept]
    if lost:
        return f"The words {lost} are lost. Where does the range end?"
    if len(pieces) > ceil(len(words) / (size - overlap)):
        return "That is too many pieces."
    return ""


def verify_overlapping(overlapping: Function) -> None:
    cases = [(11, 4, 1), (10, 4, 2), (9, 3, 0), (3, 5, 2), (1, 5, 2)]
    for count, size, overlap in cases:
        words = list("abcdefghijk"[:count])
        given = f"the words {' '.join(words)}, size={size} and overlap={overlap}"
        pieces = list_from(overlapping, list(words), size, overlap, given=given)
        fault = fault_in(pieces, words, size, overlap)
        if fault:
            raise Mistake(f"Given {given}, you gave {pieces}. {fault}")


exercise_1 = Exercise(
    verify_overlapping,
    given="""
def overlapping(words, size, overlap):
    starts = range(0, len(words) - size, size + overlap)
    return [words[start : start + size] for start in starts]
""",
    hint_text='Print overlapping(list("abcdefghijk"), 4, 1). The second piece should '
    'start at "d", and some piece must hold "k".',
    solution_code="""
def overlapping(words, size, overlap):
    starts = range(0, len(words), size - overlap)
    return [words[start : start + size] for start in starts]
""",
    success="Text that is lost here gives no error. It is just never found.",
)

TEXTS = {
    "fees#1": "A course costs 240 euros, at once or in 3 instalments.",
    "exams#2": "Each resit costs 18 euros.",
}


def verify_unsupported(unsupported: Function) -> None:
    def finds(expected: list[str], answer: str, why: str) -> None:
        given = f"the answer {answer!r} and the texts {TEXTS}"
        found = list_from(unsupported, answer, dict(TEXTS), given=given)
        numbers = [str(number) for number in found]
        if numbers != expected:
            raise Mistake(f"Given {given}, you gave {numbers}, not {expected}. {why}")

    why = "240 is in fees#1, and the 1 of an id is no claim."
    finds([], "It costs 240 euros [fees#1].", why)

    why = "List each one, in order."
    finds(["300", "12"], "It costs 300 euros, or 12 a week [fees#1].", why)

    why = "Compare whole numbers: 24 is not 240."
    finds(["24"], "It costs 24 euros [fees#1].", why)

    why = "Read every cited passage, and no other."
    finds(["240"], "A resit costs 240 euros [exams#2].", why)
    finds([], "Pay 240 [fees#1], and 18 to resit [exams#2].", why)

    finds(["2"], "Pay 2 times [exams#2].", "Take out the id, and keep the other 2.")
    finds(["18"], "It costs 18 euros [prices#7].", "An unknown id supports nothing.")
    finds(["240"], "It costs 240 euros.", "With no citation, nothing is supported.")


exercise_2 = Exercise(
    verify_unsupported,
    hint_text='CITATION.findall(answer) gives the ids, and CITATION.sub("", answer) '
    r'the rest. Use re.findall(r"\d+", text) on that rest, and on the cited texts.',
    solution_code=r"""
def unsupported(answer, texts):
    cited = " ".join(texts.get(name, "") for name in CITATION.findall(answer))
    known = re.findall(r"\d+", cited)
    claimed = re.findall(r"\d+", CITATION.sub("", answer))
    return [number for number in claimed if number not in known]
""",
    success='This catches a wrong price or deadline. It misses "nine days", and a '
    'lost "not".',
)


def verify_merge(merge: Function) -> None:
    cases = [  # Each letter is an id.
        (["cab"], "cab", "The highest score comes first."),
        (["ab", "cb", "c"], "cba", "Add up an id's points from each list."),
        (["abc", "dec", "ea", "a"], "aecdb", "Count each place."),
        (["abc", "bdc"], "bcad", "Use 1 / (60 + place)."),
        (["", "ba"], "ba", "One search may find nothing."),
        (["", ""], "", "Both searches may find nothing."),
    ]
    for searches, best_first, why in cases:
        rankings = [list(letters) for letters in searches]
        expected = list(best_first)
        given = f"the rankings {rankings}"

        merged = list_from(merge, rankings, given=given)
        if not all(isinstance(name, str) for name in merged):
            raise Mistake("Return the ids, with no scores.")
        if merged != expected:
            raise Mistake(f"Given {given}, you gave {merged}, not {expected}. {why}")


exercise_3 = Exercise(
    verify_merge,
    hint_text="Add 1 / (60 + place) to scores.get(name, 0). Then sort the ids with "
    "key=scores.get, the highest first.",
    solution_code="""
def merge(rankings):
    scores = {}
    for ranking in rankings:
        for place, name in enumerate(ranking, 1):
            scores[name] = scores.get(name, 0) + 1 / (60 + place)
    return sorted(scores, key=scores.get, reverse=True)
""",
    success="It needs only places, so it can merge searches whose scores have "
    "different scales.",
)
