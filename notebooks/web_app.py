"""Lesson 16: the assistant as a web app.

Run `python web_app.py`, and open the link that it prints. Start reading at `chat`.

A form's request does the work, and holds the user's lock until the turn ends.
Meanwhile `static/chat.js` keeps fetching the page, which shows how far the turn is.
"""

import secrets
from dataclasses import dataclass, field
from pathlib import Path

import web_words as words
from conversations import USERS, Conversations
from filelock import FileLock, Timeout
from flask import Flask, abort, flash, redirect, render_template, request, session
from turns import TIME_LIMIT, Turn
from web_server import as_command, check_tools, protect

from coursekit import connect
from coursekit.notices import collect

FOLDER = Path(__file__).with_name(".web_app")
MAX_QUESTION = 2_000  # characters
RECORDED = ["My number is 42. Which courses have I finished?", "Email me that list."]


@dataclass
class Latest:
    """What came of a user's latest form. Each of their tabs shows it."""

    turn: Turn | None = None
    notices: list[str] = field(default_factory=list)
    trouble: words.Trouble | None = None


def create_app(client, model, folder):
    """Give the lesson's app. It keeps its conversations and its secret in `folder`."""
    folder.mkdir(mode=0o700, exist_ok=True)
    chats = Conversations(client, model, folder / "chats.db")
    return app_for(chats, suggest=next_recorded)


def app_for(chats, suggest):
    """Give a Flask app. `suggest` gets the answered questions, and gives some more."""
    check_tools(chats, USERS)
    latest = {user: Latest() for user in USERS}

    app = Flask(__name__)
    protect(app, secret_file=chats.file.with_name("secret"))
    app.config["TIME_LIMIT"] = TIME_LIMIT
    # Other accounts on this computer cannot guess it.
    app.config["SIGN_IN"] = f"/sign-in/{secrets.token_urlsafe()}"

    @app.route("/sign-in/<code>", methods=["GET", "POST"])
    def sign_in(code):
        """A STAND-IN that believes whoever has the link. Replace it for real users."""
        right_path = app.config["SIGN_IN"]
        if not secrets.compare_digest(request.path.encode(), right_path.encode()):
            abort(403, words.OLD_LINK)

        if request.form.get("user") not in USERS:
            return render_template("sign_in.html", users=USERS)
        session["user"] = request.form["user"]
        return redirect("/", 303)

    @app.route("/", methods=["GET", "POST"])
    def chat():
        """Show the user's conversation, or act on a form that they sent."""
        user = session.get("user")  # never from the form, or from the model
        if user not in USERS:
            abort(403, words.NOT_SIGNED_IN)

        is_form = request.method == "POST"
        question = request.form.get("question", "").strip()
        lock = FileLock(f"{chats.file}.{USERS[user]['number']}.lock")
        try:
            with lock.acquire(timeout=1 if is_form else 0.1):
                return take_form(user, question) if is_form else page(user)
        except Timeout:  # Another request of this user's is at work.
            if not is_form:
                return page(user, busy=True)
            flash(words.BUSY)
            return page(user, draft=question, busy=True), 409

    def take_form(user, question):
        """Do what the user's button says, if the form brings the right ticket."""
        if len(question) > MAX_QUESTION:
            flash(words.TOO_LONG.format(MAX_QUESTION))
            return page(user, draft=question), 413
        if not chats.claim(user, request.form.get("ticket", "")):
            flash(words.OLD_TICKET)
            return page(user, draft=question), 409

        action = request.form.get("action")
        latest[user] = Latest()
        if action == "forget":
            chats.save(user, [])
        elif question or action in ("allow", "refuse", "retry"):
            run_turn(user, action, question)

        # A reload then asks for the page, and sends no form.
        return redirect("/", 303)

    def run_turn(user, action, question):
        now = latest[user]
        now.turn = Turn(chats, user, app.config["TIME_LIMIT"])
        try:
            with collect(now.notices.append):  # such as "Replayed from a recording"
                if action in ("allow", "refuse"):
                    reply = now.turn.resume(allowed=action == "allow")
                elif action == "retry":
                    reply = now.turn.resume()
                else:
                    reply = now.turn.ask(question)
            now.trouble = words.trouble_with(reply)
        except Exception as error:
            # The details are for you, and not for students.
            app.logger.warning("%s: %s", type(error).__name__, error)
            now.trouble = words.trouble_from(error)
        now.turn = None

    def page(user, draft="", *, busy=False):
        """Give the user's page. `draft` is a question to put back in the box."""
        now = latest[user]
        turn = now.turn if busy else None
        agent, ticket = chats.load(user)

        asked = [m["content"] for m in agent.messages if m["role"] == "user"]
        if asked and asked[-1] == draft:
            draft = ""  # The first half of a double click has sent it.
        is_unanswered = bool(asked) and agent.messages[-1]["role"] == "user"
        answered = asked[:-1] if is_unanswered else asked

        if not busy:
            for notice in words.labels(now.notices):
                flash(notice)
            if now.trouble:
                flash(now.trouble.words)

        html = render_template(
            "chat.html",
            user=user,
            busy=busy,
            turn=turn,
            # This ticket would approve a call that the page does not show yet.
            ticket="" if busy else ticket,
            messages=words.cards(agent.messages, turn),
            pending=[] if busy else [words.proposal(call) for call in agent.pending],
            hopeless=now.trouble and not now.trouble.may_pass,
            offered=[] if busy else suggest(answered),
            draft=draft,
        )
        return html.encode(errors="replace")  # A model can write half an emoji.

    return app


def next_recorded(answered):
    """Give a list of the next recorded question, while the user follows them."""
    count = len(answered)
    if answered != RECORDED[:count]:
        return []
    return RECORDED[count : count + 1]


@as_command
def main():
    """Serve the lesson's assistant, to this computer only."""
    client, model = connect()
    return create_app(client, model, FOLDER)


if __name__ == "__main__":
    main()
