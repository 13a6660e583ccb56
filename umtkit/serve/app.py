"""The web server: the page's routes, and guards against other sites and oversized requests."""

import ipaddress
import json
import logging
import socket
from base64 import b64decode, b64encode
from collections.abc import Callable, Collection
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flask import Flask, Response, abort, jsonify, request
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask
from werkzeug.exceptions import HTTPException

from umtkit.documents.document import Document
from umtkit.documents.formats import DOCX, TEXT, format_in, format_of
from umtkit.errors import InputError, UmtError
from umtkit.serve import libretranslate
from umtkit.serve.editor import Correction
from umtkit.serve.parameters import (
    MOST_BYTES,
    MOST_CHARACTERS,
    MOST_FILE_BYTES,
    encodable,
    parameters,
    string,
    texts,
)
from umtkit.serve.service import Following, Service

_THREADS = 32  # most of them wait for their turns
_TOO_LARGE = (
    f"The text is over {MOST_CHARACTERS:,} characters, or the file over "
    f"{MOST_FILE_BYTES // 10**6} MB; use 'umt translate' for it"
)
_FOR_OTHER_SITES = {
    "Access-Control-Allow-Headers": "Authorization, Content-Type",
    "Access-Control-Allow-Methods": "GET, POST",
    "Access-Control-Allow-Private-Network": "true",
    "Cross-Origin-Resource-Policy": "cross-origin",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _allowed_origin(origins: Collection[str]) -> str | None:
    origin = request.headers.get("Origin", "")
    is_allowed = origin and any(fnmatch(origin, own.rstrip("/")) for own in origins)
    return origin if is_allowed else None


def _refuse_other_sites(names: Collection[str], origins: Collection[str]) -> None:
    """Refuse a request from another site's page, or one that calls this server by another name.

    A browser names the page that sends a request. Another site's name for this address is DNS
    rebinding.
    """
    origin = request.headers.get("Origin")
    is_foreign = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
    is_link = request.endpoint in ("page", "api.download_file")
    is_other = (origin and origin.partition("://")[2] != request.host) or (
        is_foreign and not is_link
    )
    if is_other and not _allowed_origin(origins):
        abort(403, "Pages of other sites may not use this server; name one with --allow-origin")
    with suppress(ValueError):
        name = urlsplit(f"//{request.host}").hostname or ""
        if name in names or ipaddress.ip_address(name):
            return
    abort(403, "This server has another name; use its address, or give the name as --host")


def _corrections() -> dict[str, Correction]:
    given = parameters().get("corrections", [])
    rows: list[Any] = given if isinstance(given, list) else [None]
    if not all(isinstance(row, list) and list(map(type, row)) == [str] * 3 for row in rows):
        abort(400, "Invalid request: each correction must be a source, a text and its base")
    if any(len(text) > MOST_CHARACTERS for row in rows for text in row):
        abort(413)
    cleaned = ([" ".join(encodable(text).split()) for text in row] for row in rows)
    return {source: Correction(text, base) for source, text, base in cleaned if text}


def _document(labels: list[str]) -> Document:
    """Give the document that the page sent, as text or, if the file is not text, in Base64."""
    path = Path(name) if (name := string("name", "")) else None
    if path and "file" in parameters():
        try:
            content = b64decode(string("file"))
        except ValueError:
            abort(400, "Invalid request: file must be Base64")
        return Document(content, format_in(content, path, labels), path)
    (text,) = texts()
    return Document(text, format_of(name, text, labels) if path else TEXT, path)


def _page(app: Flask, current: Callable[[], Service]) -> None:
    @app.get("/")
    def page() -> Response:
        return app.send_static_file("page.html")

    def about(service: Service) -> dict[str, Any]:
        described, warning = service.described, service.model.card.warning
        facts = {"card": described.lines(), "record": described.record(), "warning": warning}
        return facts | {
            "limit": MOST_CHARACTERS,
            "fileLimit": MOST_FILE_BYTES // 2,
            "languages": service.languages,
        }

    @app.get("/card")
    def model() -> Response:
        return jsonify(about(current()))

    @app.post("/doubts")
    def doubts() -> Response:
        """Translate a document, with the corrections, and say which model did that."""
        request.max_content_length, service = MOST_FILE_BYTES, current()
        document = _document(service.languages)
        made, found = service.edited(document, string("source"), string("target"), _corrections())
        found |= (
            {"file": b64encode(made).decode()}
            if document.kind == DOCX
            else {"document": made.decode()}
        )
        return jsonify(found | {"model": about(service)})


def create_app(
    current: Callable[[], Service],
    names: Collection[str] = ("localhost",),
    origins: Collection[str] = (),
) -> Flask:
    """Make the Flask application that serves the page and the API.

    `names` are those by which the server may be called, beside its addresses. `origins` are the
    other sites whose pages may call it.
    """
    app = Flask(__name__)
    app.config.update(MAX_CONTENT_LENGTH=MOST_BYTES, MAX_FORM_MEMORY_SIZE=MOST_BYTES)
    app.before_request(lambda: _refuse_other_sites(names, origins))

    @app.after_request
    def with_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        if origin := _allowed_origin(origins):
            response.headers.update(_FOR_OTHER_SITES | {"Access-Control-Allow-Origin": origin})
        return response

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> tuple[Response, int]:
        return jsonify(
            error=_TOO_LARGE if error.code == 413 else error.description
        ), error.code or 500

    app.register_error_handler(UmtError, lambda error: (jsonify(error=str(error)), 400))
    app.register_blueprint(libretranslate.blueprint(current))
    _page(app, current)
    return app


class _JsonError(ErrorTask):
    """An error answer in JSON, for the requests that Waitress itself refuses.

    Clients expect JSON for those too.
    """

    def execute(self) -> None:
        error = self.request.error
        body = json.dumps({"error": _TOO_LARGE if error.code == 413 else error.body}).encode()
        answer = f"{error.code} {error.reason}", [("Content-Type", "application/json")], body
        error.to_response = lambda _: answer
        super().execute()


def serve(
    folder: Path,
    host: str,
    port: int,
    beam: int | None,
    device: str,
    ready: Callable[[str], None],
    origins: Collection[str] = (),
) -> None:
    """Serve a model folder over HTTP until the process is interrupted.

    `ready` gets the page's address, once the server listens.
    """
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a queue is normal here
    names = {"localhost", host.lower(), socket.gethostname().lower()}
    app = create_app(Following(folder, beam, device), names, origins)
    HTTPChannel.error_task_class = _JsonError
    try:
        # Waitress takes larger bodies than the routes do, so that a route can refuse them. A client
        # that is cut off while it is still sending would get no answer.
        server = create_server(
            app, host=host, port=port, threads=_THREADS, max_request_body_size=5 * MOST_FILE_BYTES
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
