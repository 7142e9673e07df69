"""Lesson 14: cutting a text, checking an answer's numbers, and merging two searches."""

from itertools import pairwise
from math import ceil
from typing import Any

from coursekit.course.exercise import Exercise, require, run


def list_from(function: Any, *arguments: Any, given: str) -> list[Any]:
    result = run(function, *arguments, given=given)
    require(
        result is not None, f"Given {given}, you gave None. Did you forget `return`?"
    )
    require(
        isinstance(result, list | tuple),
        f"Given {given}, return a list, not {result!r}.",
    )
    return list(result)


def verify_overlapping(overlapping: Any) -> None:
    """The last piece may be short, moved back to be full, or a repeat of the end."""
    for count, size, overlap in [
        (11, 4, 1),
        (10, 4, 2),
        (9, 3, 0),
        (3, 5, 2),
        (1, 5, 2),
    ]:
        words = list("abcdefghijk"[:count])
        given = f"the words {' '.join(words)}, size={size} and overlap={overlap}"
        pieces = list_from(overlapping, list(words), size, overlap, given=given)
        gave = f"Given {given}, you gave {pieces}."
        runs = [
            words[start : start + n]
            for start in range(count)
            for n in range(1, size + 1)
        ]
        is_cut = all(piece in runs for piece in pieces)
        require(
            is_cut, f"{gave} Each piece is a list of 1 to {size} neighbouring words."
        )
        for first, second in pairwise(pieces):
            shared = len(set(first) & set(second))
            is_right = shared == overlap or (words[-1] in second and shared >= overlap)
            why = f"{first} and {second} should share {overlap} word(s). Look at the step."
            require(is_right or words[-1] in first, f"{gave} {why}")
        lost = [word for word in words if not any(word in piece for piece in pieces)]
        require(
            not lost, f"{gave} The words {lost} are lost. Where does the range end?"
        )
        require(
            len(pieces) <= ceil(count / (size - overlap)),
            f"{gave} That is too many pieces.",
        )


exercise_1 = Exercise(
    verify_overlapping,
    given="""
def overlapping(words, size, overlap):
    starts = range(0, len(words) - size, size + overlap)
    return [words[start : start + size] for start in starts]
""",
    hint_text='Print overlapping(list("abcdefghijk"), 4, 1). The second piece should start at "d", '
    'and some piece must hold "k".',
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


def verify_unsupported(unsupported: Any) -> None:
    for answer, expected, why in [
        (
            "It costs 240 euros [fees#1].",
            [],
            "240 is in fees#1, and the 1 of an id is no claim.",
        ),
        (
            "It costs 300 euros, or 12 a week [fees#1].",
            ["300", "12"],
            "List each one, in order.",
        ),
        (
            "It costs 24 euros [fees#1].",
            ["24"],
            "Compare whole numbers: 24 is not 240.",
        ),
        ("A resit costs 240 euros [exams#2].", ["240"], "Only a cited passage counts."),
        (
            "Pay 240 [fees#1], and 18 to resit [exams#2].",
            [],
            "Read every cited passage.",
        ),
        ("Pay 2 times [exams#2].", ["2"], "Take out the id, and keep the other 2."),
        ("It costs 18 euros [prices#7].", ["18"], "An unknown id supports nothing."),
        ("It costs 240 euros.", ["240"], "With no citation, nothing is supported."),
    ]:
        given = f"the answer {answer!r} and the texts {TEXTS}"
        numbers = [
            str(n) for n in list_from(unsupported, answer, dict(TEXTS), given=given)
        ]
        require(
            numbers == expected,
            f"Given {given}, you gave {numbers}, not {expected}. {why}",
        )


exercise_2 = Exercise(
    verify_unsupported,
    hint_text='CITATION.findall(answer) gives the ids, and CITATION.sub("", answer) the rest. '
    r'Use re.findall(r"\d+", text) on that rest, and on the cited texts.',
    solution_code=r"""
def unsupported(answer, texts):
    cited = " ".join(texts.get(name, "") for name in CITATION.findall(answer))
    known = re.findall(r"\d+", cited)
    claimed = re.findall(r"\d+", CITATION.sub("", answer))
    return [number for number in claimed if number not in known]
""",
    success='This catches a wrong price or deadline. It misses "nine days", and a lost "not".',
)


def verify_merge(merge: Any) -> None:
    for rankings, expected, why in [
        ([["c", "a", "b"]], ["c", "a", "b"], "The highest score comes first."),
        (
            [["a", "b"], ["c", "b"], ["c"]],
            ["c", "b", "a"],
            "Add up an id's points from each list.",
        ),
        (
            [["a", "b", "c"], ["d", "e", "c"], ["e", "a"], ["a"]],
            list("aecdb"),
            "Count each place.",
        ),
        ([["a", "b", "c"], ["b", "d", "c"]], list("bcad"), "Use 1 / (60 + place)."),
        ([[], ["b", "a"]], ["b", "a"], "One search may find nothing."),
        ([[], []], [], "Both searches may find nothing."),
    ]:
        given = f"the rankings {rankings}"
        merged = list_from(merge, rankings, given=given)
        require(
            all(isinstance(name, str) for name in merged),
            "Return the ids, with no scores.",
        )
        require(
            merged == expected,
            f"Given {given}, you gave {merged}, not {expected}. {why}",
        )


exercise_3 = Exercise(
    verify_merge,
    hint_text="Add 1 / (60 + place) to scores.get(name, 0). Then sort the ids with key=scores.get, "
    "the highest first.",
    solution_code="""
def merge(rankings):
    scores = {}
    for ranking in rankings:
        for place, name in enumerate(ranking, 1):
            scores[name] = scores.get(name, 0) + 1 / (60 + place)
    return sorted(scores, key=scores.get, reverse=True)
""",
    success="It needs only places, so it can merge searches whose scores have different scales.",
)
