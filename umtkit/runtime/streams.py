"""Giving a stream of lines to a function that works best on many at once."""

import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from queue import Queue
from threading import Thread

from umtkit.runtime.progress import progress
from umtkit.runtime.staging import is_stream
from umtkit.threads import Item, Result

LINES_AT_ONCE = 2000


def in_chunks(
    function: Callable[[list[Item]], Iterable[Result]],
    lines: Iterable[Item],
    size: int = LINES_AT_ONCE,
) -> Iterator[Result]:
    stream = iter(lines)
    while chunk := list(islice(stream, size)):
        yield from function(chunk)


def as_they_come(
    function: Callable[[list[Item]], Iterable[Result]], lines: Iterable[Item]
) -> Iterator[Result]:
    """A chunk is what has arrived: one line at a prompt, and many from a fast pipe."""
    arrived: Queue[Item | Exception] = Queue(LINES_AT_ONCE)

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
            arrived.put(StopIteration())
        except Exception as error:
            arrived.put(error)

    Thread(target=read, daemon=True).start()
    while True:
        items = [arrived.get()]
        items += [arrived.get() for _ in range(arrived.qsize())]
        if chunk := [item for item in items if not isinstance(item, Exception)]:
            yield from function(chunk)
        if isinstance(items[-1], StopIteration):
            return
        if isinstance(items[-1], Exception):
            raise items[-1]


def answered(
    function: Callable[[list[Item]], Iterable[Result]],
    lines: Iterable[Item],
    source: Path,
    repeatable: bool = False,
) -> Iterator[Result]:
    """For the lines of `source`. If `repeatable`, the chunks do not depend on when lines arrive."""
    if not is_stream(source):
        results = in_chunks(function, lines)
    else:
        results = in_chunks(function, lines, 1) if repeatable else as_they_come(function, lines)
    # A bar would be drawn over a prompt.
    return results if is_stream(source) and sys.stderr.isatty() else progress(results, "lines")
