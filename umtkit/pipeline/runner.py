"""`umt run`: running the pipeline's stale stages, and passing on what they say."""

import json
import logging
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from typing import TYPE_CHECKING, Any

from umtkit.errors import InputError, MethodFailed, SettingError, UmtError
from umtkit.ledger import Ledger
from umtkit.pipeline.forecast import Display, Forecast, title_of
from umtkit.pipeline.graph import Graph, Stage, started
from umtkit.pipeline.stages import custom
from umtkit.pipeline.variables import Variables
from umtkit.runtime.journal import JOURNAL
from umtkit.runtime.progress import EVENT, WATCHED, WORK_VARIABLE

if TYPE_CHECKING:
    from umtkit.decoding.model import Model

AnyPath = str | os.PathLike[str]

_ERRORS = {kind.exit_status: kind for kind in (InputError, SettingError, MethodFailed)}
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
    run_stages(Path(output), texts | variables, verbose)
    return Model.load(Path(output) / "model", variables.get("device") or "auto")


def run_stages(work: Path, values: Mapping[str, Any], verbose: bool = False) -> None:
    """Run what is stale. A stage that fails raises the error that it would raise in Python."""
    variables = Variables(work, values)
    jobs, begun = 1 if variables.threads == "1" else 2, dict[Path, bool]()
    forecast = Forecast(work, int(variables.threads or 0))
    with (
        started(custom, variables) as graph,
        closing(Display(forecast, verbose)) as display,
        closing(_Jobs(variables, display)) as running,
    ):
        while pending := graph.pending():
            ready = [s for s in pending if not s.waits and s.output not in begun]
            for stage in ready[: jobs - len(running.outputs())]:
                running.start(stage)
                begun[stage.output] = False
            forecast.expect([stage for stage in pending if stage.is_likely], running.outputs())
            begun[running.next_done()] = True
            # What has ended may show that a later stage is fresh, or decide which ones follow.
            graph = Graph(custom, variables, Ledger(work), begun)


class _Job(Thread):
    """A stage's process. Each line that it prints goes to a queue, and None after the last."""

    def __init__(self, stage: Stage, v: Variables, lines: "Queue[tuple[_Job, str | None]]") -> None:
        super().__init__(daemon=True)
        self.stage, self._lines = stage, lines
        self.error, self.last_line = "", "no message"
        umt = shlex.join([sys.executable, "-P", "-m", "umtkit"])
        environment = {
            WATCHED: "yes",
            WORK_VARIABLE: str(v.folder),
            "UMT_JOURNAL": str(v.folder / JOURNAL),
            "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)),
            # A launcher such as torchrun is installed beside Python.
            "PATH": os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]),
        }
        self.process = subprocess.Popen(
            shlex.split(stage.command(umt, v.launcher and f"env {v.launcher}")),
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )

    def run(self) -> None:
        with self.process:
            for line in self.process.stdout or ():
                self._lines.put((self, line.rstrip("\n")))
        self._lines.put((self, None))

    def failure(self) -> UmtError:
        """Make the error of a process that has ended badly."""
        status, doing = self.process.returncode, title_of(self.stage)
        status = status if status > 0 else 128 - status  # as a shell reports a signal
        message = f"failed while {doing} ({self.last_line}); see more with --verbose"
        if status > 128:
            remedy = "if memory ran out, give less text; else run it again to go on"
            message = f"was killed while {doing}; {remedy}"
        if self.error:
            message = self.error.replace("--encoding FILE=NAME", "--src-encoding, or the like")
        error = _ERRORS.get(status, UmtError)(message)
        error.exit_status = status
        return error


class _Jobs:
    """The stages that are running."""

    def __init__(self, variables: Variables, display: Display) -> None:
        self._variables, self._display = variables, display
        self._running: list[_Job] = []
        self._lines: Queue[tuple[_Job, str | None]] = Queue()

    def outputs(self) -> list[Path]:
        return [job.stage.output for job in self._running]

    def start(self, stage: Stage) -> None:
        self._display.say(logging.INFO, stage.command("umt", self._variables.launcher))
        self._running.append(_Job(stage, self._variables, self._lines))
        self._running[-1].start()

    def next_done(self) -> Path:
        """Show what the stages say until one ends, and return its output."""
        while True:
            self._display.refresh()
            with suppress(Empty):
                job, line = self._lines.get(timeout=_TICK_SECONDS)
                if line is None:
                    break
                self._read(job, line)
        self._running.remove(job)
        if job.process.returncode:
            raise job.failure()
        return job.stage.output

    def _read(self, job: _Job, line: str) -> None:
        text, _, event = line.partition(EVENT)
        if text:
            job.last_line = text
            self._display.say(logging.INFO, text)
        with suppress(json.JSONDecodeError):
            match json.loads(event):
                case {"share": share}:
                    self._display.forecast.advance(job.stage.output, share)
                case {"error": message}:
                    job.error = message
                case {"level": level, "message": message}:
                    self._display.say(level, message)

    def close(self) -> None:
        """Stop what still runs. A trainer then saves its work."""
        for job in self._running:
            job.process.send_signal(signal.SIGTERM)
        for job in self._running:
            job.join()
