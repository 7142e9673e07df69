"""Lesson 16: what any small web app needs. Its guards, its checks and its command."""

import errno
import logging
import secrets
import socket
from pathlib import Path

import click
from filelock import FileLock
from flask import abort, request
from turns import TIME_LIMIT
from werkzeug.serving import make_server

from coursekit import CoursekitError
from coursekit.folder.lessons import lesson_named
from coursekit.folder.outdated import how_to_update

HOST = "127.0.0.1"  # Only this computer can reach it.

# Only the app's own script runs. There are no images, which could carry data away, and
# no other site may show the page in a frame.
POLICY = (
    "default-src 'none'; script-src 'self'; connect-src 'self'; "
    "style-src 'unsafe-inline'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


def protect(app, secret_file):
    """Sign the app's cookie, and refuse other sites and huge forms."""
    app.config.update(
        SECRET_KEY=lasting_secret(secret_file),
        SESSION_COOKIE_NAME="course_assistant",
        SESSION_COOKIE_SAMESITE="Lax",
        TRUSTED_HOSTS=[HOST, "localhost"],
        MAX_CONTENT_LENGTH=100_000,
    )

    @app.before_request
    def refuse_other_sites():
        own_site = request.host_url.rstrip("/")
        if request.method == "POST" and request.origin != own_site:
            abort(403, "This form did not come from the app's own page.")

    @app.after_request
    def add_headers(response):
        response.headers["Content-Security-Policy"] = POLICY
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Cache-Control"] = "no-store"
        return response


def lasting_secret(file):
    """Give the random bytes in the file. The first start writes them."""
    with FileLock(f"{file}.lock", timeout=10):
        if not file.exists():
            file.write_bytes(secrets.token_bytes())
        return file.read_bytes()


def check_tools(chats, users):
    """Make each user's agent once, so that no student is the first to meet a fault."""
    for user in users:
        try:
            chats.load(user)
        except (AttributeError, KeyError, NameError, TypeError, ValueError) as error:
            raise CoursekitError(
                f"The app did not start, because a tool is faulty. {error}\n"
                "Mend the tool or `tools_for`, save the file, and start the app again."
            ) from error


def require(module, name, lesson):
    """Stop if a file lacks this name, as an edited copy from an older course does."""
    if not hasattr(module, name):
        file = Path(module.__file__)
        how = how_to_update(lesson_named(lesson), file.parent)
        raise CoursekitError(f"Your {file.name} is from an older course. {how}")


def listen_on(port):
    """Take a port. On Windows, Werkzeug alone would share one that is in use."""
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else "is not allowed"
        raise click.ClickException(
            f"Port {port} {cause}. Choose another with --port."
        ) from error


def as_command(make_app):
    """Give a terminal command that serves the app which `make_app()` gives."""

    @click.command(help=make_app.__doc__, context_settings={"show_default": True})
    @click.option("--port", default=8016, type=click.IntRange(0, 65535))
    @click.option(
        "--limit",
        default=TIME_LIMIT,
        type=click.IntRange(1, 3600),
        help="The most seconds that a student waits for an answer.",
    )
    def command(port, limit):
        with listen_on(port) as listener:
            try:
                app = make_app()
            except CoursekitError as error:
                raise click.ClickException(str(error)) from error
            app.config["TIME_LIMIT"] = limit
            server = make_server(HOST, port, app, threaded=True, fd=listener.fileno())

            # A line for each request would bury the app's own warnings.
            logging.getLogger("werkzeug").setLevel(logging.WARNING)
            link = f"http://{HOST}:{server.port}{app.config['SIGN_IN']}"
            click.echo(f"Ctrl+C stops the app. Open {link}")
            server.serve_forever()

    return command
