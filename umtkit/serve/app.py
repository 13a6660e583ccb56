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

from umtkit.decoding.documents.formats import TEXT, format_of
from umtkit.errors import InputError, UmtError
from umtkit.serve.editor import Correction
from umtkit.serve.service import Following, Service

MOST_CHARACTERS = 100_000  # of a request's text
MOST_BYTES = 24 * MOST_CHARACTERS  # a character may be escaped as twelve, and there are corrections
MOST_ALTERNATIVES = 20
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
    return list(map(_encodable, texts))


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # JSON has lone surrogates


def _corrections() -> dict[str, Correction]:
    given = _parameters().get("corrections", [])
    rows: list[Any] = given if isinstance(given, list) else [None]
    if not all(isinstance(row, list) and list(map(type, row)) == [str] * 3 for row in rows):
        abort(400, "Invalid request: each correction must be a source, a text and its base")
    if any(len(text) > MOST_CHARACTERS for row in rows for text in row):
        abort(413)
    cleaned = ([" ".join(_encodable(text).split()) for text in row] for row in rows)
    return {source: Correction(text, base) for source, text, base in cleaned if text}


def _libretranslate(app: Flask, current: Callable[[], Service]) -> None:
    def detected(text: str, among: list[str]) -> dict[str, Any]:
        language, share = current().detect(text, among)
        return {"confidence": round(100 * share), "language": language}

    def translated(service: Service, text: str) -> dict[str, Any]:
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
        service = current()
        answers = [translated(service, text) for text in _texts(takes_several=True)]
        warning = {"warning": said} if (said := service.model.card.warning) else {}
        if not isinstance(_parameters()["q"], list):
            return jsonify(answers[0] | warning)
        keys = answers[0] if answers else ["translatedText"]
        return jsonify({key: [answer[key] for answer in answers] for key in keys} | warning)

    @app.post("/detect")
    def detect() -> Response:
        return jsonify([detected(_texts()[0], current().languages)])

    @app.route("/languages", methods=["GET", "POST"])
    def languages() -> Response:
        every = current().languages
        return jsonify(
            [{"code": own, "name": own, "targets": [t for t in every if t != own]} for own in every]
        )


def _page(app: Flask, current: Callable[[], Service]) -> None:
    @app.get("/")
    def page() -> Response:
        return app.send_static_file("page.html")

    def about(service: Service) -> dict[str, Any]:
        described, warning = service.described, service.model.card.warning
        facts = {"card": described.lines(), "record": described.record(), "warning": warning}
        return facts | {"limit": MOST_CHARACTERS, "languages": service.languages}

    @app.get("/card")
    def model() -> Response:
        return jsonify(about(current()))

    @app.post("/doubts")
    def doubts() -> Response:
        """Translate a document, with the corrections, and say which model did that."""
        (text,), kind, service = _texts(), format_of(_string("name", "")), current()
        found = service.edited(text, kind, _string("source"), _string("target"), _corrections())
        return jsonify(found | {"model": about(service)})


def create_app(current: Callable[[], Service], names: Collection[str] = ("localhost",)) -> Flask:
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
    _libretranslate(app, current)
    _page(app, current)
    return app


def serve(
    folder: Path, host: str, port: int, beam: int | None, device: str, ready: Callable[[str], None]
) -> None:
    """Until it is interrupted. `ready` gets the page's address."""
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # requests do take turns
    names = {"localhost", host.lower(), socket.gethostname().lower()}
    app = create_app(Following(folder, beam, device), names)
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
