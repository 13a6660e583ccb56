"""The API of LibreTranslate, which many editors, browsers and chat programs can call."""

import secrets
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from io import BytesIO
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

from flask import Blueprint, Response, abort, jsonify, request, send_file, url_for

from umtkit.documents.document import Document
from umtkit.documents.formats import FORMATS, TEXT, TRANSLATED, format_in
from umtkit.languages import code_of, name_of
from umtkit.serve.parameters import MOST_CHARACTERS, MOST_FILE_BYTES, parameters, string, texts
from umtkit.serve.service import Service
from umtkit.version import __version__

AUTO = "auto"
MOST_ALTERNATIVES = 20
MOST_FILE_CHARACTERS = 10 * MOST_CHARACTERS
_LONGEST_WITH_ALTERNATIVES = 2000  # characters
_KEPT_BYTES = 10 * MOST_FILE_BYTES  # of translated files, until they are fetched
_SUFFIXES = [".txt", *(f".{own}" for kind in TRANSLATED for own in FORMATS[kind].suffixes.split())]
_PARAMETERS = {
    "/translate": "q source target format? alternatives? api_key?",
    "/translate_file": "file source target api_key?",
    "/detect": "q api_key?",
}


def _language(service: Service, name: str) -> str:
    """Give the model's label for a code in any case, or with a region."""
    given = string(name)
    for key in (str, str.casefold, code_of):
        if found := [own for own in service.languages if key(own) == key(given)]:
            return found[0]
    if name == "source" and given.casefold() == AUTO:
        return AUTO
    abort(400, f"the model has no language '{given}'; use {' or '.join(service.languages)}")


def _detected(service: Service, text: str, unlikely: str = "") -> dict[str, Any]:
    among = sorted(service.languages, key=lambda language: language == unlikely)
    language, share = service.detect(text, among)
    return {"confidence": round(100 * share), "language": language}


def _text_of(document: Document) -> str:
    return " ".join(islice(document.lines(), 200))


def _translated(service: Service, given: list[str], kind: str, way: tuple[str, str]) -> list[str]:
    if kind != TEXT:
        return [service.text(Document(text, kind), *way) for text in given]
    lines = iter(service.text(Document("\n".join(given), kind), *way).split("\n"))
    return ["\n".join(islice(lines, text.count("\n") + 1)) for text in given]


def _answers(service: Service, given: list[str]) -> dict[str, list[Any]]:
    source, target = _language(service, "source"), _language(service, "target")
    kind, count = string("format", TEXT).lower(), str(parameters().get("alternatives") or 0)
    if kind not in (TEXT, "html"):
        abort(400, f"{kind} format is not supported")
    if not (count.isdecimal() and len(count) < 4 and int(count) <= MOST_ALTERNATIVES):
        abort(400, f"Invalid request: alternatives must be from 0 to {MOST_ALTERNATIVES}")
    detected, groups = {}, defaultdict[str, list[str]](list)
    for text in dict.fromkeys(given):
        if source == AUTO:
            detected[text] = _detected(service, _text_of(Document(text, kind)), target)
        groups[detected[text]["language"] if detected else source].append(text)
    made, others = dict[str, str](), dict[str, list[str]]()
    for language, own in groups.items():
        made |= zip(own, _translated(service, own, kind, (language, target)), strict=True)
        if int(count) and kind == TEXT and language != target:
            lines = [t for t in own if "\n" not in t and len(t) <= _LONGEST_WITH_ALTERNATIVES]
            found = service.doubts(lines, language, target, int(count) + 1)
            others |= {t: [o for o, _ in d.n_best[1:]] for t, d in zip(lines, found, strict=True)}
    answers: dict[str, list[Any]] = {"translatedText": [made[text] for text in given]}
    if source == AUTO:
        answers["detectedLanguage"] = [detected[text] for text in given]
    if int(count):
        answers["alternatives"] = [others.get(text, []) for text in given]
    return answers


class _Downloads:
    """A store of translated files, under names that nobody can guess.

    The oldest make room for new ones.
    """

    def __init__(self) -> None:
        self._files, self._lock = OrderedDict[str, tuple[str, bytes]](), Lock()

    def add(self, name: str, content: bytes) -> str:
        key = secrets.token_hex(16) + Path(name).suffix
        with self._lock:
            self._files[key] = name, content
            while sum(len(own) + 10_000 for _, own in self._files.values()) > _KEPT_BYTES:
                self._files.popitem(last=False)
        return key

    def get(self, key: str) -> tuple[str, bytes]:
        return self._files.get(key) or abort(404, "That file is gone; have it translated again")


