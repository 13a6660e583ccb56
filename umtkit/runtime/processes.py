"""Maps and counts over a stream of lines on all cores, for work that holds Python's GIL."""

import os
import signal
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from itertools import chain, islice
from multiprocessing import get_context, parent_process
from typing import Any

from umtkit.errors import UmtError
from umtkit.threads import Result, thread_count

LINES_ALONE = 20_000  # a shorter text is done before the workers could start
LINES_AT_ONCE = 2000

_function: Callable[[list[str]], Any]  # in a worker


def map_lines(function: Callable[[str], Result], lines: Iterable[str]) -> Iterator[Result]:
    """In order, and reading only a little ahead. `function` is pickled once for each worker."""
    stream = iter(lines)
    yield from map(function, _first_lines(stream))
    for results in _in_workers(partial(_each, function), stream):
        yield from results


def count_lines(items_of: Callable[[str], Iterable[str]], lines: Iterable[str]) -> Counter[str]:
    """How often each item occurs, in the order of first appearance."""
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
    if not (chunk := list(islice(stream, LINES_AT_ONCE))):
        return
    workers = thread_count()
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (function,))
    waiting: deque[Future[Result]] = deque()
    try:
        while chunk or waiting:
            if chunk and len(waiting) < 2 * workers:
                waiting.append(pool.submit(_work, chunk))
                chunk = list(islice(stream, LINES_AT_ONCE))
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
    """A pool's workers would wait for ever if their parent were killed."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(lines: list[str]) -> Any:
    return _function(lines)
