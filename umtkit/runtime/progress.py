"""Progress on standard error: a bar on a terminal, and a plain line now and then in a log."""

import json
import logging
import os
import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import Any, TypeVar

log = logging.getLogger("umtkit")

NOTICE = logging.INFO + 5  # the level for what a stage did to the text; `umt run` shows it too
SECONDS_BETWEEN_LINES = 30
WATCHED = "UMT_WATCHED"  # `umt run` sets this variable
WORK_VARIABLE = "UMT_WORK"  # a recipe sets this one to its work folder
EVENT = "\x1e"  # starts a line of JSON that is meant for `umt run`
Item = TypeVar("Item")


def tell(**event: Any) -> None:
    """Let the `umt run` that started this stage know how it goes."""
    if os.environ.get(WATCHED) and os.environ.get("RANK", "0") == "0":
        os.write(2, f"{EVENT}{json.dumps(event)}\n".encode())  # one write: jobs run side by side


def in_a_recipe() -> bool:
    """Say whether this process is a stage of a recipe, and not a command run by hand."""
    return bool(os.environ.get(WORK_VARIABLE))


class Telling(logging.Handler):
    """A log handler that passes a stage's messages on to `umt run`."""

    def emit(self, record: logging.LogRecord) -> None:
        """Send a record's level and message as one event."""
        tell(level=record.levelno, message=record.getMessage())


def progress(items: Iterable[Item], label: str, total: int | None = None) -> Iterator[Item]:
    """Yield the items, and show on standard error how many are done."""
    if total is None and isinstance(items, Sized):
        total = len(items)
    if sys.stderr.isatty():
        from tqdm import tqdm

        yield from tqdm(items, label, total, leave=False, delay=1, dynamic_ncols=True)
        return
    last_line = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if time.monotonic() - last_line > SECONDS_BETWEEN_LINES:
            log.info("%s: %s", label, f"{done} of {total}" if total else done)
            last_line = time.monotonic()
