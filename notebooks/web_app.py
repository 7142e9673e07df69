"""Lesson 16: the assistant as a web app.

Run `python web_app.py`, and open the link that it prints. Start reading at `chat`.
"""

import errno
import secrets
import socket
from pathlib import Path

import click
from conversations import USERS, Conversations
from filelock import FileLock
from flask import Flask, abort, flash, redirect, render_template, request, session
from openai import OpenAIError
from werkzeug.serving import make_server

from coursekit import connect
from coursekit.connection.replay import NoModelError
from coursekit.course.display import spelled_out
from coursekit.notices import collect

HOST = "127.0.0.1"  # Only this computer can reach it.
MAX_QUESTION = 2_000  # characters
RECORDED = ["My number is 42. Which courses have I finished?", "Email me that list."]

# No scripts and no images, and no other site may show the page in a frame.
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; "
    "frame-ancestors 'none'"
)

OLD_LINK = "This link is old or wrong. Open the one that the terminal printed last."
NOT_SIGNED_IN = "You are not signed in. Open the link that the terminal printed."
TOO_LONG = f"That was not sent. A question can have {MAX_QUESTION:,} characters."
OLD_TICKET = "That was a second click, or an old page, so nothing more was done."
NO_RECORDING = (
    "That has no recording, and there is no live model. Click a suggested question, "
    "or Start again. For your own questions, add a model (lesson 00) and restart the "
    "app."
)
NO_ANSWER = (
    "The model did not answer. Everything so far is saved. "
    "Wait a moment, then try again."
)


def create_app(client, model, folder):
    """Give the Flask app. It keeps its conversations and its secret in `folder`."""
    folder.mkdir(mode=0o700, exist_ok=True)
    chats = Conversations(client, model, folder / "chats.db")
    app = Flask(__name__)
    app.config.update(
        # It signs the cookie that names the user.
        SECRET_KEY=lasting_secret(folder / "secret"),
        SESSION_COOKIE_NAME="course_assistant",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=[HOST, "localhost"],
        MAX_CONTENT_LENGTH=100_000,
        # Other accounts on this computer cannot guess it.
        SIGN_IN=f"/sign-in/{secrets.token_urlsafe()}",
    )

    @app.before_request
    def refuse_other_sites():
        own_site = request.host_url.rstrip("/")
        if request.method == "POST" and request.origin != own_site:
            abort(403, "This form did not come from the app's own page.")

    @app.after_request
    def add_headers(response):
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["Cache-Control"] = "no-store"
        return response

    @app.route("/sign-in/<code>", methods=["GET", "POST"])
    def sign_in(code):
        """A STAND-IN that believes whoever has the link. Replace it for real users."""
        right_path = app.config["SIGN_IN"]
        if not secrets.compare_digest(request.path.encode(), right_path.encode()):
            abort(403, OLD_LINK)

        if request.form.get("user") not in USERS:
            return render_template("sign_in.html", users=USERS)
        session["user"] = request.form["user"]
        return redirect("/", 303)

    @app.route("/", methods=["GET", "POST"])
    def chat():
        """Show the user's conversation, or act on a form that they sent."""
        user = session.get("user")  # never from the form, or from the model
        if user not in USERS:
            abort(403, NOT_SIGNED_IN)

        # Each user's requests take turns.
        with FileLock(folder / f"{USERS[user]['number']}.lock"):
            if request.method != "POST":
                return page(chats, user)

            question = request.form.get("question", "").strip()
            if len(question) > MAX_QUESTION:
                flash(TOO_LONG)
                return page(chats, user, draft=question), 413
            if not chats.claim(user, request.form.get("ticket", "")):
                flash(OLD_TICKET)
                return page(chats, user, draft=question), 409

            try:
                act(chats, user, request.form.get("action"), question)
            except OpenAIError as error:
                # The details are for you, and not for users.
                app.logger.warning("%s", error)
                flash(NO_RECORDING if isinstance(error, NoModelError) else NO_ANSWER)

        # A reload then asks for the page, and sends no form.
        return redirect("/", 303)

    return app


def act(chats, user, action, question):
    """Do what the user's button says."""
    reply = None
    with collect() as notices:  # such as "Replayed from a recording"
        if action == "forget":
            chats.save(user, [])
        elif action in ("allow", "refuse"):
            reply = chats.resume(user, allowed=action == "allow")
        elif action == "retry":
            reply = chats.resume(user)
        elif question:
            reply = chats.ask(user, question)

    if reply and reply.stop_reason not in ("stop", "approval"):
        flash(f"The reply stopped early ({reply.stop_reason}).")
    for notice in notices:
        flash(notice)


def page(chats, user, draft=""):
    """Give the user's page. `draft` is a question to put back in the box."""
    agent, ticket = chats.load(user)
    messages = agent.messages[1:]  # all but the system message
    asked = [message["content"] for message in messages if message["role"] == "user"]
    if asked and asked[-1] == draft:
        draft = ""  # The first half of a double click has sent it.

    last_is_unanswered = agent.messages[-1]["role"] == "user"
    answered = asked[:-1] if last_is_unanswered else asked
    html = render_template(
        "chat.html",
        user=user,
        ticket=ticket,
        messages=messages,
        pending=[spelled_out(call) for call in agent.pending],
        offered=suggestions(answered),
        draft=draft,
    )
    return html.encode(errors="replace")  # A model can write half an emoji.


def suggestions(answered):
    """Give a list of the next recorded question, while the user follows them."""
    count = len(answered)
    if answered != RECORDED[:count]:
        return []
    return RECORDED[count : count + 1]


def lasting_secret(file):
    """Give the random bytes in the file. The first start writes them."""
    with FileLock(f"{file}.lock"):
        if not file.exists():
            file.write_bytes(secrets.token_bytes())
        return file.read_bytes()


def listen_on(port):
    """Take a port. On Windows, Werkzeug alone would share one that is in use."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise click.ClickException(
            f"Port {port} {cause}. Choose another with --port."
        ) from error


@click.command()
@click.option("--port", default=8016, type=click.IntRange(0, 65535))
def main(port):
    """Serve the assistant, to this computer only."""
    with listen_on(port) as listener:
        client, model = connect()
        app = create_app(client, model, Path(__file__).with_name(".web_app"))
        server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())

        link = f"http://{HOST}:{server.port}{app.config['SIGN_IN']}"
        click.echo(f"Ctrl+C stops the app. Open {link}")
        server.serve_forever()


if __name__ == "__main__":
    main()
