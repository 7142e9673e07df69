"""Lesson 16: what a student reads. The saved messages are written for a model."""

import json
import re
from dataclasses import dataclass

import openai
from markupsafe import Markup
from turns import OutOfTimeError

from coursekit.calling import dispatch, history
from coursekit.connection.explain import FILTER_CODES
from coursekit.connection.explain import TOO_LONG as CONTEXT_IS_FULL
from coursekit.connection.replay import NO_RECORDING, NoModelError
from coursekit.course.markup import is_fit_to_draw, markdown, plain
from coursekit.support.text import IN_PROSE, printable

# A form that was not taken

OLD_LINK = "This link is old or wrong. Open the one that the terminal printed last."
NOT_SIGNED_IN = "You are not signed in. Open the link that the terminal printed."
TOO_LONG = "That was not sent. A question can have {:,} characters."
OLD_TICKET = "That was a second click, or an old page, so nothing more was done."
BUSY = "The assistant was still working, so nothing more was done."


# A turn with no answer


@dataclass(frozen=True)
class Trouble:
    words: str
    may_pass: bool = True  # If not, the page offers no "Try again".


TELL = "Please tell whoever runs it."
WRONG_KEY = Trouble(f"The model did not accept this app's key. {TELL}", may_pass=False)
NO_CREDIT = Trouble(f"This app has no credit left. {TELL}", may_pass=False)
FAULT = Trouble(f"This app has a fault, or a wrong setting. {TELL}", may_pass=False)
FULL = Trouble(
    "This conversation is too long for the model. Click Start again.", may_pass=False
)
FILTERED = Trouble(
    "The model's content filter blocked this. Ask in other words.", may_pass=False
)
NO_MODEL = Trouble(
    "That has no recording, and there is no live model. Click a suggested question, "
    "or Start again. For your own questions, add a model (lesson 00) and restart the "
    "app.",
    may_pass=False,
)
CROWDED = Trouble("The model has too many questions just now. Try again in a minute.")
TOO_SLOW = Trouble("That took too long, so the assistant stopped.")
UNREACHABLE = Trouble("The model cannot be reached, or the connection broke.")
MODEL_FAILED = Trouble("The model has a fault of its own. Try again in a moment.")
EMPTY = Trouble("The model's answer was empty.")
EARLY_ENDINGS = {
    "content_filter": FILTERED,
    "cut_off": Trouble("The answer broke off before its end."),
    "length": Trouble("The answer grew too long. Ask for less.", may_pass=False),
    "max_steps": Trouble("The assistant took many steps, and has no answer yet."),
}


def trouble_with(reply):
    """Give what is wrong with an agent's reply, or None."""
    if reply.stop_reason in EARLY_ENDINGS:
        return EARLY_ENDINGS[reply.stop_reason]
    if not reply.text.strip() and not reply.pending:
        return EMPTY
    return None


def trouble_from(error):
    """Give an error in a student's words. Its own can name an account or a setting."""
    if isinstance(error, NoModelError) and NO_RECORDING in str(error):
        return NO_MODEL
    if isinstance(error, OutOfTimeError | openai.APITimeoutError):
        return TOO_SLOW
    if isinstance(error, openai.APIConnectionError):
        return UNREACHABLE
    if not isinstance(error, openai.APIError):
        return FAULT

    said = str(error.body).lower()
    status = getattr(error, "status_code", None)  # An error in a stream has none.
    if status == 402 or "insufficient_quota" in said:
        return NO_CREDIT
    if CONTEXT_IS_FULL.search(said):
        return FULL
    if error.code in FILTER_CODES:
        return FILTERED
    if status in (401, 403):
        return WRONG_KEY
    if status == 429:
        return CROWDED
    if status is None or status >= 500:
        return MODEL_FAILED
    return FAULT


