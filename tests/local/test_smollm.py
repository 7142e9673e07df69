"""What the layer does with the model's odds and tokens. Here both are scripted."""

import json
import math
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.local import prompts, replies, smollm
from coursekit.local.draft import ANSWERING, EXPLAINING, JUDGING
from coursekit.local.protocol import read_request


def tool(name, parameter):
    schema = {"type": "object", "properties": {parameter: {}}, "required": [parameter]}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


TOOLS = [tool("find", "city"), tool("gate", "flight")]
QUESTION = {"role": "user", "content": "Which gate is the flight to Rome or Oslo at?"}
FOUND = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}}
AFTER_RESULT = [
    QUESTION,
    {"role": "assistant", "tool_calls": [FOUND]},
    {"role": "tool", "tool_call_id": "c1", "content": '{"flight": "AZ417"}'},
]


def request_for(messages):
    return read_request(json.dumps({"messages": messages, "tools": TOOLS}).encode())


def reply(
    *stretches, keen=5.0, fits=0.0, sure=False, messages=(QUESTION,), starts=None, explains=None
):
    """The calls, or else the words, of a model with these odds that writes these stretches.

    `explains` gives the likelihood of the question after some lists of steps. It is 0 after others.
    """
    script = list(stretches)

    def events(path, body):
        end = {"stop": True, "tokens_evaluated": 9, "tokens_predicted": 1, "stop_type": "eos"}
        if body["id_slot"] == EXPLAINING:
            steps = body["prompt"].rpartition("Steps: ")[2].partition("\n")[0]
            likelihood = [{"logprob": (explains or {}).get(steps, 0)}]
            yield end | {"content": "question", "completion_probabilities": likelihood}
            return
        if body.get("n_probs", 0) > 1:
            odds = fits if body["id_slot"] == JUDGING else keen
            odds = starts if starts and body["prompt"].endswith("assistant\n") else odds
            yes, no = (" Yes", " No") if body["id_slot"] == JUDGING else ("<", "]")
            log_no = -math.log1p(math.exp(odds))
            top = [{"token": yes, "logprob": odds + log_no}, {"token": no, "logprob": log_no}]
            yield end | {"completion_probabilities": [{"top_logprobs": top}]}
            return
        tokens = ["Words."] if body["id_slot"] == ANSWERING else script.pop(0)
        for token in [tokens] if isinstance(tokens, str) else tokens:
            steps = [{"logprob": 0 if sure else -2}]
            yield {"content": token, "stop": False, "completion_probabilities": steps}
        yield end | {"content": ""}

    request = request_for(list(messages))
    completion = replies.as_completion(request, "m", smollm.reply(request, "{{ tools }}", events))
    message = completion["choices"][0]["message"]
    calls = [call["function"] for call in message.get("tool_calls", [])]
    return [call["name"] + call["arguments"] for call in calls] or message["content"]


def test_poor_odds_or_a_poor_second_opinion_give_words():
    assert reply(keen=-1) == "Words."
    assert reply('find",', keen=5, fits=-3) == "Words."


def test_a_call_in_doubt_stands_if_its_values_were_said_or_the_model_is_sure():
    assert reply('find",', ' {"city": "Rome, Italy"}}]') == ['find{"city": "Rome, Italy"}']
    assert reply('find",', [' {"city":', ' "Roma"}}]'], sure=True) == ['find{"city": "Roma"}']
    assert reply('find",', [' {"city":', ' "Paris"}}]']) == "Words."


def test_a_value_inside_a_longer_word_was_said():
    messages = [{"role": "user", "content": "北京今天天气怎么样"}]
    assert reply('find",', [' {"city":', ' "北京"}}]'], keen=6, messages=messages) == [
        'find{"city": "北京"}'
    ]


def test_the_start_of_a_word_was_not_said():
    tokens = [' {"city":', ' "Rome",', ' "via":', ' "Os"', "}}]"]
    assert reply('find",', tokens, keen=9) == ['find{"city": "Rome"}']


def test_an_optional_guess_is_left_out():
    tokens = [' {"city":', ' "Rome",', ' "seats":', " ", "2", "}}]"]
    assert reply('find",', tokens, keen=9) == ['find{"city": "Rome"}']
    assert reply('find",', tokens, keen=9, sure=True) == ['find{"city": "Rome", "seats": 2}']


@pytest.mark.parametrize(("switch", "is_kept"), [("show_gate", True), ("window_seat", False)])
def test_a_switch_was_said_if_its_name_was(switch, is_kept):
    tokens = [' {"city":', ' "Rome",', f' "{switch}":', " true", "}}]"]
    assert (switch in reply('find",', tokens, keen=9)[0]) == is_kept


def test_earlier_words_do_not_stop_a_later_call():
    stretches = ['find",', ' {"city": "Rome"}}]']
    chat = [*AFTER_RESULT, {"role": "assistant", "content": "B12"}]
    assert reply(*stretches, keen=10, starts=-15) == "Words."
    assert reply(*stretches, keen=10, starts=-15, messages=[*chat, QUESTION]) != "Words."


