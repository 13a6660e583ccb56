"""Cutting corpora: halves that are not parallel, and sentences held out of training."""

import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from umtkit.errors import InputError
from umtkit.files import read_lines

Line = TypeVar("Line", str, list[str])

HELD_OUT = 300
MAX_HELD_OUT_SHARE = 0.05


def check_parallel(first: Path, first_lines: int, second: Path, second_lines: int) -> None:
    if first_lines != second_lines:
        raise InputError(
            f"has {first_lines} lines but {second} has {second_lines}; "
            "give files that match line for line",
            first,
        )


def half(path: Path, other: Path, second: bool, seed: int) -> list[str]:
    """One half of a side of a parallel corpus. With one seed, the halves share no line number."""
    lines = list(read_lines(path))
    check_parallel(path, len(lines), other, sum(1 for _ in read_lines(other)))
    random.Random(seed).shuffle(lines)
    middle = len(lines) // 2
    return lines[middle:] if second else lines[:middle]


def with_missing(lines: Iterable[Line], more: Iterable[Line]) -> Iterator[Line]:
    """`lines`, and then those of `more` that are not among them."""
    missing = {tuple(line): line for line in more if line}
    for line in lines:
        if missing:
            missing.pop(tuple(line), None)
        yield line
    yield from missing.values()


def hold_out(lines: Sequence[Line], seed: int, path: Path) -> tuple[list[Line], list[Line]]:
    """Lines to train on, and a few to choose models by. Empty lines are in neither."""
    lines = [line for line in lines if "".join(line).strip()]
    if len(lines) < 2:
        raise InputError("has just one line; give thousands of sentences, one a line", path)
    count = max(1, min(HELD_OUT, int(MAX_HELD_OUT_SHARE * len(lines))))
    held = set(random.Random(seed).sample(range(len(lines)), count))
    training = [line for number, line in enumerate(lines) if number not in held]
    return training, [lines[number] for number in sorted(held)]
