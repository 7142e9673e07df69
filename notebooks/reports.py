"""Turn a tutor's question into a `Report`. Lesson 18 tests this file."""

from pydantic import BaseModel

from coursekit import Agent
from coursekit.tools import get_completed

SYSTEM = "You help a tutor. Answer briefly, and give the student's name."


class Report(BaseModel):
    student_name: str
    finished_courses: list[str]


def worked(call):
    """Tell whether a call gave a result, and not an error."""
    return not (isinstance(call.result, dict) and call.result.get("error"))


def make_report(client, model, question):
    """Give a `Report`, or raise `RuntimeError` if there is none to trust."""
    agent = Agent(client, model, [get_completed], system=SYSTEM)
    reply = agent.ask(question, output=Report)
    if reply.stop_reason != "stop":
        raise RuntimeError(f"The turn stopped with {reply.stop_reason}.")

    # The guard: a model fills in every field, even when it has read nothing.
    if not any(worked(call) for call in reply.calls):
        raise RuntimeError("No record was read.")

    return reply.output
