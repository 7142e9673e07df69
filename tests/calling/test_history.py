from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessage

from coursekit.calling import trim
from tests.calling.server import call, history_fault


def turn(number, steps):
    messages = [{"role": "user", "content": f"question {number}"}]
    for step, width in enumerate(steps):
        ids = [f"{number}-{step}-{n}" for n in range(width)]
        messages.append(
            {
                "role": "assistant",
                "tool_calls": [call("f", {}, call_id) for call_id in ids],
            }
        )
        messages += [
            {"role": "tool", "tool_call_id": call_id, "content": "1"} for call_id in ids
        ]
    return [*messages, {"role": "assistant", "content": "answer"}]


@given(
    st.sampled_from([[], ["system"], ["developer"], ["system", "system"]]),
    st.lists(st.lists(st.integers(1, 3), max_size=3), min_size=1, max_size=8),
    st.integers(1, 40),
)
def test_trim_keeps_the_system_message_and_as_many_whole_turns_as_fit(
    roles, shapes, limit
):
    system = [{"role": role, "content": "Be brief."} for role in roles]
    turns = [turn(number, steps) for number, steps in enumerate(shapes)]
    messages = system + sum(turns, [])
    kept = trim(messages, limit)

    count = sum(message["role"] == "user" for message in kept)
    assert count >= 1
    assert kept == system + sum(turns[-count:], [])
    assert history_fault(kept) is None
    assert len(kept) <= limit or count == 1
    assert count == len(turns) or len(kept) + len(turns[-count - 1]) > limit
    assert messages == system + sum(turns, [])


def test_a_list_with_no_question_is_left_alone():
    assert trim([], 1) == []


def test_the_sdks_own_messages_may_be_in_the_list():
    answer = ChatCompletionMessage(role="assistant", content="Hello.")
    question = {"role": "user", "content": "Hi"}
    assert trim([question, answer, question], 2) == [question]
