"""Lesson 16: your capstone behind the web app. This file is yours to change.

Run `python capstone_app.py`, and open the link that it prints.
"""

import inspect
from pathlib import Path

import scripted_model
import web_app
from conversations import USERS, Conversations
from seats import Seats
from web_server import as_command, require
from web_words import retell

from coursekit import CoursekitError
from coursekit.calling import Tool, toolbox
from coursekit.course.exercises.lesson13 import load
from coursekit.course.stand_in import connect_with_stand_in

SYSTEM = "You help a student to find a class and book a seat. Answer briefly."

# Every other tool needs approval. So to forget a tool here costs a click, and no more.
ONLY_READS = ["find_classes", "my_bookings"]

SUGGESTED = {  # The page offers each of these if the app has its tool.
    "find_classes": "Find the classes on Python.",
    "book_seat": "Book a seat in the class PY101.",
    "my_bookings": "Show my bookings.",
    "cancel_seat": "Cancel my seat in PY101.",
}


def functions_for(student, capstone, seats):
    """Give the functions that a model may call for the student with this number."""
    return capstone.FUNCTIONS


# The rest is finished.


class CapstoneChats(Conversations):
    """Conversations with the capstone's tools. `capstone` is your assistant.py."""

    def __init__(self, client, model, folder, capstone):
        require(scripted_model, "labelled", lesson="13")
        super().__init__(client, model, folder / "capstone-chats.db")
        self.capstone = capstone
        self.seats = Seats(folder / "seats.db", capstone.CLASSES)

    def tools_for(self, user):
        functions = functions_for(USERS[user]["number"], self.capstone, self.seats)
        schemas = {entry["function"]["name"]: entry for entry in self.capstone.TOOLS}
        check_schemas(schemas, functions)

        tools = []
        for name, function in functions.items():
            needs_approval = (
                name in self.capstone.NEEDS_APPROVAL or name not in ONLY_READS
            )
            # A function that is not in TOOLS is described by its hints and docstring.
            tools.append(Tool(function, schemas.get(name), acts=needs_approval))
        return toolbox(tools)

    def load(self, user):
        agent, ticket = super().load(user)
        agent.tools = self.tools_for(user)
        agent.system = SYSTEM
        return agent, ticket


def check_schemas(schemas, functions):
    """Raise if an entry of TOOLS is unfinished, or does not fit its function."""
    for name, entry in schemas.items():
        about = entry["function"]
        parameters = about.get("parameters", {})
        properties = {} if parameters is ... else parameters.get("properties", {})
        texts = [part.get("description") for part in [about, *properties.values()]]
        if ... in [parameters, *texts]:
            raise CoursekitError(
                f"In assistant.py, the description of {name} still has a `...`. Do "
                "exercise 1 of lesson 13, or copy its exercise_1.solution() there."
            )
        if name not in functions:
            raise ValueError(f"{name} is in TOOLS, so add it to FUNCTIONS too.")

        try:
            inspect.signature(functions[name]).bind(**properties)
        except TypeError as error:
            raise ValueError(
                f"TOOLS and the function {name} must name the same parameters: {error}."
            ) from error


def scripted_reply(request):
    """Answer as lesson 13's scripted model does, but give a result in words."""
    last = request["messages"][-1]
    if last["role"] == "tool":
        return scripted_model.labelled(retell(last["content"]))
    return scripted_model.reply_to(request)


def create_app(client, model, folder, capstone):
    """Give the capstone's app. It keeps its conversations and bookings in `folder`."""
    require(web_app, "app_for", lesson="16")
    folder.mkdir(mode=0o700, exist_ok=True)
    chats = CapstoneChats(client, model, folder, capstone)

    def suggest(answered):
        names = chats.tools_for(next(iter(USERS)))
        return [question for name, question in SUGGESTED.items() if name in names]

    return web_app.app_for(chats, suggest)


@as_command
def main():
    """Serve your capstone, to this computer only."""
    here = Path(__file__).parent
    capstone = load(str(here / "assistant.py"), then="start the app again")
    client, model = connect_with_stand_in(scripted_reply)
    return create_app(client, model, here / ".web_app", capstone)


if __name__ == "__main__":
    main()
