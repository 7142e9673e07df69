"""Put the room's parts together, as one Flask app.

No reply names the room's own address, but for the join link that the board shows. So a
proxy may serve the room under any name and sub-path.
"""

from pathlib import Path

from flask import Flask, Response, request, send_from_directory
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from classroom.room.board import board
from classroom.room.learner_api import asking_learner, learner_api
from classroom.room.refusals import Refusal
from classroom.room.relay import Budget, Relay
from classroom.room.room import Room
from classroom.room.site_files import TYPES, Site, site_files

PAGES = Path(__file__).with_name("pages")
# Were a name ever taken for markup, it still could not run.
PAGE_POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"


def relay_for(room: Room, budget: Budget) -> Relay:
    return Relay(budget, learner_id=lambda: asking_learner(room).member.id)


def make_app(room: Room, site: Site, relay: Relay, budget: Budget, link: str) -> Flask:
    app = Flask(__name__, static_folder=None, template_folder=PAGES)
    app.url_map.merge_slashes = False  # Its redirect would lose a proxy's sub-path.

    app.register_blueprint(learner_api(room, site, relay))
    app.register_blueprint(board(room, site, relay, budget, link))
    app.register_blueprint(relay.blueprint, url_prefix="/v1")
    app.register_blueprint(site_files(site))
    app.register_error_handler(Refusal, Refusal.as_response)
    app.register_error_handler(HTTPException, flasks_refusal)
    app.after_request(add_headers)

    @app.get("/room/<name>.<any(css, js):kind>")
    def page_file(name: str, kind: str) -> ResponseReturnValue:
        return send_from_directory(PAGES, f"{name}.{kind}", mimetype=TYPES[f".{kind}"])

    return app


def flasks_refusal(error: HTTPException) -> ResponseReturnValue:
    """Give a browser Flask's own page for its error, and a program our JSON."""
    if request.accept_mimetypes.best == "text/html":
        return error

    code = error.name.lower().replace(" ", "_")
    return Refusal(error.code or 500, code, error.description or "").as_response()


def add_headers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers.setdefault("Cache-Control", "no-store")
    if request.blueprint in ("learner", "board"):
        response.headers["Content-Security-Policy"] = PAGE_POLICY
        response.headers["Referrer-Policy"] = "same-origin"
    return response
