"""Lesson 07: putting a stream back together."""

from typing import Any

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from coursekit.course.exercise import Exercise, expect, require, run

NO_CHOICES = ChatCompletionChunk.construct(choices=[])
NO_DELTA = ChatCompletionChunk.construct(choices=[{"index": 0}])


def chunk(
    text: str | None = None, finish_reason: str | None = None
) -> ChatCompletionChunk:
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}
    return ChatCompletionChunk.construct(choices=[choice])


def verify_text_of(text_of: Any) -> None:
    words = [chunk("Good"), chunk(" "), chunk("day")]
    for chunks, given in [
        (words, "three chunks of text"),
        ([*words, chunk(None, "stop")], "a last chunk whose content is None"),
        ([NO_CHOICES, *words], "a first chunk whose choices are []"),
        ([*words, NO_DELTA], "a chunk whose delta is None"),
    ]:
        expect(text_of, list(chunks), gives="Good day", given=given)


exercise_1 = Exercise(
    verify_text_of,
    hint_text="The cell that printed the stream has both the test and the piece.",
    solution_code="""
def text_of(chunks):
    pieces = []
    for chunk in chunks:
        if chunk.choices and chunk.choices[0].delta:
            pieces.append(chunk.choices[0].delta.content or "")
    return "".join(pieces)
""",
    success="The choices, the delta and the content can each be missing, and you allow for all.",
)


def verify_add_fragment(add_fragment: Any) -> None:
    whole = {"id": "call_1", "name": "search", "arguments": '{"query": "Oslo 1100"}'}
    for call_id, name, given in [
        (None, None, "a server that sends the id and name once"),
        ("call_1", "search", "a server that repeats the id and name"),
        ("", "", "a server that later sends an empty id and name"),
    ]:
        call = {"id": "", "name": "", "arguments": ""}
        texts = [
            '{"query": ',
            '"Oslo',
            " ",
            "1",
            "1",
            "00",
            '"}',
        ]  # a piece can come twice
        for piece in [
            ("call_1", "search", None),
            *((call_id, name, text) for text in texts),
        ]:
            function = {"name": piece[1], "arguments": piece[2]}
            fragment = ChoiceDeltaToolCall.construct(
                index=0, id=piece[0], function=function
            )
            run(add_fragment, call, fragment, given=given)
        require(
            call == whole,
            f"Given {given}, the call became {call}. It should be {whole}.",
        )


exercise_2 = Exercise(
    verify_add_fragment,
    given="""
def add_fragment(call, fragment):
    call["id"] += fragment.id or ""
    call["name"] += fragment.function.name or ""
    call["arguments"] += fragment.function.arguments or ""
""",
    hint_text="Only one of the three arrives in pieces. For the others, keep the first value.",
    solution_code="""
def add_fragment(call, fragment):
    call["id"] = call["id"] or fragment.id
    call["name"] = call["name"] or fragment.function.name
    call["arguments"] += fragment.function.arguments or ""
""",
    success="Join the arguments. Keep the first id and the first name.",
)


def verify_is_complete(is_complete: Any) -> None:
    start = chunk("Hello")
    for chunks, complete, given in [
        ([start, chunk(None, "stop")], True, 'a stream that ends with "stop"'),
        (
            [start, chunk(None, "tool_calls")],
            True,
            'a stream that ends with "tool_calls"',
        ),
        ([start, chunk(None, "length")], False, 'a stream that ends with "length"'),
        (
            [start, chunk(None, "content_filter")],
            False,
            'a stream that ends with "content_filter"',
        ),
        ([start, start], False, "a stream with no finish_reason"),
        (
            [start, chunk(None, "stop"), NO_CHOICES],
            True,
            '"stop", then a chunk with no choices',
        ),
        (
            [NO_CHOICES, start, chunk(None, "stop")],
            True,
            "a first chunk with no choices",
        ),
        (
            [start, chunk(None, "length"), NO_CHOICES],
            False,
            '"length", then no choices',
        ),
        ([], False, "no chunks at all"),
    ]:
        expect(is_complete, chunks, gives=complete, given=given)


exercise_3 = Exercise(
    verify_is_complete,
    hint_text="Collect the finish_reason of every chunk that has choices. Is a good one there?",
    solution_code="""
def is_complete(chunks):
    reasons = [chunk.choices[0].finish_reason for chunk in chunks if chunk.choices]
    return "stop" in reasons or "tool_calls" in reasons
""",
    success="You look for a good ending, not for a bad one, so silence counts as cut off.",
)
