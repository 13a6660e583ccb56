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


def part(path: Path, others: Sequence[Path], number: int, parts: int, seed: int) -> list[str]:
    """Part `number`, from 1, of a side of a parallel corpus. With one seed, the parts are disjoint.

    A line that repeats an earlier one in any language is left out, or it could link two parts.
    """
    sides = [list(read_lines(side)) for side in (path, *others)]
    repeats = set()
    for side, lines in zip((path, *others), sides, strict=True):
        check_parallel(path, len(sides[0]), side, len(lines))
        first: dict[str, int] = {}
        keys = ("".join(filter(str.isalnum, line.casefold())) for line in lines)
        repeats |= {n for n, key in enumerate(keys) if first.setdefault(key, n) != n}
    kept = [line for n, line in enumerate(sides[0]) if n not in repeats]
    if len(kept) < parts:
        raise InputError(f"has too few different lines for {parts} parts; give more text", path)
    random.Random(seed).shuffle(kept)
    return kept[number - 1 :: parts]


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
