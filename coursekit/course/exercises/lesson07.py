"""Lesson 07: putting a stream back together."""

from openai.types.chat import ChatCompletionChunk
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall

from coursekit.course.exercise import Exercise, Mistake, expect, run
from coursekit.support.data import Function

NO_CHOICES = ChatCompletionChunk.construct(choices=[])
NO_DELTA = ChatCompletionChunk.construct(choices=[{"index": 0}])


def chunk(text: str | None, finish_reason: str | None = None) -> ChatCompletionChunk:
    choice = {"index": 0, "delta": {"content": text}, "finish_reason": finish_reason}
    return ChatCompletionChunk.construct(choices=[choice])


def verify_text_of(text_of: Function) -> None:
    words = [chunk("Good"), chunk(" "), chunk("day")]
    streams = {
        "three chunks of text": [*words],
        "a last chunk whose content is None": [*words, chunk(None, "stop")],
        "a first chunk whose choices are []": [NO_CHOICES, *words],
        "a chunk whose delta is None": [*words, NO_DELTA],
    }
    for given, chunks in streams.items():
        expect(text_of, chunks, gives="Good day", given=given)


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
    success="The choices, the delta and the content can each be missing, and you "
    "allow for all.",
)


def fragment(
    call_id: str | None, name: str | None, arguments: str | None
) -> ChoiceDeltaToolCall:
    function = {"name": name, "arguments": arguments}
    return ChoiceDeltaToolCall.construct(index=0, id=call_id, function=function)


def verify_add_fragment(add_fragment: Function) -> None:
    whole = {"id": "call_1", "name": "search", "arguments": '{"query": "Oslo 1100"}'}
    # The same piece comes twice, and both count.
    pieces = ['{"query": ', '"Oslo', " ", "1", "1", "00", '"}']
    later_ids_and_names = {
        "a server that sends the id and name once": (None, None),
        "a server that repeats the id and name": ("call_1", "search"),
        "a server that later sends an empty id and name": ("", ""),
    }

    for given, (call_id, name) in later_ids_and_names.items():
        call = {"id": "", "name": "", "arguments": ""}
        run(add_fragment, call, fragment("call_1", "search", None), given=given)
        for piece in pieces:
            run(add_fragment, call, fragment(call_id, name, piece), given=given)
        if call != whole:
            raise Mistake(
                f"Given {given}, the call became {call}. It should be {whole}."
            )


exercise_2 = Exercise(
    verify_add_fragment,
    given="""
def add_fragment(call, fragment):
    call["id"] += fragment.id or ""
    call["name"] += fragment.function.name or ""
    call["arguments"] += fragment.function.arguments or ""
""",
    hint_text="Only one of the three arrives in pieces. For the others, keep the "
    "first value.",
    solution_code="""
def add_fragment(call, fragment):
    call["id"] = call["id"] or fragment.id
    call["name"] = call["name"] or fragment.function.name
    call["arguments"] += fragment.function.arguments or ""
""",
    success="Join the arguments. Keep the first id and the first name.",
)


def ending_with(finish_reason: str) -> list[ChatCompletionChunk]:
    return [chunk("Hello"), chunk(None, finish_reason)]


def verify_is_complete(is_complete: Function) -> None:
    complete = {
        'a stream that ends with "stop"': ending_with("stop"),
        'a stream that ends with "tool_calls"': ending_with("tool_calls"),
        '"stop", then a chunk with no choices': [*ending_with("stop"), NO_CHOICES],
        "a first chunk with no choices": [NO_CHOICES, *ending_with("stop")],
    }
    cut_off = {
        'a stream that ends with "length"': ending_with("length"),
        'a stream that ends with "content_filter"': ending_with("content_filter"),
        "a stream with no finish_reason": [chunk("Hello"), chunk("Hello")],
        '"length", then no choices': [*ending_with("length"), NO_CHOICES],
        "no chunks at all": [],
    }
    for given, chunks in complete.items():
        expect(is_complete, chunks, gives=True, given=given)
    for given, chunks in cut_off.items():
        expect(is_complete, chunks, gives=False, given=given)


exercise_3 = Exercise(
    verify_is_complete,
    hint_text="Collect the finish_reason of every chunk that has choices. Is a good "
    "one there?",
    solution_code="""
def is_complete(chunks):
    reasons = [chunk.choices[0].finish_reason for chunk in chunks if chunk.choices]
    return "stop" in reasons or "tool_calls" in reasons
""",
    success="You look for a good ending, not for a bad one, so silence counts as cut "
    "off.",
)
