"""The web application: the page's files, and one address for each question that it may ask."""

import mimetypes

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from patience_ml import saves
from patience_ml._errors import OrderError, PatienceError
from patience_ml.board.answers import ANSWERS, saved_game
from patience_ml.board.asking import Ask
from patience_ml.board.searching import NotReadyError, Waiter

MOST_BYTES = 16_384
MOST_UPLOADED = 2 * saves.MOST_BYTES
"""Below this, the application or the reader of saves explains its own limit."""
_SECONDS_OF_WAITING = 1

_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
"""Windows' registry may say otherwise, and browsers then refuse the files."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app() -> Flask:
    for ending, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, ending)
    app = Flask(__name__, static_url_path="")
    app.json.sort_keys = False  # type: ignore[attr-defined]  # Definitions come in the order in which to read them.
    # Another site could point a name of its own at this computer, so only ours are answered.
    app.config.update(TRUSTED_HOSTS=["127.0.0.1", "localhost"], MAX_CONTENT_LENGTH=MOST_BYTES)

    @app.before_request
    def refuse_other_origins() -> None:
        if request.origin not in (None, f"http://{request.host}"):
            abort(403, "the board answers only its own page")

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/api/<question>")
    def answer(question: str) -> Response:
        if question not in ANSWERS:
            abort(404)
        try:
            fields = request.get_json()
        except RecursionError:
            fields = None
        if not isinstance(fields, dict):
            abort(400, "a question is one JSON object")
        return jsonify(ANSWERS[question](Ask(fields, Waiter(_SECONDS_OF_WAITING))))

    @app.post("/api/save")
    def open_save() -> Response:
        request.max_content_length = MOST_UPLOADED
        return jsonify(saved_game(request.args.get("name", ""), request.get_data()))

    @app.errorhandler(PatienceError)
    def explain(error: PatienceError) -> tuple[Response, int]:
        return jsonify(error=str(error), needs_order=isinstance(error, OrderError)), 422

    @app.errorhandler(NotReadyError)
    def put_off(error: NotReadyError) -> tuple[Response, int]:
        return jsonify({}), 202

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        too_long = f"that is too long: the board takes at most {request.max_content_length:,} bytes"
        return jsonify(error=too_long if error.code == 413 else error.description), error.code or 500

    return app
