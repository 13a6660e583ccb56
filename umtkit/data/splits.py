"""Cutting corpora: halves that are not parallel, and sentences held out of training."""

import random
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any, TypeVar

from umtkit.errors import InputError, SettingError
from umtkit.files import read_lines
from umtkit.threads import Item

Line = TypeVar("Line", str, list[str])

HELD_OUT = 300
MAX_HELD_OUT_SHARE = 0.05


def rows_in_step(
    paths: Sequence[Path], texts: Iterable[Iterable[Line]]
) -> Iterator[tuple[Line, ...]]:
    """Give the lines of several texts side by side, refusing texts of different lengths.

    Blank lines past the end of the shortest do not count.
    """
    rows: Iterator[Any] = zip_longest(*texts)
    for count, row in enumerate(rows):
        if None in row:
            counts, blank = [count] * len(paths), True
            for lines in chain([row], rows):
                counts = [n + (line is not None) for n, line in zip(counts, lines, strict=True)]
                blank = blank and not any("".join(line or "").strip() for line in lines)
            if not blank:
                other = next(n for n, lines in enumerate(counts) if lines != counts[0])
                cause = f"has {counts[0]} lines but {paths[other]} has {counts[other]}"
                raise InputError(f"{cause}; give files that match line for line", paths[0])
            return
        yield row


def read_in_step(paths: Sequence[Path], read: Callable[[Path], Iterable[Line]]) -> list[list[Line]]:
    """Read files that must match line for line, into a list of lines for each."""
    return list(map(list, zip(*rows_in_step(paths, map(read, paths)), strict=True)))


def half(path: Path, other: Path, second: bool, seed: int) -> list[str]:
    """Give a random half of one side of a parallel corpus.

    With one seed, the first and the second half share no line number.
    """
    lines = read_in_step((path, other), read_lines)[0]
    random.Random(seed).shuffle(lines)
    middle = len(lines) // 2
    return lines[middle:] if second else lines[:middle]


def letters_alone(line: str) -> str:
    """Reduce a line to a key that is the same however it is cased, spaced and punctuated."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFC", line).casefold()))


def part(path: Path, others: Sequence[Path], number: int, parts: int, seed: int) -> list[str]:
    """Give one of several random parts of one side of a parallel corpus.

    `number` counts from 1. With one seed, the parts are disjoint. A line that repeats an earlier
    one in any language is left out, or it could link two parts.
    """
    sides = read_in_step((path, *others), read_lines)
    repeats = set()
    for lines in sides:
        first: dict[str, int] = {}
        keys = map(letters_alone, lines)
        repeats |= {n for n, key in enumerate(keys) if first.setdefault(key, n) != n}
    kept = [line for n, line in enumerate(sides[0]) if n not in repeats]
    if len(kept) < parts:
        raise InputError(f"has too few different lines for {parts} parts; give more text", path)
    random.Random(seed).shuffle(kept)
    return kept[number - 1 :: parts]


def shard_of(read: Callable[[], Iterable[Item]], number: int, shards: int) -> Iterator[Item]:
    """Cut a text into `shards` runs of consecutive lines, and give run `number`, counted from 1."""
    if number > shards:
        raise SettingError(f"there is no shard {number} of {shards}; give K from 1 to {shards}")
    total = sum(1 for _ in read())
    return islice(read(), (number - 1) * total // shards, number * total // shards)


def with_missing(lines: Iterable[Line], more: Sequence[Line]) -> Iterator[Line]:
    """Give `lines`, and then those of `more` that are not among them."""
    missing = {hash(tuple(line)) for line in more if line}
    for line in lines:
        if missing:
            missing.discard(hash(tuple(line)))
        yield line
    for line in more:
        if hash(tuple(line)) in missing:
            missing.remove(hash(tuple(line)))
            yield line


def held_out_numbers(total: int, seed: int, path: Path) -> list[int]:
    """Choose at random the numbers of a few lines, out of `total`, to keep from training."""
    if total < 2:
        raise InputError("has just one line; give thousands of sentences, one a line", path)
    count = max(1, min(HELD_OUT, int(MAX_HELD_OUT_SHARE * total)))
    return sorted(random.Random(seed).sample(range(total), count))


def hold_out(
    read: Callable[[], Iterable[Line]], seed: int, path: Path
) -> tuple[Iterator[Line], Iterator[Line]]:
    """Split a text into lines to train on and a few to choose models by.

    Empty lines are in neither.
    """

    def lines() -> Iterator[Line]:
        return (line for line in read() if "".join(line).strip())

    held = set(held_out_numbers(sum(1 for _ in lines()), seed, path))

    def part(wanted: bool) -> Iterator[Line]:
        yield from (line for number, line in enumerate(lines()) if (number in held) == wanted)

    return part(False), part(True)
