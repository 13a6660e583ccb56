"""Running the custom recipe, and passing on what its stages say."""

import json
import logging
import os
import re
import subprocess
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import TYPE_CHECKING, Any

from umtkit.errors import InputError, MethodFailed, SettingError, UmtError
from umtkit.pipeline.display import Display
from umtkit.pipeline.forecast import Forecast
from umtkit.pipeline.invocation import Invocation
from umtkit.runtime.progress import EVENT

if TYPE_CHECKING:
    from umtkit.decoding.model import Model

AnyPath = str | os.PathLike[str]

_ERRORS = {kind.exit_status: kind for kind in (InputError, SettingError, MethodFailed)}
_REFUSAL = re.compile(r": \*\*\* (.*?)\.  \S+$")  # Make's $(error)
_FAILURE = re.compile(r"\*\*\* \[.*\] (?:\D+ (\d+)|(\D+))$")  # a rule's status, or its signal
_TICK_SECONDS = 0.5


def run(
    src: AnyPath | Sequence[AnyPath] | None,
    tgt: AnyPath | Sequence[AnyPath] | None,
    src_lang: str,
    tgt_lang: str,
    output: AnyPath,
    verbose: bool = False,
    **variables: Any,
) -> "Model":
    """Train on two raw texts in the work folder `output`, and return the model.

    `variables` are the options of `umt run`, such as `system="phrase"` or `src_test="test.en"`.
    With `pairs`, either text may be None. Called again, it goes on from where it stopped.
    """
    from umtkit.decoding.model import Model

    texts = {"src": src, "tgt": tgt, "src_lang": src_lang, "tgt_lang": tgt_lang}
    run_recipe(Path(output), texts | variables, verbose)
    return Model.load(Path(output) / "model", variables.get("device") or "auto")


def run_recipe(work: Path, variables: Mapping[str, Any], verbose: bool = False) -> None:
    """A stage that fails raises the error that it would raise if called from Python."""
    invocation = Invocation(work, variables)
    invocation.prepare()
    forecast = Forecast(work, invocation.dry_run, int(variables.get("threads") or 0))
    with closing(Display(forecast)) as display:
        watcher = _Watcher(invocation, forecast, display, verbose)
        if verbose:
            display.say(logging.INFO, f"in {work}:")
        with closing(_output_of(invocation)) as lines:
            try:
                for line in lines:
                    watcher.read(line)
                    display.refresh()
            except subprocess.CalledProcessError:
                raise watcher.error() from None


def _output_of(invocation: Invocation) -> Generator[str, None, None]:
    """Make's lines as they come, and an empty one whenever it is silent for a moment."""
    arrived: Queue[str | None] = Queue()
    with subprocess.Popen(
        invocation.command,
        cwd=invocation.work,
        env=invocation.environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    ) as make:

        def read() -> None:
            for line in make.stdout or ():
                arrived.put(line.rstrip("\n"))
            arrived.put(None)

        reader = Thread(target=read, daemon=True)
        reader.start()
        try:
            while (line := _next(arrived)) is not None:
                yield line
        except BaseException:
            make.terminate()  # a trainer then saves its work
            reader.join()
            raise
    if make.returncode:
        raise subprocess.CalledProcessError(make.returncode, "make")


def _next(arrived: "Queue[str | None]") -> str | None:
    with suppress(Empty):
        return arrived.get(timeout=_TICK_SECONDS)
    return ""


class _Watcher:
    def __init__(
        self, invocation: Invocation, forecast: Forecast, display: Display, verbose: bool
    ) -> None:
        self._reworded, self._verbose = invocation.in_users_terms, verbose
        self._forecast, self._display = forecast, display
        self._errors: list[tuple[str, int]] = []
        self._last_line = "no message"

    def read(self, line: str) -> None:
        text, _, event = line.partition(EVENT)
        if text and self._verbose:
            self._display.say(logging.INFO, text)
        if refusal := _REFUSAL.search(text):
            self._errors.append((refusal[1], SettingError.exit_status))
        elif failure := _FAILURE.search(text):
            self._errors.append(self._unexplained(int(failure[1] or 137)))
        elif text:
            self._last_line = text
        with suppress(json.JSONDecodeError):
            self._take(json.loads(event))

    def _take(self, event: dict[str, Any]) -> None:
        match event:
            case {"started": output}:
                self._forecast.start(Path(output))
            case {"done": output}:
                self._forecast.finish(Path(output))
            case {"share": share}:
                self._forecast.advance(share)
            case {"error": message, "status": status}:
                self._errors.append((message, status))
            case {"level": level, "message": message} if self._verbose or level > logging.INFO:
                self._display.say(level, self._reworded(message))

    def _unexplained(self, status: int) -> tuple[str, int]:
        if status > 128:
            remedy = "if memory ran out, give less text; else run it again to go on"
            return f"was killed while {self._forecast.title}; {remedy}", status
        last = self._last_line
        return f"failed while {self._forecast.title} ({last}); see more with --verbose", status

    def error(self) -> UmtError:
        """The first one is the cause of the others."""
        message, status = self._errors[0] if self._errors else self._unexplained(1)
        error = _ERRORS.get(status, UmtError)(self._reworded(message))
        error.exit_status = status
        return error
