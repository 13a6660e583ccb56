"""Running make as the one owner of a work folder."""

import errno
import fcntl
import os
import re
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from umtkit.errors import InputError
from umtkit.runtime.journal import JOURNAL, check_journal
from umtkit.runtime.locks import sweep
from umtkit.runtime.overlap import check_apart
from umtkit.runtime.progress import log
from umtkit.runtime.staging import check_partial
from umtkit.workfolder.contents import STATE
from umtkit.workfolder.ledger import Ledger
from umtkit.workfolder.record import Record

_DYING_SECONDS = 1  # for a run that has just been killed to let go
_SCORES = re.compile(r"(scores|table)\.json|test/.*|model/card\.(txt|json)")


def run_as_owner(work: Path, make: Sequence[str], inputs: Sequence[Path]) -> int:
    """Return make's exit status."""
    check_journal(work / JOURNAL)
    if not (work / STATE).exists():  # a first run that is refused leaves no trace
        _check_plan(Ledger(work), make, inputs)
    with owned(work):
        ledger = Ledger(work)
        ledger.record_awaited()  # of a run that was killed
        ledger.accept_swaps()
        for output in _check_plan(ledger, make, inputs):
            ledger.keep(Record(ledger.contents.name(output), awaited=True))
        for folder in {output.parent for output in ledger.outputs()}:
            sweep(folder)
        status = _run(make)
        ledger = Ledger(work)
        ledger.record_awaited()
        _drop_old_scores(ledger)
        return status


@contextmanager
def replacing(work: Path, output: Path, changed: Path) -> Iterator[None]:
    """Wrap a command that makes a recipe's output anew, outside make, as one input has changed.

    The caller must have `owned` the folder.
    """
    ledger = Ledger(work)
    name, source = map(ledger.contents.name, (output, changed))
    record = ledger.records.get(name, Record(name))
    inputs = {key: digest for key, digest in record.inputs.items() if key != source}
    with ledger.making(replace(record, inputs=inputs | ledger.contents.of([changed]))):
        yield
    _drop_old_scores(ledger := Ledger(work))
    if not ledger.foreign(work / "report.html"):  # it speaks of the former model
        (work / "report.html").unlink(missing_ok=True)


@contextmanager
def owned(work: Path) -> Iterator[None]:
    """All that make starts inherits the lock, which so ends with the run's last process."""
    (work / STATE).mkdir(parents=True, exist_ok=True)
    with (work / STATE / "lock").open("ab") as lock:
        deadline = time.monotonic() + _DYING_SECONDS
        while not _took(lock):
            if time.monotonic() > deadline:
                raise InputError("is in use by another run; wait, or name another WORK", work)
            time.sleep(0.05)
        os.set_inheritable(lock.fileno(), True)
        yield


def _took(lock: IO[bytes]) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        log.warning("umt: warning: this disk has no locks, so start no second run in this WORK")
    return True


def _planned(make: Sequence[str]) -> Iterator[tuple[Path, bool]]:
    """What make would write, and whether by umt. A rule's line ends with its target."""
    # close_fds=False passes on the pipe of make -j.
    plan = subprocess.run([*make, "-n"], capture_output=True, close_fds=False)
    if plan.returncode:
        os.write(2, plan.stderr)
        raise SystemExit(plan.returncode)
    for words in map(str.split, os.fsdecode(plan.stdout).split("\n")):
        if (by_umt := words[-2:-1] == ["-o"]) or ">" in words:
            yield Path(words[-1]), by_umt


def _check_plan(ledger: Ledger, make: Sequence[str], inputs: Sequence[Path]) -> list[Path]:
    """Refuse a run that would replace what is not its own.

    Return the files that the shell will write, since no command will record them.
    """
    by_shell = []
    for output, by_umt in _planned(make):
        name = Path(ledger.contents.name(output))
        if any((ledger.work / parent / JOURNAL).exists() for parent in name.parents[:-1]):
            continue  # a work folder within this one has its own owner
        if by_umt:
            ledger.check_ours(output)
            if not output.suffix:  # a folder
                check_partial(output, "model.json")
        elif name.parent.name == "settings":
            if output.exists() and not re.fullmatch(rb"\[.*\]\n|", output.read_bytes()):
                ledger.check_ours(output)
        else:
            if ledger.work / name not in ledger.given():  # release 0.1 did not record these
                ledger.check_ours(output)
            by_shell.append(output)
        check_apart(inputs, output)
    return by_shell


def _run(make: Sequence[str]) -> int:
    parent = os.getppid()
    with subprocess.Popen(make, close_fds=False) as process:
        signal.signal(signal.SIGTERM, lambda *_: process.terminate())
        signal.signal(signal.SIGINT, lambda *_: None)  # the terminal sends it to make too
        while os.getppid() == parent and process.returncode is None:
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
        process.terminate()  # the make that the user started has been killed
    return process.returncode if process.returncode >= 0 else 128 - process.returncode


def _drop_old_scores(ledger: Ledger) -> None:
    """With no test set, nothing would replace the scores of an earlier model."""
    superseded = ledger.superseded()
    if "model" not in superseded:
        for path in (ledger.work / name for name in superseded if _SCORES.fullmatch(name)):
            if not ledger.foreign(path):
                path.unlink(missing_ok=True)
