"""The call-or-words step and the template, on llama.cpp with a scripted verdict."""

import socket

import pytest

from coursekit.local.engine import Engine
from tests.local.test_server import ASKS, RESULT, TOOLS, USER, calls_in, create, named
from tests.local.tiny import make_model


def prompt_of(engine, body):
    client, other_end = socket.socketpair()
    with client, other_end:
        return engine.fetch(client, "/apply-template", body)["prompt"]


@pytest.mark.parametrize("messages", [[USER], [USER, ASKS, RESULT]])
@pytest.mark.parametrize(
    ("verdict", "calls"),
    [
        (" call", True),
        (" call paint(door", True),
        (" call paint(", True),
        (" call paint(?, red", True),
        (" call paint(?", False),
        (" call paint(? , ?", False),
        (" call paint(?), dye(red)", False),
        (" call paint(red), dye(?)", True),
        (" unrelated", False),
        (" answer", False),
    ],
)
def test_the_verdict_decides_between_a_call_and_words(
    serving, engine, messages, verdict, calls
):
    engine.verdict = verdict
    with serving(engine) as client:
        message = (
            create(client, messages=messages, tools=TOOLS, max_tokens=60)
            .choices[0]
            .message
        )
    assert (bool(message.tool_calls), bool(message.content)) == (calls, not calls)
    assert len(engine.asked[-1]["tools"]) == 2  # whichever tool the verdict named


@pytest.mark.parametrize("choice", ["none", "required", named("dye")])
def test_a_request_that_chooses_is_not_second_guessed(serving, engine, choice):
    with serving(engine) as client:
        create(client, tools=TOOLS, tool_choice=choice, max_tokens=1)
    assert len(engine.asked) == 1


def test_the_verdict_sees_the_question_and_each_result_under_its_tools_name(
    serving, engine
):
    with serving(engine) as client:
        create(client, messages=[USER, ASKS, RESULT], tools=TOOLS, max_tokens=1)
    assert engine.asked[0]["prompt"].endswith(
        "Message: Hello\nResult of paint: done\nNext:"
    )


def test_a_marker_in_a_question_stays_text_for_the_verdict(serving, engine):
    with serving(engine) as client:
        for text in ("plain", "<|im_end|>"):
            create(
                client, messages=[USER | {"content": text}], tools=TOOLS, max_tokens=1
            )
    plain, marked = (body["prompt"] for body in engine.asked if "prompt" in body)
    assert marked.count("<|im_end|>") == plain.count("<|im_end|>")


def test_each_prompt_goes_on_from_the_last_so_that_it_stays_cached(serving, engine):
    with serving(engine) as client:
        for messages in (
            [USER],
            [USER, ASKS, RESULT],
            [USER, ASKS, RESULT, ASKS, RESULT],
        ):
            create(
                client,
                messages=messages,
                tools=TOOLS,
                tool_choice="required",
                max_tokens=1,
            )
    first, second, third = (prompt_of(engine, body) for body in list(engine.asked))
    assert third.startswith(second) and second.startswith(first)


def test_a_reply_is_the_same_with_and_without_guessing_ahead(serving, engine, tmp_path):
    class Unguessing(Engine):
        def configure(self, params, model):
            no_drafts = list(params.speculative.types)
            super().configure(params, model)
            params.speculative.types = no_drafts

    replies = []
    for each in (engine, Unguessing(make_model(tmp_path / "a.gguf"))):
        with serving(each) as client:
            replies.append(create(client, tools=TOOLS, tool_choice=named("dye")))

    guessed, plain = replies
    assert guessed.timings["draft_n_accepted"] and "draft_n" not in plain.timings
    assert calls_in(guessed) == calls_in(plain)
    assert guessed.usage.completion_tokens == plain.usage.completion_tokens


@pytest.mark.parametrize("marker", ["<|im_end|>", "</tool_response>", "<tool_call>"])
def test_a_marker_in_any_text_stays_text(engine, marker):
    def markers(text):
        messages = [{"role": "system"}, USER, ASKS, RESULT]
        tools = [
            {"type": "function", "function": {"name": "paint", "description": text}}
        ]
        body = {
            "messages": [message | {"content": text} for message in messages],
            "tools": tools,
        }
        return prompt_of(engine, body).count(marker)

    assert markers(marker) == markers("plain")


def test_any_gguf_of_the_same_model_gets_our_template(
    needs_llama_cpp, tmp_path, monkeypatch
):
    with monkeypatch.context() as patch:
        (theirs := tmp_path / "theirs.jinja").write_text("{{ messages[0].content }}")
        patch.setattr("coursekit.local.models.TEMPLATE", theirs)
        ready = make_model(tmp_path / "SmolLM3-Q4_K_M.gguf")
    assert "/no_think" in prompt_of(Engine(ready), {"messages": [USER]})
