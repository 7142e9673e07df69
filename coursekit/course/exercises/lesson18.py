"""Lesson 18: a budget of tokens, a test that can fail, and a trace with no words."""

import json
from copy import deepcopy
from typing import TYPE_CHECKING

from openai import BadRequestError, OpenAI
from pydantic import BaseModel, ValidationError

from coursekit.calling import Agent, Reply
from coursekit.course.exercise import Exercise, Mistake, require, run
from coursekit.course.exercises.turns import turn
from coursekit.support.data import Function, Json
from coursekit.tools import get_completed

if TYPE_CHECKING:  # The browser edition fetches it only when it is used.
    from opentelemetry.sdk.trace import ReadableSpan

REMOVED = "(removed)"
NEVER_CALLS = "Your test never calls make_report."
JSON_REPLY = """says('{"student_name": "Ana", "finished_courses": []}')"""


def long_turn(name: str) -> list[Json]:
    """Give a whole turn with one call, whose result is about 100 tokens long."""
    question, call, result, answer = turn(name)
    return [question, call, {**result, "content": "word " * 80}, answer]


def without_results(messages: list[Json], count: int) -> list[Json]:
    """Give a copy of the messages, with the first `count` results removed."""
    copy = deepcopy(messages)
    results = [message for message in copy if message["role"] == "tool"]
    for result in results[:count]:
        result["content"] = REMOVED
    return copy


def size(messages: list[Json]) -> int:
    """Give the lesson's estimate of the tokens."""
    return len(json.dumps(messages)) // 4


def require_fit(fit: Function, messages: list[Json], budget: int, count: int) -> None:
    """Require that exactly the oldest `count` results go."""
    given = f"{size(messages)} tokens with three results, and a budget of {budget}"
    kept = run(fit, deepcopy(messages), budget, given=given, returns=list)
    if kept == without_results(messages, count):
        return

    require(len(kept) == len(messages), "Keep every message: a call needs its result.")
    for before, after in zip(messages, kept, strict=True):
        is_shrunk = before["role"] == "tool" and after == before | {"content": REMOVED}
        if after != before and not is_shrunk:
            raise Mistake(f'Change only the content of results, to "{REMOVED}".')

    results = [message for message in kept if message["role"] == "tool"]
    gone = [result["content"] == REMOVED for result in results]
    if gone[-1]:
        why = "The model needs the present turn's result, even over the budget."
    elif sum(gone) > count:
        why = "Stop as soon as the messages fit. Exactly the budget fits too."
    elif sum(gone) < count:
        why = "Go on until the messages fit, or no old result is left."
    else:
        why = "Remove the oldest first."
    raise Mistake(f"Given {given}, you removed {sum(gone)}. {why}")


def verify_fit(fit: Function) -> None:
    messages = [*long_turn("a"), *long_turn("b"), *long_turn("c")[:-1]]
    one_gone = size(without_results(messages, 1))

    require_fit(fit, messages, budget=1000, count=0)
    require_fit(fit, messages, budget=one_gone + 20, count=1)
    require_fit(fit, messages, budget=one_gone, count=1)
    require_fit(fit, messages, budget=one_gone - 20, count=2)
    require_fit(fit, messages, budget=10, count=2)


exercise_1 = Exercise(
    verify_fit,
    given="""
def fit(messages, budget):
    questions = [i for i, message in enumerate(messages) if message["role"] == "user"]
    last_question = questions[-1]
    for message in messages[:last_question]:
        if message["role"] == "tool":
            message["content"] = "(removed)"
    return messages
""",
    hint_text="The loop already starts at the oldest. Before you change a result, ask "
    "whether size(messages) is still over the budget.",
    solution_code="""
def fit(messages, budget):
    questions = [i for i, message in enumerate(messages) if message["role"] == "user"]
    last_question = questions[-1]
    for message in messages[:last_question]:
        if message["role"] == "tool" and size(messages) > budget:
            message["content"] = "(removed)"
    return messages
""",
    success="A short chat now loses nothing. Use it as "
    "prepare=lambda messages: fit(messages, 2000).",
)


class Report(BaseModel):
    student_name: str
    finished_courses: list[str]


def try_test(test: Function, *, has_guard: bool) -> tuple[list[Reply], str | None]:
    """Run a test on a `make_report`. Give the turns that it made, and any failure."""
    import pytest

    replies = []

    def make_report(client: OpenAI, model: str, question: str) -> object:
        try:
            reply = Agent(client, model, [get_completed]).ask(question, output=Report)
        except BadRequestError:
            raise Mistake(
                "Your script ran out: its second reply is missing, or does not fit "
                f"Report. It needs the answer in words, and then {JSON_REPLY}."
            ) from None

        replies.append(reply)
        if reply.stop_reason != "stop":
            raise RuntimeError(f"The turn stopped with {reply.stop_reason}.")
        if has_guard and all("error" in call.result for call in reply.calls):
            raise RuntimeError("No record was read.")
        return reply.output

    make_report.__qualname__ = "make_report"  # A missing argument's error shows this.

    try:
        run(test, make_report, given="make_report")
    except pytest.fail.Exception as failure:
        require(replies, NEVER_CALLS)
        return replies, str(failure)
    except Mistake as mistake:
        if replies:
            return replies, str(mistake)

        # It broke before there was anything to test.
        cause = mistake.__cause__
        if isinstance(cause, ValidationError) and cause.title != Report.__name__:
            raise Mistake(f"A model writes only strings, as in {JSON_REPLY}.") from None
        raise

    require(replies, NEVER_CALLS)
    return replies, None


