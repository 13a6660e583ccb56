"""Rows of decimal numbers, as bytes. A vector file holds tens of millions of them."""

import math

import numpy as np

from umtkit.runtime.compiled import inner_kernel, kernel

LARGEST = 1e18  # that can be written

_SPACE, _TAB, _END, _PLUS, _MINUS, _POINT, _ZERO, _E = b" \t\n+-.0e"
_POWERS = 10.0 ** np.arange(100)
_DIGITS = 6  # that the largest number of a row keeps


@inner_kernel
def _digits(text: np.ndarray, place: int, value: float) -> tuple[int, float]:
    while _ZERO <= text[place] <= _ZERO + 9:
        place, value = place + 1, 10 * value + (text[place] - _ZERO)
    return place, value


@inner_kernel
def _number(text: np.ndarray, start: int) -> tuple[int, float]:
    """Where the number ends, and its value: NaN if it is not a plain one."""
    first = start + (text[start] == _MINUS)
    place, value = _digits(text, first, 0.0)
    exponent = 0.0
    if place == first:
        return place, math.nan
    if text[place] == _POINT:
        point = place + 1
        place, value = _digits(text, point, value)
        exponent = point - place
    if text[place] == _E:
        sign = text[place + 1]
        first = place + 1 + (sign in (_PLUS, _MINUS))
        place, power = _digits(text, first, 0.0)
        exponent += math.nan if place == first else -power if sign == _MINUS else power
    if not abs(exponent) < len(_POWERS):
        return place, math.nan
    scale = _POWERS[int(abs(exponent))]
    value = value / scale if exponent < 0 else value * scale
    return place, -value if text[start] == _MINUS else value


@kernel
def _parse(text: np.ndarray, matrix: np.ndarray) -> bool:
    place = 0
    for row in matrix:
        for column in range(len(row)):
            while text[place] in (_SPACE, _TAB):
                place += 1
            place, row[column] = _number(text, place)
            if math.isnan(row[column]) or text[place] not in (_SPACE, _TAB, _END):
                return False
        if text[place] != _END:
            return False
        place += 1
    return True


def parse_rows(rows: list[str], dimension: int) -> np.ndarray | None:
    """None unless every row is just so many plain, finite numbers."""
    text = np.frombuffer("\n".join([*rows, ""]).encode(), np.uint8)
    matrix = np.empty((len(rows), dimension), np.float32)
    return matrix if _parse(text, matrix) and np.isfinite(matrix).all() else None


@kernel
def _format(row: np.ndarray, text: np.ndarray) -> int:
    """Fills `text` from its end, and returns where the row starts."""
    decimals = max(1, _DIGITS - math.ceil(math.log10(max(np.abs(row).max(), 1e-38))))
    place = len(text)
    for value in row[::-1]:
        rest, written = np.uint64(abs(value) * _POWERS[decimals] + 0.5), 0
        while rest or written <= decimals:
            if written == decimals:
                place -= 1
                text[place] = _POINT
            place, written = place - 1, written + 1
            text[place] = _ZERO + rest % np.uint64(10)
            rest //= np.uint64(10)
        if value < 0:
            place -= 1
            text[place] = _MINUS
        place -= 1
        text[place] = _SPACE
    return place


def format_row(row: np.ndarray) -> str:
    """A space before each number. None may be NaN, or beyond `LARGEST`."""
    text = np.empty(50 * len(row), np.uint8)
    return text[_format(row, text) :].tobytes().decode()
