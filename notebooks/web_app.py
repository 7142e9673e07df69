"""Lesson 16: the assistant as a web app. Run `python web_app.py`, and open the link it prints."""

import secrets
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

MAX_QUESTION = 2_000  # characters
RECORDED = ["My number is 42. Which courses have I finished?", "Email me that list."]
# No scripts and no images, and no other site may show the page in a frame.
POLICY = "default-src 'none'; style-src 'unsafe-inline'; form-action 'self'; frame-ancestors 'none'"


def create_app(client, model, folder):
    folder.mkdir(mode=0o700, exist_ok=True)
    chats = Conversations(client, model, folder / "chats.db")
    app = Flask(__name__)
    app.config.update(
        SECRET_KEY=lasting_secret(folder / "secret"),  # It signs the cookie that names the user.
        SESSION_COOKIE_NAME="course_assistant",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=["127.0.0.1", "localhost"],
        MAX_CONTENT_LENGTH=100_000,
        SIGN_IN=f"/sign-in/{secrets.token_urlsafe()}",  # Other accounts here cannot guess it.
    )

    @app.before_request
    def refuse_other_sites():
        if request.method == "POST" and request.origin != request.host_url.rstrip("/"):
            abort(403, "This form did not come from the app's own page.")

    @app.after_request
    def add_headers(response):
        response.headers.update({"Content-Security-Policy": POLICY, "Cache-Control": "no-store"})
        return response

    @app.route("/sign-in/<code>", methods=["GET", "POST"])
    def sign_in(code):
        """A STAND-IN: it believes whoever has the link. Replace it before others use the app."""
        if not secrets.compare_digest(request.path.encode(), app.config["SIGN_IN"].encode()):
            abort(403, "This link is old or wrong. Open the one that the terminal printed last.")
        if request.form.get("user") not in USERS:
            return render_template("sign_in.html", users=USERS)
        session["user"] = request.form["user"]
        return redirect("/", 303)

    @app.route("/", methods=["GET", "POST"])
    def chat():
        if (user := session.get("user")) not in USERS:  # never from the form, or from the model
            abort(403, "You are not signed in. Open the link that the terminal printed.")
        with FileLock(folder / f"{USERS[user]['number']}.lock"):  # One request a user at a time.
            if request.method != "POST":
                return page(chats, user)
            question = request.form.get("question", "").strip()
            if len(question) > MAX_QUESTION:
                flash(f"That was not sent. A question can have {MAX_QUESTION:,} characters.")
                return page(chats, user, draft=question), 413
            if not chats.claim(user, request.form.get("ticket", "")):
                flash("That was a second click, or an old page, so nothing more was done.")
                return page(chats, user, draft=question), 409
            try:
                act(chats, user, request.form.get("action"), question)
            except OpenAIError as error:
                app.logger.warning("%s", error)  # The details are for you, and not for users.
                flash(in_plain_words(error))
        return redirect("/", 303)  # A reload then asks for the page, and sends no form.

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
    agent, ticket = chats.load(user)
    asked = [m["content"] for m in agent.messages if m["role"] == "user"]
    answered = asked[:-1] if agent.messages[-1]["role"] == "user" else asked
    html = render_template(
        "chat.html",
        user=user,
        ticket=ticket,
        messages=agent.messages[1:],
        pending=[spelled_out(call) for call in agent.pending],
        offered=[text for n, text in enumerate(RECORDED) if answered == RECORDED[:n]],
        draft="" if asked[-1:] == [draft] else draft,  # A double click's question was sent.
    )
    return html.encode(errors="replace")  # A model can write half an emoji.


def in_plain_words(error):
    if isinstance(error, NoModelError):
        return (
            "That has no recording, and there is no live model. Click a suggested question, "
            "or Start again. For your own questions, add a model (lesson 00) and restart the app."
        )
    return "The model did not answer. Everything so far is saved. Wait a moment, then try again."


def lasting_secret(file):
    with FileLock(f"{file}.lock"):
        if not file.exists():
            file.write_bytes(secrets.token_bytes())
        return file.read_bytes()


@click.command()
@click.option("--port", default=8016, type=click.IntRange(0, 65535))
def main(port):
    """Serve the assistant, to this computer only."""
    app = create_app(*connect(), Path(__file__).with_name(".web_app"))
    server = make_server("127.0.0.1", port, app, threaded=True)
    click.echo(f"Ctrl+C stops the app. Open http://127.0.0.1:{server.port}{app.config['SIGN_IN']}")
    server.serve_forever()


if __name__ == "__main__":
    main()
