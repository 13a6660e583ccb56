"""Cutting corpora: halves that are not parallel, and sentences held out of training."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TypeVar

from umtkit.errors import InputError, SettingError
from umtkit.files import read_lines

Line = TypeVar("Line", str, list[str])

HELD_OUT = 300
MAX_HELD_OUT_SHARE = 0.05


def read_in_step(paths: Sequence[Path], read: Callable[[Path], Iterable[Line]]) -> list[list[Line]]:
    """Files that match line for line. Blank lines past the end of the shortest do not count."""
    texts = [list(read(path)) for path in paths]
    count = min(map(len, texts))
    if any("".join(line).strip() for text in texts for line in text[count:]):
        other = next(n for n, text in enumerate(texts) if len(text) != len(texts[0]))
        raise InputError(
            f"has {len(texts[0])} lines but {paths[other]} has {len(texts[other])}; "
            "give files that match line for line",
            paths[0],
        )
    return [text[:count] for text in texts]


def half(path: Path, other: Path, second: bool, seed: int) -> list[str]:
    """One half of a side of a parallel corpus. With one seed, the halves share no line number."""
    lines = read_in_step((path, other), read_lines)[0]
    random.Random(seed).shuffle(lines)
    middle = len(lines) // 2
    return lines[middle:] if second else lines[:middle]


def part(path: Path, others: Sequence[Path], number: int, parts: int, seed: int) -> list[str]:
    """Part `number`, from 1, of a side of a parallel corpus. With one seed, the parts are disjoint.

    A line that repeats an earlier one in any language is left out, or it could link two parts.
    """
    sides = read_in_step((path, *others), read_lines)
    repeats = set()
    for lines in sides:
        first: dict[str, int] = {}
        keys = ("".join(filter(str.isalnum, line.casefold())) for line in lines)
        repeats |= {n for n, key in enumerate(keys) if first.setdefault(key, n) != n}
    kept = [line for n, line in enumerate(sides[0]) if n not in repeats]
    if len(kept) < parts:
        raise InputError(f"has too few different lines for {parts} parts; give more text", path)
    random.Random(seed).shuffle(kept)
    return kept[number - 1 :: parts]


def shard_of(read: Callable[[], Iterable[Line]], number: int, shards: int) -> Iterator[Line]:
    """One of `shards` runs of lines, counted from 1, that follow each other."""
    if number > shards:
        raise SettingError(f"there is no shard {number} of {shards}; give K from 1 to {shards}")
    total = sum(1 for _ in read())
    return islice(read(), (number - 1) * total // shards, number * total // shards)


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
    training, held = hold_out_streaming(lambda: lines, seed, path)
    return list(training), list(held)


def hold_out_streaming(
    read: Callable[[], Iterable[Line]], seed: int, path: Path
) -> tuple[Iterator[Line], Iterator[Line]]:
    """The same, for a text that `read` gives anew each time."""

    def lines() -> Iterator[Line]:
        return (line for line in read() if "".join(line).strip())

    total = sum(1 for _ in lines())
    if total < 2:
        raise InputError("has just one line; give thousands of sentences, one a line", path)
    count = max(1, min(HELD_OUT, int(MAX_HELD_OUT_SHARE * total)))
    held = set(random.Random(seed).sample(range(total), count))

    def part(wanted: bool) -> Iterator[Line]:
        yield from (line for number, line in enumerate(lines()) if (number in held) == wanted)

    return part(False), part(True)
