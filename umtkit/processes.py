"""A map over a stream of lines on all cores, for work that holds Python's GIL."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import islice
from multiprocessing import get_context, parent_process

from umtkit.errors import UmtError
from umtkit.threads import thread_count

LINES_ALONE = 20_000  # a shorter text is done before the workers could start
LINES_AT_ONCE = 2000

_function: Callable[[str], str]  # in a worker


def map_lines(function: Callable[[str], str], lines: Iterable[str]) -> Iterator[str]:
    """In order, and reading only a little ahead. `function` is pickled once for each worker."""
    stream, workers = iter(lines), thread_count()
    yield from map(function, islice(stream, LINES_ALONE) if workers > 1 else stream)
    if not (chunk := list(islice(stream, LINES_AT_ONCE))):
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _start_worker, (function,))
    waiting: deque[Future[list[str]]] = deque()
    try:
        while chunk or waiting:
            if chunk and len(waiting) < 2 * workers:
                waiting.append(pool.submit(_work, chunk))
                chunk = list(islice(stream, LINES_AT_ONCE))
            else:
                yield from waiting.popleft().result()
    except BrokenProcessPool as error:
        raise UmtError("a worker was killed, perhaps for its memory; lower --threads") from error
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(function: Callable[[str], str]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent reports it
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would wait for ever if their parent were killed."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(lines: list[str]) -> list[str]:
    return list(map(_function, lines))
