"""Stopping cleanly on SIGTERM, which a scheduler sends shortly before it kills a job."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

_requested = _deferring = False


def on_sigterm(*_: object) -> None:
    """Handle SIGTERM by unwinding as Ctrl-C does, unless stopping is deferred.

    A second signal must not break off the saving that the first began.
    """
    global _requested
    again, _requested = _requested, True
    if not (again or _deferring):
        stop()


def requested() -> bool:
    """Say whether this process has been asked to stop."""
    return _requested


def stop() -> NoReturn:
    """Unwind and exit with the status of a process that SIGTERM ended."""
    global _requested
    _requested = True
    sys.exit(128 + signal.SIGTERM)


@contextmanager
def deferred() -> Iterator[None]:
    """Make SIGTERM wait for the end of the block, which should look at `requested` often."""
    global _deferring
    _deferring = True
    try:
        yield
    finally:
        _deferring = False
        if _requested:  # an error may only be that another rank has stopped already
            stop()
