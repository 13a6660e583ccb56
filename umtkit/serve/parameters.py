"""Reading a request's parameters, and the limits on their size."""

from collections.abc import Mapping
from typing import Any

from flask import abort, request

MOST_CHARACTERS = 100_000  # of a request's text
# JSON may escape one character as twelve bytes, and the corrections need as much room again.
MOST_BYTES = 24 * MOST_CHARACTERS
MOST_FILE_BYTES = 20_000_000  # of a request with a file, which may have pictures


def parameters() -> Mapping[str, Any]:
    """Give the request's parameters, from its JSON body or else from its form and query."""
    try:
        given = request.get_json() if request.is_json else request.values
    except RecursionError:
        given = None
    if not isinstance(given, Mapping):
        abort(400, "Invalid request: expected a JSON object")
    return given


def string(name: str, default: str | None = None) -> str:
    """Give a parameter that is text, and refuse the request if it is missing with no default."""
    value = parameters().get(name)
    value = value if default is None else value or default
    if not isinstance(value, str):
        abort(400, f"Invalid request: missing {name} parameter")
    return encodable(value)


def texts(takes_several: bool = False) -> list[str]:
    """Give the texts in the parameter `q`, and refuse the request if they are too long."""
    given = parameters().get("q")
    found = given if takes_several and isinstance(given, list) else [string("q")]
    if not all(isinstance(text, str) for text in found):
        abort(400, "Invalid request: q must hold only texts")
    if sum(len(text) + 1 for text in found) > MOST_CHARACTERS + 1:
        abort(413)
    return list(map(encodable, found))


def encodable(text: str) -> str:
    """Replace the characters that UTF-8 cannot hold with question marks."""
    return text.encode(errors="replace").decode()  # JSON has lone surrogates
