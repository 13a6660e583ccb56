"""The routes, and what keeps other sites' pages and oversized requests out."""

import ipaddress
import logging
import socket
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from waitress import create_server
from werkzeug.exceptions import HTTPException

from umtkit.decoding.card import CARD
from umtkit.decoding.documents.formats import TEXT, format_of, translate_document
from umtkit.decoding.model import Model
from umtkit.errors import InputError, UmtError
from umtkit.files import read_lines
from umtkit.report.model_card import model_card
from umtkit.serve.service import Service

MOST_CHARACTERS = 100_000  # of a request's text
MOST_BYTES = 12 * MOST_CHARACTERS + 10_000  # one character may be escaped as twelve
MOST_ALTERNATIVES = 20
_PAGE_ALTERNATIVES = 5
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refuse_other_sites(names: Collection[str]) -> None:
    """A browser names the page that sends a request. Another site's name for this address is
    DNS rebinding.
    """
    origin = request.headers.get("Origin")
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    if (origin and origin.partition("://")[2] != request.host) or (
        is_foreign and request.path != "/"
    ):
        abort(403, "Pages of other sites may not use this server")
    with suppress(ValueError):
        name = urlsplit(f"//{request.host}").hostname or ""
        if name in names or ipaddress.ip_address(name):
            return
    abort(403, "This server has another name; use its address, or give the name as --host")


def _parameters() -> Mapping[str, Any]:
    given = request.get_json() if request.is_json else request.values
    if not isinstance(given, Mapping):
        abort(400, "Invalid request: expected a JSON object")
    return given


def _string(name: str, default: str | None = None) -> str:
    value = _parameters().get(name, default)
    if not isinstance(value, str):
        abort(400, f"Invalid request: missing {name} parameter")
    return value


def _texts(takes_several: bool = False) -> list[str]:
    given = _parameters().get("q")
    texts = given if takes_several and isinstance(given, list) else [_string("q")]
    if not all(isinstance(text, str) for text in texts):
        abort(400, "Invalid request: q must hold only texts")
    if sum(len(text) + 1 for text in texts) > MOST_CHARACTERS + 1:
        abort(413)
    return [text.encode(errors="replace").decode() for text in texts]  # JSON has lone surrogates


def _libretranslate(app: Flask, service: Service) -> None:
    def detected(text: str, among: list[str]) -> dict[str, Any]:
        language, share = service.detect(text, among)
        return {"confidence": round(100 * share), "language": language}

    def translated(text: str) -> dict[str, Any]:
        source, target, kind = _string("source"), _string("target"), _string("format", TEXT)
        count, answer = str(_parameters().get("alternatives", 0)), dict[str, Any]()
        if kind not in (TEXT, "html"):
            abort(400, f"{kind} format is not supported")
        if not (count.isdecimal() and len(count) < 4 and int(count) <= MOST_ALTERNATIVES):
            abort(400, f"Invalid request: alternatives must be from 0 to {MOST_ALTERNATIVES}")
        if source == "auto":
            others = [language for language in service.languages if language != target]
            answer["detectedLanguage"] = detected(text, others)
            source = answer["detectedLanguage"]["language"]
        answer["translatedText"] = service.document(text, kind, source, target)
        if int(count):
            is_a_line = kind == TEXT and "\n" not in text
            lines = service.doubts([text] * is_a_line, source, target, int(count) + 1)
            answer["alternatives"] = [other for line in lines for other, _ in line.n_best[1:]]
        return answer

    @app.post("/translate")
    def translate() -> Response:
        answers = list(map(translated, _texts(takes_several=True)))
        if not isinstance(_parameters()["q"], list):
            return jsonify(answers[0])
        keys = answers[0] if answers else ["translatedText"]
        return jsonify({key: [answer[key] for answer in answers] for key in keys})

    @app.post("/detect")
    def detect() -> Response:
        return jsonify([detected(_texts()[0], service.languages)])

    @app.route("/languages", methods=["GET", "POST"])
    def languages() -> Response:
        every = service.languages
        return jsonify(
            [{"code": own, "name": own, "targets": [t for t in every if t != own]} for own in every]
        )


def _page(app: Flask, service: Service, card: list[str]) -> None:
    @app.get("/")
    def page() -> Response:
        return app.send_static_file("page.html")

    @app.get("/card")
    def model() -> Response:
        warning = service.model.card.warning
        return jsonify(
            card=card, warning=warning, limit=MOST_CHARACTERS, languages=service.languages
        )

    @app.post("/doubts")
    def doubts() -> Response:
        """The lines that a document's text consists of, and the document translated."""
        (text,), kind = _texts(), format_of(_string("name", ""))
        source, target, lines = _string("source"), _string("target"), list[dict[str, Any]]()

        def translate(texts: list[str]) -> list[str]:
            found = service.doubts(texts, source, target, _PAGE_ALTERNATIVES)
            lines.extend(
                {"source": t} | own.record() for t, own in zip(texts, found, strict=True) if t
            )
            return [own.translation for own in found]

        return jsonify(document=translate_document(text, kind, translate, target), lines=lines)


def create_app(service: Service, card: list[str], names: Collection[str] = ("localhost",)) -> Flask:
    """`names` are those by which the server may be called, beside its addresses."""
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.before_request(lambda: _refuse_other_sites(names))

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Response, int]:
        too_long = f"The text is over {MOST_CHARACTERS:,} characters; use 'umt translate' for it"
        return jsonify(
            error=too_long if error.code == 413 else error.description
        ), error.code or 500

    app.register_error_handler(UmtError, lambda error: (jsonify(error=str(error)), 400))
    _libretranslate(app, service)
    _page(app, service, card)
    return app


def serve(
    folder: Path, host: str, port: int, beam: int | None, device: str, ready: Callable[[str], None]
) -> None:
    """Until it is interrupted. `ready` gets the page's address."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # requests do take turns
    service = Service(Model.load(folder, device), beam)
    for source, target in (service.languages[:2], service.languages[1::-1]):
        service.doubts(["a"], source, target, 1)  # loads the compiled code
    names = {"localhost", host.lower(), socket.gethostname().lower()}
    scored = folder / CARD  # a recipe's has the scores too
    card = list(read_lines(scored)) if scored.is_file() else model_card(folder)[:-1]
    app = create_app(service, card, names)
    try:
        server = create_server(
            app, host=host, port=port, threads=8, max_request_body_size=MOST_BYTES
        )
    except (OSError, ValueError) as error:
        cause = f"cannot listen on {host}, port {port} ({getattr(error, 'strerror', error)})"
        raise InputError(f"{cause}; give another --port or --host") from error
    # A name may have several addresses, and then the server is of another class.
    port = (
        server.effective_listen[0][1]
        if hasattr(server, "effective_listen")
        else server.effective_port
    )
    ready(f"http://{f'[{host}]' if ':' in host else host}:{port}/")
    server.run()
