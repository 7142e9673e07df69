"""`output=`, `prepare=` and the details of `Usage`: an agent inside a program."""

import json
from datetime import date

import openai
import pytest
from pydantic import BaseModel, Field

from coursekit.calling import Agent, Usage, acts
from coursekit.course.exercises.lesson08 import exercise_3
from tests.calling.server import call, says
from tests.calling.test_responses import calls, double, reply, words
from tests.connection import fakes

loopback = pytest.fixture(fakes.serve, name="loopback")
DOUBLES = says(None, call("double", {"n": 1}))
COUNTS = {"usage": {"prompt_tokens": 10, "completion_tokens": 1}}


class Report(BaseModel):
    total: int = Field(ge=0)
    note: str | None = None


@pytest.fixture(params=[False, True], ids=["whole", "streamed"])
def make(server, request):
    def agent(*script, tools=(double,), **options):
        server.script += script
        return Agent(server.client, "m", tools, stream=request.param, **options)

    return agent


@pytest.mark.parametrize("text", ['{"total": 2}', '```json\n{"total": 2}\n```'])
def test_the_object_is_asked_for_after_the_calls_and_never_beside_tools(
    make, server, text
):
    script = [step | COUNTS for step in (DOUBLES, says("It is 2."), says(text))]
    heard = []
    agent = make(*script, options={"tool_choice": "required", "temperature": 0})
    answer = agent.ask("Double 1.", output=Report, on_text=heard.append)

    assert (answer.output, answer.stop_reason) == (Report(total=2), "stop")
    assert (answer.text, heard) == ("It is 2.", ["It is 2."])
    assert (len(answer.calls), answer.usage) == (1, Usage(30, 3))
    assert agent.messages[-1] == {"role": "assistant", "content": "It is 2."}

    *with_tools, last = server.requests
    assert all("response_format" not in request for request in with_tools)
    assert last.keys().isdisjoint(["tools", "tool_choice"]) and last["temperature"] == 0
    assert last["response_format"]["json_schema"]["strict"] is True
    assert agent.resume().output is None and len(server.requests) == 3


@pytest.mark.parametrize(
    ("second", "output", "reason"),
    [
        (says('{"total": 2}'), Report(total=2), "stop"),
        (says("Two."), None, "invalid_output"),
        (says('{"tot', finish="length"), None, "length"),
    ],
)
def test_an_answer_that_does_not_fit_goes_back_once(
    make, server, second, output, reason
):
    answer = make(says("2."), says('{"total": -2}'), second).ask("Go", output=Report)
    assert (answer.output, answer.stop_reason) == (output, reason)
    assert len(server.requests) == 3
    assert "total: " in server.requests[2]["messages"][-1]["content"]


class Visit(BaseModel):
    day: date | None = None


class Booking(BaseModel):
    visit: Visit


@pytest.mark.parametrize(
    ("visit", "fault"),
    [
        ({"date": "2027-02-01"}, '"visit.date" is unknown: use only [day].'),
        ({"day": 0}, "visit.day cannot be 0"),
        ({"day": "0"}, 'visit.day cannot be "0"'),
    ],
)
def test_what_pydantic_would_drop_or_guess_goes_back_too(make, server, visit, fault):
    wrong = says(json.dumps({"visit": visit}))
    right = says('{"visit": {"day": "2027-02-01"}}')
    answer = make(says("Booked."), wrong, right).ask("Go", output=Booking)

    assert answer.output.visit.day == date(2027, 2, 1)
    assert fault in server.requests[2]["messages"][-1]["content"]


def test_a_model_that_allows_more_fields_keeps_them(make):
    class Open(BaseModel, extra="allow"):
        total: int

    answer = make(says("2."), says('{"total": 2, "unit": "km"}')).ask("Go", output=Open)
    assert answer.output.unit == "km"


def test_the_log_says_why_there_is_no_object(make, caplog):
    caplog.set_level("INFO", logger="coursekit.calling")
    make(says("2."), says("{}"), says('{"total": -2}')).ask("Go", output=Report)
    assert "The answer does not fit Report. total: " in caplog.text


@pytest.mark.parametrize("on_new_agent", [False, True])
def test_the_object_comes_after_an_approval(make, on_new_agent):
    @acts
    def pay():
        return "Paid."

    script = [says(None, call("pay", {})), says("Paid 2."), says('{"total": 2}')]
    agent = make(*script, tools=[pay], approve="later")
    waiting = agent.ask("Pay.", output=Report)
    assert (waiting.stop_reason, waiting.output) == ("approval", None)

    again = {}
    if on_new_agent:
        agent = make(tools=[pay], messages=agent.messages)
        again = {"output": Report}
    assert agent.resume({"call_a": True}, **again).output == Report(total=2)