def labels(notices):
    """Give the notices that say what is not live. The others are about a past wait."""
    not_live = re.compile("recording|scripted|sample|not live", re.IGNORECASE)
    return [notice for notice in notices if not_live.search(notice)]


# The conversation

RUNNING = "Running"
DONE = "Done"
FAILED = "Failed"
UNSURE = "Stopped half way, and may have taken effect"
REFUSED = "Not done, because you refused"
MOVED_ON = "Not done, because you asked something else"


def cards(messages, turn=None):
    """Give a card for each question, call and answer, and for what `turn` writes."""
    calls = {}
    shown = []
    for message in messages:
        role = message["role"]
        content = message.get("content")
        for tool_call in message.get("tool_calls") or []:
            calls[tool_call["id"]] = dispatch.as_call(tool_call)

        if role == "user":
            shown.append(card(role, content))
        elif role == "assistant" and content and content.strip():
            shown.append(card(role, as_html(content)))
        elif role == "tool":
            call = calls[message["tool_call_id"]]
            # What was done comes from the call's result, and not from the model.
            state = RUNNING if turn and turn.running == call.id else ending(content)
            shown.append(card(role, f"{state}: {describe(call)}"))

    if turn and turn.text.strip():
        shown.append(card("assistant", as_html(without_open_marks(turn.text))))
    return shown


def card(role, content):
    return {"role": role, "content": content}


def as_html(answer):
    """Draw bold text, lists and links. Any HTML in the answer is escaped."""
    if is_fit_to_draw(answer):
        return Markup(markdown(answer))

    # As a whole it would lose a sign, such as the + of "+ 30". So go line by line.
    lines = answer.split("\n")
    drawn = [markdown(line) if "**" in line else plain(line or " ") for line in lines]
    return Markup("".join(drawn))


def without_open_marks(text):
    """Hold back the last words of a half-written answer, while their ** is open."""
    text = text.rstrip("*")
    last_line = text.rpartition("\n")[2]
    if last_line.count("**") % 2:
        text = text.rpartition("**")[0]
    return text.rstrip("-# ")  # the start of an item or a heading


def ending(result):
    """Say how a call ended, from the text of its result."""
    value = value_of(result)
    if not isinstance(value, dict) or not value.get("error"):
        return DONE
    if "The tool ran" in result:  # Only its result was unfit to send.
        return DONE
    if dispatch.REFUSED in result:
        return REFUSED
    if history.MOVED_ON in result:
        return MOVED_ON
    if "may have taken effect" in result or "may still finish" in result:
        return UNSURE
    return FAILED


def value_of(result):
    """Give what a tool returned, from the text of its result."""
    try:
        return json.loads(result)
    except ValueError:  # It was plain text.
        return result


def proposal(call):
    """Give a call that waits. Nothing in it is cut short or invisible."""
    return f"Needs your approval: {describe(call)}"


def describe(call):
    """Give a call's name, and a line for each of its arguments."""
    lines = [as_label(call.name)]
    for name, value in call.arguments.items():
        # With this indent, no line of a value can pass for another argument.
        lines.append(f"{as_label(name)}: {in_words(value)}".replace("\n", "\n    "))
    return "\n".join(lines)


def as_label(name):
    """Give "Send email" for send_email."""
    return printable(name).replace("_", " ").capitalize()


def in_words(value):
    """Give a JSON value with none of JSON's marks."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, [], {}):
        return "none"
    if isinstance(value, list):
        return "\n".join(in_words(item) for item in value)
    if isinstance(value, dict):
        pairs = [f"{as_label(name)}: {in_words(item)}" for name, item in value.items()]
        return ", ".join(pairs)
    return printable(str(value).replace("\r\n", "\n"), keep=IN_PROSE)


def retell(result):
    """Give the text of a call's result in words, for a scripted model to say."""
    state = ending(result)
    if state == DONE:
        return in_words(value_of(result))
    if state == FAILED:
        return in_words(value_of(result)["error"])
    return f"{state}."