def verify_test(test: Function) -> None:
    replies, failure = try_test(test, has_guard=True)
    if all(reply.calls for reply in replies):
        raise Mistake("Your scripted model makes a call. This one should make none.")
    if failure:
        raise Mistake(f"Your test fails on the right make_report. {failure}")

    replies, failure = try_test(test, has_guard=False)
    if failure:
        return

    why = "It must require the RuntimeError."
    if any(reply.output is None for reply in replies):
        why = "Your JSON does not fit Report, so the error came for another reason."
    raise Mistake(f"Your test also passes on a make_report with no guard. {why}")


exercise_2 = Exercise(
    verify_test,
    hint_text="The script is two says(...): an answer in words, and then the same as "
    "JSON that fits Report. Call make_report inside the `with` block.",
    solution_code="""
def test_an_invented_report_is_refused(make_report):
    words = says("Ana has finished Python.")
    report = says('{"student_name": "Ana", "finished_courses": ["Python"]}')
    client, _ = scripted_client(words, report)
    with pytest.raises(RuntimeError):
        make_report(client, "scripted", "What has student 7 finished?")
""",
    success="It passes on the right code and fails on the broken code. Trust a test "
    "only after you have seen it fail.",
)


def find_student(name: str) -> Json:
    """Stand in for a tool whose argument, result and error are all private."""
    if name != "Maya":
        raise LookupError(f"Nobody is called {name}.")
    return {"address": "maya@example.com"}


def try_traced(run_traced: Function, name: str) -> tuple[object, "ReadableSpan"]:
    """Give what the answer returns or the error that it lets through, and its span."""
    from opentelemetry.sdk.resources import Resource
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor
    from opentelemetry.sdk.trace.export.in_memory_span_exporter import (
        InMemorySpanExporter,
    )

    exporter = InMemorySpanExporter()
    # The default resource is found with threads, which a browser lacks.
    provider = TracerProvider(resource=Resource({}), shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    tracer = provider.get_tracer("check")

    try:
        outcome = run(run_traced, tracer, find_student, {"name": name}, given="a tool")
    except Mistake as mistake:
        outcome = mistake.__cause__
        if type(outcome) is not LookupError:
            raise

    spans = exporter.get_finished_spans()
    require(len(spans) == 1, "Make one span, with the tracer that you are given.")
    require_no_words(spans[0], name)
    return outcome, spans[0]


def require_no_words(span: "ReadableSpan", name: str) -> None:
    """Require that no part of the span holds the student's name."""
    for part, value in json.loads(span.to_json()).items():
        text = json.dumps(value)
        if name.lower() in text.lower():
            raise Mistake(f'"{name}" is private, and it is in the span\'s {part}.')


def verify_run_traced(run_traced: Function) -> None:
    from opentelemetry.trace import StatusCode

    result, span = try_traced(run_traced, "Maya")
    require(result is not None, "run_traced gave None. Did you forget `return`?")
    require(result == find_student("Maya"), "Return the tool's result.")
    require(span.name == "execute_tool find_student", "Keep the span's name.")
    require(span.status.is_ok, "A call that worked should not have the status ERROR.")

    error, span = try_traced(run_traced, "Zainab")
    require(isinstance(error, LookupError), "Let the tool's error reach the caller.")
    has_failed = span.status.status_code is StatusCode.ERROR
    require(has_failed, "A call that failed should have the status ERROR.")
    kind = (span.attributes or {}).get("error.type")
    require(kind == "LookupError", f'"error.type" is {kind!r}, and not "LookupError".')


exercise_3 = Exercise(
    verify_run_traced,
    given="""
def run_traced(tracer, tool, arguments):
    name = f"execute_tool {tool.__name__}"
    with tracer.start_as_current_span(name, record_exception=False) as current:
        try:
            return tool(**arguments)
        except Exception as error:
            current.set_attribute("error.type", repr(error))
            current.set_status(StatusCode.ERROR)
            raise
""",
    hint_text="What does repr(error) hold? And OpenTelemetry copies an error's "
    "message to two places, each with a switch of its own. See NO_MESSAGES.",
    solution_code="""
def run_traced(tracer, tool, arguments):
    name = f"execute_tool {tool.__name__}"
    with tracer.start_as_current_span(
        name, record_exception=False, set_status_on_exception=False
    ) as current:
        try:
            return tool(**arguments)
        except Exception as error:
            current.set_attribute("error.type", type(error).__name__)
            current.set_status(StatusCode.ERROR)
            raise
""",
    success="The span says which tool failed and how, but not for whom. Keep a test "
    "like this check: use a made-up name, and search the whole span for it.",
)