def test_a_failure_of_the_last_request_is_resumed_with_no_call_run_again(make, server):
    agent = make(
        DOUBLES | COUNTS, says("2.") | COUNTS, 429, says('{"total": 2}') | COUNTS
    )
    with pytest.raises(openai.RateLimitError):
        agent.ask("Double 1.", output=Report)

    answer = agent.resume()
    assert (answer.output, answer.calls) == (Report(total=2), [])
    assert answer.usage == Usage(30, 3)


def test_the_next_question_wants_no_object_unless_it_says_so(make, server):
    agent = make(400, says("Hello."))
    with pytest.raises(openai.BadRequestError):
        agent.ask("Go", output=Report)
    assert agent.ask("Hi").output is None and len(server.requests) == 2


def test_a_model_that_the_strict_form_cannot_say(make, server):
    class Counts(BaseModel):
        by_name: dict[str, int]

    answer = make(says("Ann: 1"), says('{"by_name": {"Ann": 1}}')).ask(
        "Go", output=Counts
    )
    assert answer.output.by_name == {"Ann": 1}
    assert "strict" not in server.requests[1]["response_format"]["json_schema"]


@pytest.mark.parametrize("stream", [False, True])
def test_an_object_on_the_responses_api(loopback, stream):
    script = [[calls('{"n": 1}')], [words("It is 2.")], [words('{"total": 2}')]]
    loopback.replies = [reply(stream, items) for items in script]
    client = openai.OpenAI(base_url=loopback.url, api_key="test", max_retries=0)

    agent = Agent(client, "m", [double], api="responses", stream=stream)
    assert agent.ask("Double 1.", output=Report).output == Report(total=2)

    last = loopback.seen[2].body
    assert last["text"]["format"].keys() == {"type", "name", "schema", "strict"}
    assert "tools" not in last


def test_wrong_ways_to_ask_for_an_object_get_the_right_one(make):
    with pytest.raises(TypeError, match="output=Report"):
        make(options={"response_format": Report})

    agent = make()
    with pytest.raises(TypeError, match="output=Report"):
        agent.ask("Go", output=dict)
    assert agent.messages == []


def shrink_in_place(messages):
    for message in messages[:-1]:
        if message["role"] == "tool":
            message["content"] = "(removed)"
    return messages


def answer_to_lesson_08():
    names = {}
    exec(exercise_3.solution_code, names)
    return names["shrink_old_results"]


@pytest.mark.parametrize("prepare", [answer_to_lesson_08(), shrink_in_place])
def test_prepare_changes_what_is_sent_and_not_what_is_kept(make, server, prepare):
    agent = make(DOUBLES, says("2."), DOUBLES, says("2."), prepare=prepare)
    agent.ask("Double 1.")
    agent.ask("Again.")

    def results(messages):
        return [m["content"] for m in messages if m["role"] == "tool"]

    assert results(server.requests[-1]["messages"]) == ["(removed)", "2"]
    assert results(agent.messages) == ["2", "2"]


def test_a_prepare_that_forgets_to_return(make):
    with pytest.raises(TypeError, match="prepare must return"):
        make(prepare=lambda messages: None).ask("Go")


def test_cached_and_reasoning_tokens_add_up(make):
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": 30,
        "total_tokens": 130,
        "prompt_tokens_details": {"cached_tokens": 64},
        "completion_tokens_details": {"reasoning_tokens": 20},
    }
    bare = json.loads(json.dumps(usage).replace("64", "null"))
    agent = make(DOUBLES | {"usage": usage}, says("2.") | {"usage": bare})
    assert agent.ask("Go").usage == Usage(
        200, 60, cached_tokens=64, reasoning_tokens=40
    )


def test_cached_and_reasoning_tokens_on_the_responses_api(loopback):
    usage = {
        "input_tokens": 100,
        "output_tokens": 30,
        "input_tokens_details": {"cached_tokens": 64},
        "output_tokens_details": {"reasoning_tokens": 20},
    }
    loopback.replies = [fakes.send(200, {"output": [words("Hi.")], "usage": usage})]
    client = openai.OpenAI(base_url=loopback.url, api_key="test", max_retries=0)
    assert Agent(client, "m", api="responses").ask("Hi").usage == Usage(100, 30, 64, 20)
