"""Lesson 00: messages and roles."""

from copy import deepcopy
from inspect import isfunction
from typing import Any

from coursekit.course.exercise import Exercise, require, run
from coursekit.course.scripted import says, scripted_client


def verify_messages(messages: Any) -> None:
    is_pair = isinstance(messages, list) and len(messages) == 2
    require(is_pair, "The answer should be a list of two messages.")
    for message in messages:
        has_keys = isinstance(message, dict) and set(message) == {"role", "content"}
        require(has_keys, 'A message is a dict with the keys "role" and "content".')
        content = message["content"]
        require(
            isinstance(content, str) and content.strip(),
            'Each "content" should be some text.',
        )
    first, second = (message["role"] for message in messages)
    instructs = first in (
        "system",
        "developer",
    )  # OpenAI's newer name for the same role
    require(
        instructs,
        f'The instruction comes first, with the role "system", not {first!r}.',
    )
    require(second == "user", f'A person who asks has the role "user", not {second!r}.')


exercise_1 = Exercise(
    verify_messages,
    hint_text="The table above has three roles. Which one gives instructions? Which one asks?",
    solution_code="""
my_messages = [
    {"role": "system", "content": "You are a study adviser. Keep your answers short."},
    {"role": "user", "content": "What should I learn first?"},
]
""",
    success="An instruction and a question: most requests start like this.",
)


def verify_ask(ask: Any) -> None:
    asks_a_model = isfunction(ask) and "reply_to" in ask.__code__.co_names
    require(
        not asks_a_model,
        "reply_to has the lesson's client. Use the one that ask is given.",
    )
    for question, text in [("What is 2 + 2?", "Four."), ("Name a planet.", "Mars.")]:
        client, requests = scripted_client(says(text))
        answer = run(
            ask, client, "scripted", question, given=f"the question {question!r}"
        )
        require(
            requests, "Your function sent no request with the client that it was given."
        )
        require(
            question in str(requests[0]["messages"]),
            "Send the question that ask is given.",
        )
        require(answer is not None, "Your function gave None. Did you forget `return`?")
        kind = type(answer).__name__
        require(
            isinstance(answer, str),
            f"It returned a {kind}, not a string. Go further inside.",
        )
        require(
            answer == text,
            f"The model said {text!r}, but your function returned {answer!r}.",
        )


ASK = """
def ask(client, model, question):
    messages = [{"role": "user", "content": question}]
    response = client.chat.completions.create(model=model, messages=messages)
    return response.choices[0]
"""

exercise_2 = Exercise(
    verify_ask,
    given=ASK,
    hint_text="A response holds choices, a choice holds a message, and a message holds its text.",
    solution_code=ASK.replace("choices[0]", "choices[0].message.content"),
    success="The text is three steps inside the response: choice, message, content.",
)


def verify_follow_up(follow_up: Any) -> None:
    system, user = (
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Hi"},
    )
    for before, answer, question in [
        ([user], "Hello!", "Why?"),
        ([system, user], "Yes?", "Help"),
    ]:
        messages = deepcopy(before)
        after = run(follow_up, messages, answer, question, returns=list)
        require(
            messages == before,
            "You changed the list that you were given. Make a new one.",
        )
        require(
            after[: len(before)] == before,
            "The model forgets. Start with the old messages.",
        )
        added = after[len(before) :]
        require(
            added[:1] == [{"role": "assistant", "content": answer}],
            f'Next comes a message with the role "assistant" and the answer. You added {added}.',
        )
        require(
            added[1:] == [{"role": "user", "content": question}],
            f'End with a message with the role "user" and the question. You added {added}.',
        )


exercise_3 = Exercise(
    verify_follow_up,
    hint_text="[*messages, one, two] makes a new list with two more items. Who said each of them?",
    solution_code="""
def follow_up(messages, answer, question):
    return [
        *messages,
        {"role": "assistant", "content": answer},
        {"role": "user", "content": question},
    ]
""",
    success="This list is all the memory that a chat has.",
)
