"""Lesson 00: messages and roles."""

from typing import Any

from coursekit.course.exercise import Exercise, require, run
from coursekit.course.scripted import says, scripted_client


def verify_messages(messages: Any) -> None:
    is_pair = isinstance(messages, list) and len(messages) == 2
    require(is_pair, "The answer should be a list of two messages.")
    for message in messages:
        require(set(message) == {"role", "content"}, 'A message has the keys "role" and "content".')
        content = message["content"]
        require(isinstance(content, str) and content.strip(), 'Each "content" should be some text.')
    first, second = (message["role"] for message in messages)
    require(
        first == "system", f'The instruction comes first, with the role "system", not {first!r}.'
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
    for question, text in [("What is 2 + 2?", "Four."), ("Name a planet.", "Mars.")]:
        client, requests = scripted_client(says(text))
        answer = run(ask, client, "scripted", question, given=f"the question {question!r}")
        require(requests, "Your function sent no request with the client that it was given.")
        kind = type(answer).__name__
        require(isinstance(answer, str), f"It returned a {kind}, not a string. Go further inside.")
        require(answer == text, f"The model said {text!r}, but your function returned {answer!r}.")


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
    system, user = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Hi"}
    for before, answer, question in [([user], "Hello!", "Why?"), ([system, user], "Yes?", "Help")]:
        messages = list(before)
        after = run(follow_up, messages, answer, question)
        require(isinstance(after, list), "Return a list of messages.")
        require(messages == before, "You changed the list that you were given. Make a new one.")
        require(after[: len(before)] == before, "The model forgets. Start with the old messages.")
        added = after[len(before) :]
        require(
            added[:1] == [{"role": "assistant", "content": answer}],
            'After the old messages comes the answer, in a message with the role "assistant".',
        )
        require(
            added[1:] == [{"role": "user", "content": question}],
            'The list should end with the new question, in a message with the role "user".',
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
