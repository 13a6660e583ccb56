"""Working through a stream of lines: in chunks, as they arrive, or on all cores."""

import os
import signal
import sys
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from pathlib import Path
from queue import Queue
from threading import Thread
from typing import Any

from umtkit.errors import UmtError
from umtkit.runtime.progress import progress
from umtkit.runtime.staging import is_stream
from umtkit.threads import Item, Result, thread_count

# Chunks, for a function that works best on many lines at once.

LINES_AT_ONCE = 2000


def in_chunks(
    function: Callable[[list[Item]], Iterable[Result]],
    lines: Iterable[Item],
    size: int = LINES_AT_ONCE,
) -> Iterator[Result]:
    """Apply a function to `size` lines at a time, and yield its results one by one."""
    stream = iter(lines)
    while chunk := list(islice(stream, size)):
        yield from function(chunk)


def as_they_come(
    function: Callable[[list[Item]], Iterable[Result]], lines: Iterable[Item]
) -> Iterator[Result]:
    """Apply a function to whatever lines have arrived, without waiting for a full chunk.

    That is one line at a prompt, and many from a fast pipe.
    """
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
    """Apply a function to the lines of `source`, in chunks that suit a file or a stream.

    If `repeatable`, the chunks do not depend on when lines arrive.
    """
    if not is_stream(source):
        results = in_chunks(function, lines)
    else:
        results = in_chunks(function, lines, 1) if repeatable else as_they_come(function, lines)
    # A bar would be drawn over a prompt.
    return results if is_stream(source) and sys.stderr.isatty() else progress(results, "lines")


# Maps and counts on all cores, for work that holds Python's GIL.

LINES_ALONE = 20_000  # a shorter text is done before the workers could start
LINES_TO_A_WORKER = 2000

_function: Callable[[list[str]], Any]  # in a worker


def map_lines(function: Callable[[str], Result], lines: Iterable[str]) -> Iterator[Result]:
    """Apply a function to each line on all cores, and yield the results in order.

    It reads only a little ahead. `function` is pickled once for each worker.
    """
    stream = iter(lines)
    yield from map(function, _first_lines(stream))
    for results in _in_workers(partial(_each, function), stream):
        yield from results


def count_lines(items_of: Callable[[str], Iterable[str]], lines: Iterable[str]) -> Counter[str]:
    """Count the items of all lines on all cores, in the order of their first appearance."""
    stream = iter(lines)
    counts = _count(items_of, _first_lines(stream))
    for more in _in_workers(partial(_count, items_of), stream):
        counts.update(more)
    return counts


def _first_lines(stream: Iterator[str]) -> Iterator[str]:
    return islice(stream, LINES_ALONE) if thread_count() > 1 else stream


def _each(function: Callable[[str], Result], lines: list[str]) -> list[Result]:
    return list(map(function, lines))


def _count(items_of: Callable[[str], Iterable[str]], lines: Iterable[str]) -> Counter[str]:
    return Counter(chain.from_iterable(map(items_of, lines)))


def _in_workers(function: Callable[[list[str]], Result], stream: Iterator[str]) -> Iterator[Result]:
    if not (chunk := list(islice(stream, LINES_TO_A_WORKER))):
        return
    workers = thread_count()
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (function,))
    waiting: deque[Future[Result]] = deque()
    try:
        while chunk or waiting:
            if chunk and len(waiting) < 2 * workers:
                waiting.append(pool.submit(_work, chunk))
                chunk = list(islice(stream, LINES_TO_A_WORKER))
            else:
                yield waiting.popleft().result()
    except BrokenProcessPool as error:
        raise UmtError("a worker was killed, perhaps for its memory; lower --threads") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[list[str]], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """End this worker when its parent ends.

    A pool's workers would wait for ever if their parent were killed.
    """
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(lines: list[str]) -> Any:
    return _function(lines)