def test_a_later_question_is_also_tried_by_itself():
    chat = [*AFTER_RESULT, {"role": "assistant", "content": "B12"}, QUESTION]
    with_history = ['gate",', [' {"flight":', ' "XY123"}}]']]  # a guess, and so withdrawn
    alone = ['find",', ' {"city": "Oslo"}}]']
    assert reply(*with_history, *alone, messages=chat) == ['find{"city": "Oslo"}']


def test_parallel_calls_end_at_a_repeat():
    rome, oslo = ' {"city": "Rome"}},', ' {"city": "Oslo"}},'
    calls = reply('find",', rome, 'find",', oslo, 'find",', rome, keen=9)
    assert calls == ['find{"city": "Rome"}', 'find{"city": "Oslo"}']


def test_a_call_that_guesses_the_first_ones_result_waits_for_it():
    stretches = ['find",', ' {"city": "Rome"}},', 'gate",', [' {"flight":', ' "XY123"}}]']]
    assert reply(*stretches, keen=9) == ['find{"city": "Rome"}']


def test_a_call_that_borrows_the_first_ones_argument_waits_for_its_result():
    stretches = ['find",', ' {"city": "Rome"}},', 'gate",', ' {"flight": "Rome"}}]']
    assert reply(*stretches, keen=9, fits=1, sure=True) == ['find{"city": "Rome"}']


def test_a_guess_withdraws_even_a_clear_call():
    assert reply('find",', [' {"city":', ' "Paris"}}]'], keen=12) == "Words."


def test_an_unsure_name_gives_way_to_the_tool_that_explains_the_question():
    stretches = [["gate", '",'], ' {"city": "Rome"}}]']
    assert reply(*stretches, keen=9, explains={"find": 4}) == ['find{"city": "Rome"}']


@pytest.mark.parametrize(("gain", "expected"), [(6, ['gate{"flight": "AZ417"}']), (2, "Words.")])
def test_after_a_result_another_tool_is_called_only_if_it_explains_the_question(gain, expected):
    explains = {"find Then: gate": gain}
    assert reply(' {"flight": "AZ417"}}]', explains=explains, messages=AFTER_RESULT) == expected


def test_after_a_result_a_call_with_nothing_in_it_is_withdrawn():
    assert reply(" {}}]", explains={"find Then: gate": 6}, messages=AFTER_RESULT) == "Words."


def step(name, result):
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}}
    message = {"role": "tool", "tool_call_id": name, "content": result}
    return [{"role": "assistant", "tool_calls": [call]}, message]


FAILED_THEN_FOUND = [QUESTION, *step("gate", '{"error": "Which?"}'), *step("find", "AZ417")]


def test_a_tool_that_failed_is_tried_once_more_after_another_result():
    again = ' {"flight": "AZ417"}}]'
    assert reply(again, messages=FAILED_THEN_FOUND, sure=True) == ['gate{"flight": "AZ417"}']
    assert reply([' {"flight":', ' "Rome"}}]'], messages=FAILED_THEN_FOUND) == "Words."
    assert reply(again, messages=[*FAILED_THEN_FOUND, *step("gate", "Error: no")]) == "Words."


def test_the_prompt_for_words_leaves_out_an_error_only_if_it_was_mended():
    assert "Which?" in prompts.answering(request_for(FAILED_THEN_FOUND))
    mended = prompts.answering(request_for([*FAILED_THEN_FOUND, *step("gate", "B12")]))
    assert "Which?" not in mended and "B12" in mended and QUESTION["content"] in mended


values = st.recursive(
    st.text('}],"a ', max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("k"), inner),
    max_leaves=4,
)


@given(values, st.sets(st.integers(1, 40)))
def test_arguments_come_out_whole_however_the_tokens_fall(value, cuts):
    arguments = json.dumps({"city": value})
    text, edges = f" {arguments}}}]", [0, *sorted(cuts), None]
    tokens = [text[start:end] for start, end in zip(edges, edges[1:], strict=False)]
    assert reply('find",', tokens, keen=9, sure=True) == [f"find{arguments}"]


def test_the_prompt_for_words_has_the_result_and_the_question_but_no_tag():
    prompt = prompts.answering(request_for(AFTER_RESULT))
    assert "AZ417" in prompt and QUESTION["content"] in prompt and "<tool" not in prompt


@pytest.mark.parametrize("render", [partial(prompts.calling, tool_prompt=""), prompts.answering])
def test_a_longer_conversation_starts_with_the_same_prompt_so_the_cache_holds(render):
    longer = [*AFTER_RESULT, {"role": "assistant", "content": "B12"}, QUESTION]
    assert render(request_for(longer)).startswith(render(request_for(AFTER_RESULT)))


def test_a_turn_with_no_call_is_quoted_and_not_an_example_to_copy():
    small_talk = [{"role": "user", "content": "I am Sam."}, {"role": "assistant", "content": "Hi!"}]
    prompt = prompts.calling(request_for([*small_talk, QUESTION]), "")
    assert "I am Sam." in prompt and "<|im_start|>assistant" not in prompt
