"""The web application: the page's files, and one address for each question that it may ask."""

import mimetypes
from collections.abc import Callable

from flask import Flask, Response, abort, jsonify, request
from werkzeug.exceptions import HTTPException

from patience_ml._errors import PatienceError
from patience_ml.board import catalogue_answers, cluster_answers, deck_answers, game_answers
from patience_ml.board.asking import Ask

MOST_BYTES = 16_384

ANSWERS: dict[str, Callable[[Ask], object]] = {
    "catalogue": catalogue_answers.catalogue,
    "shuffle": deck_answers.shuffle,
    "deal": deck_answers.deal,
    "read": deck_answers.read,
    "predictions": deck_answers.predictions,
    "truth": deck_answers.truth,
    "line": game_answers.line,
    "table": game_answers.table,
    "forecasts": game_answers.forecasts,
    "bests": game_answers.bests,
    "review": game_answers.review,
    "clusters": cluster_answers.clusters,
}

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def create_app() -> Flask:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say otherwise, and browsers then refuse modules.
    app = Flask(__name__, static_url_path="")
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
        return jsonify(ANSWERS[question](Ask(fields)))

    @app.errorhandler(PatienceError)
    def explain(error: PatienceError) -> tuple[Response, int]:
        return jsonify(error=str(error)), 422

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> tuple[Response, int]:
        too_long = f"that is too long: the board takes at most {MOST_BYTES:,} bytes"
        return jsonify(error=too_long if error.code == 413 else error.description), error.code or 500

    return app