def _operation(path: str, summary: str) -> dict[str, Any]:
    """Describe a route as Swagger 2 does."""
    described = [
        {
            "name": name.removesuffix("?"),
            "in": "formData",
            "required": not name.endswith("?"),
            "type": {"file": "file", "alternatives?": "integer"}.get(name, "string"),
        }
        for name in _PARAMETERS.get(path, "").split()
    ]
    answers = {"200": {"description": "Done"}, "400": {"description": "Invalid request"}}
    operation = {"summary": summary, "parameters": described, "responses": answers}
    return (
        {"post": operation | {"consumes": ["multipart/form-data"]}}
        if described
        else {"get": operation}
    )


def blueprint(current: Callable[[], Service]) -> Blueprint:
    """Make the routes of LibreTranslate's API, which ask `current` for the model to use."""
    api, downloads = Blueprint("api", __name__), _Downloads()

    def warning(service: Service, *more: str) -> dict[str, str]:
        said = "; ".join(filter(None, (service.model.card.warning, *more)))
        return {"warning": said} if said else {}

    @api.post("/translate")
    def translate() -> Response:
        """Translate a text, or a list of them."""
        service = current()
        answers = _answers(service, texts(takes_several=True))
        is_list = isinstance(parameters()["q"], list)
        return jsonify(
            {k: own if is_list else own[0] for k, own in answers.items()} | warning(service)
        )

    @api.post("/translate_file")
    def translate_file() -> Response:
        """Translate a document, and give the address from which to fetch it."""
        request.max_content_length, service = MOST_FILE_BYTES, current()
        if not (file := request.files.get("file")):
            abort(400, "Invalid request: missing file parameter")
        path, content = Path(Path(file.filename or "").name or "file"), file.read()
        document = Document(content, format_in(content, path, service.languages), path)
        source, target = _language(service, "source"), _language(service, "target")
        if source == AUTO:
            source = _detected(service, _text_of(document), target)["language"]
        made = document.translated(service.translator(source, target, MOST_FILE_CHARACTERS), target)
        name = "".join(filter(str.isprintable, f"{path.stem}.{target}{path.suffix}"))
        address = url_for(".download_file", key=downloads.add(name, made), _external=True)
        return jsonify({"translatedFileUrl": address} | warning(service, *document.warnings))

    @api.get("/download_file/<key>")
    def download_file(key: str) -> Response:
        name, content = downloads.get(key)
        return send_file(BytesIO(content), "application/octet-stream", True, name)

    @api.post("/detect")
    def detect() -> Response:
        """Say which of the model's languages a text is in."""
        return jsonify([_detected(current(), " ".join(texts(takes_several=True)))])

    @api.route("/languages", methods=["GET", "POST"])
    def languages() -> Response:
        """List the model's languages."""
        every = current().languages
        others = ([own for own in every if own != code] for code in every)
        rows = zip(every, others, strict=True)
        return jsonify([{"code": c, "name": name_of(c), "targets": own} for c, own in rows])

    @api.get("/frontend/settings")
    def settings() -> Response:
        """Say what a client may ask for."""
        source, target = ({"code": own, "name": name_of(own)} for own in current().languages[:2])
        return jsonify(
            apiKeys=False,
            charLimit=MOST_CHARACTERS,
            filesTranslation=True,
            frontendTimeout=500,
            keyRequired=False,
            language={"source": source, "target": target},
            suggestions=False,
            supportedFilesFormat=_SUFFIXES,
        )

    @api.get("/health")
    def health() -> Response:
        """Say that the server runs."""
        return jsonify(status="ok")

    @api.get("/spec")
    def spec() -> Response:
        routes = {
            f"/{own.__name__}": own
            for own in (translate, translate_file, detect, languages, health)
        }
        routes["/frontend/settings"] = settings
        paths = {path: _operation(path, own.__doc__ or "") for path, own in routes.items()}
        about = {"title": "umtkit, with the API of LibreTranslate", "version": __version__}
        return jsonify(swagger="2.0", info=about, basePath="/", paths=paths)

    return api
