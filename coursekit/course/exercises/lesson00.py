"""Lesson 00: messages and roles."""

from copy import deepcopy
from inspect import isfunction

from coursekit.course.exercise import Exercise, Mistake, run
from coursekit.course.scripted import says, scripted_client
from coursekit.support.data import Function


def verify_messages(messages: object) -> None:
    if not isinstance(messages, list) or len(messages) != 2:
        raise Mistake("The answer should be a list of two messages.")

    for message in messages:
        if not isinstance(message, dict) or set(message) != {"role", "content"}:
            raise Mistake('A message is a dict with the keys "role" and "content".')
        content = message["content"]
        if not isinstance(content, str) or not content.strip():
            raise Mistake('Each "content" should be some text.')

    first, second = [message["role"] for message in messages]
    if first not in ("system", "developer"):  # OpenAI has two names for this role.
        raise Mistake(
            f'The instruction comes first, with the role "system", not {first!r}.'
        )
    if second != "user":
        raise Mistake(f'A person who asks has the role "user", not {second!r}.')


exercise_1 = Exercise(
    verify_messages,
    hint_text="The table above has three roles. Which one gives instructions? Which "
    "one asks?",
    solution_code="""
my_messages = [
    {"role": "system", "content": "You are a study adviser. Keep your answers short."},
    {"role": "user", "content": "What should I learn first?"},
]
""",
    success="An instruction and a question: most requests start like this.",
)


def verify_ask(ask: Function) -> None:
    # `reply_to` would ask the learner's real model, and a check never does that.
    if isfunction(ask) and "reply_to" in ask.__code__.co_names:
        raise Mistake(
            "reply_to has the lesson's client. Use the one that ask is given."
        )

    for question, text in [("What is 2 + 2?", "Four."), ("Name a planet.", "Mars.")]:
        client, requests = scripted_client(says(text))
        given = f"the question {question!r}"
        answer = run(ask, client, "scripted", question, given=given)

        if not requests:
            raise Mistake(
                "Your function sent no request with the client that it was given."
            )
        if question not in str(requests[0]["messages"]):
            raise Mistake("Send the question that ask is given.")

        if answer is None:
            raise Mistake("Your function gave None. Did you forget `return`?")
        if not isinstance(answer, str):
            kind = type(answer).__name__
            raise Mistake(f"It returned a {kind}, not a string. Go further inside.")
        if answer != text:
            raise Mistake(
                f"The model said {text!r}, but your function returned {answer!r}."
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
    hint_text="A response holds choices, a choice holds a message, and a message "
    "holds its text.",
    solution_code=ASK.replace("choices[0]", "choices[0].message.content"),
    success="The text is three steps inside the response: choice, message, content.",
)


def verify_follow_up(follow_up: Function) -> None:
    system = {"role": "system", "content": "Be brief."}
    user = {"role": "user", "content": "Hi"}
    cases = [([user], "Hello!", "Why?"), ([system, user], "Yes?", "Help")]

    for before, answer, question in cases:
        messages = deepcopy(before)
        after = run(follow_up, messages, answer, question, returns=list)
        if messages != before:
            raise Mistake("You changed the list that you were given. Make a new one.")
        if after[: len(before)] != before:
            raise Mistake("The model forgets. Start with the old messages.")

        added = after[len(before) :]
        if added[:1] != [{"role": "assistant", "content": answer}]:
            advice = 'Next comes a message with the role "assistant" and the answer.'
            raise Mistake(f"{advice} You added {added}.")
        if added[1:] != [{"role": "user", "content": question}]:
            advice = 'End with a message with the role "user" and the question.'
            raise Mistake(f"{advice} You added {added}.")


exercise_3 = Exercise(
    verify_follow_up,
    hint_text="[*messages, one, two] makes a new list with two more items. Who said "
    "each of them?",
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
