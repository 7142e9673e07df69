"""An assistant that finds a class and books a seat in it.

This file is yours: see lesson 13. To talk to it, run this in a terminal:

    python assistant.py
"""

import json
import sys

# The timetable, which is made up, and the functions that a model may ask for

CLASSES = [
    {"code": "PY101", "subject": "Python", "day": "Monday", "seats": 3},
    {"code": "PY201", "subject": "Python", "day": "Thursday", "seats": 0},
    {"code": "GIT101", "subject": "Git", "day": "Tuesday", "seats": 5},
]


def find_classes(subject):
    return [found for found in CLASSES if found["subject"].lower() == subject.lower()]


def book_seat(code):
    found = next((found for found in CLASSES if found["code"] == code), None)
    if found is None:
        raise ValueError(f"There is no class with the code {code}.")
    if found["seats"] == 0:
        raise ValueError(f"The class {code} is full.")
    found["seats"] -= 1
    return {"booked": code, "day": found["day"]}


FUNCTIONS = {"find_classes": find_classes, "book_seat": book_seat}
NEEDS_APPROVAL = ["book_seat"]


# Exercise 1: describe the tools


def describe(name, description, parameter, about):
    parameters = ...
    function = {"name": name, "description": description, "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = [
    describe("find_classes", ..., "subject", ...),
    describe("book_seat", ..., "code", ...),
]


# Exercise 2: run one call


def run_tool(call, approve):
    name, arguments = call.function.name, json.loads(call.function.arguments)
    result = FUNCTIONS[name](**arguments)
    if name in NEEDS_APPROVAL and not approve(name, arguments):
        return {"error": "Not done. The student said no."}
    return result


# Exercise 3: the assistant


def ask(client, model, messages, approve, max_steps=5):
    for _ in range(max_steps):
        message = ...
    return "I cannot answer yet. Write ask in assistant.py (exercise 3)."


# The terminal. This part is finished.


HELP = "Ask a question. Ctrl-C stops a reply, /retry goes on with it, and /quit leaves."
STOPPED = json.dumps({"error": "Stopped. This may or may not have been done. Say so."})


def chat(client, model):
    """Answer the questions that are typed, until /quit."""
    messages = []
    print(HELP)
    while True:
        line = read("\n> ")
        if line == "/quit":
            return
        if line == "/retry":
            resume(client, model, messages)
        elif line:
            if messages and messages[-1]["role"] == "user":
                messages.pop()  # It got no reply, and may be what the server refused.
            messages.append({"role": "user", "content": line})
            resume(client, model, messages)


def resume(client, model, messages):
    """Go on from the last message. A call that has its result does not run again."""
    if not messages or messages[-1]["role"] == "assistant":
        write("There is nothing to retry.")
        return

    try:
        write(ask(client, model, messages, ask_student))
    except KeyboardInterrupt:
        write("\nStopped. Type /retry to go on.")
    except Exception as error:  # such as a 429: too many requests
        write(f"{type(error).__name__}: {error}\nType /retry to go on.")

    # `ask` may have added the SDK's own objects. The rest of this file reads dicts.
    for position, message in enumerate(messages):
        if not isinstance(message, dict):
            messages[position] = message.to_dict()
    close_open_calls(messages)


def close_open_calls(messages):
    """Give a result to each call that Ctrl-C left without one, as a server demands."""
    open_ids = []
    for message in messages:
        for call in message.get("tool_calls") or []:
            open_ids.append(dict(call)["id"])
        if message.get("tool_call_id") in open_ids:
            open_ids.remove(message["tool_call_id"])

    for call_id in open_ids:
        messages.append({"role": "tool", "tool_call_id": call_id, "content": STOPPED})


def ask_student(name, arguments):
    """Show a call, and tell whether the student allows it."""
    answer = read(f"Allow {name} with {json.dumps(arguments)}? [y/N] ")
    return answer.lower() in ("y", "yes")


def read(prompt):
    """Give a typed line. Ctrl-C, or the end of the input, gives /quit."""
    try:
        return input(prompt).strip()
    except (EOFError, KeyboardInterrupt):
        print()
        return "/quit"


def write(text):
    """Print text without its control characters, which could rewrite the screen."""
    for line in str(text).split("\n"):
        print("".join(sign if sign.isprintable() else " " for sign in line))


if __name__ == "__main__":
    # Only this block needs the course.
    # Without it: chat(openai.OpenAI(), "the model's name")
    from scripted_model import connect_or_script

    from coursekit import CoursekitError

    try:
        chat(*connect_or_script())
    except CoursekitError as error:
        sys.exit(str(error))
