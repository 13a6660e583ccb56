"""The ledger of a work folder says what each stage was made from, and so whether it is stale.

There is one rule: a stage is stale if its command, or the content of an input, has changed. Paths
and dates do not count, so the folder and its inputs may be copied or moved.
"""

import json
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import write_json
from umtkit.runtime import stopping
from umtkit.runtime.authorship import digest_of, outputs_in
from umtkit.runtime.locks import holding, scratch_for
from umtkit.runtime.staging import MOVING, files_of

STATE = ".umt"  # in a work folder
RESULTS = ("model", "model/card.txt", "scores.json", "table.json", "check.json")
_HARDWARE = ("--threads", "--device")
_KIND = re.compile(r"\.\w+(?:\.(?:gz|xz|bz2|zst))?$")  # the suffix says how a file is read
_WORTH_CACHING = 1 << 20  # bytes
_DYING_SECONDS = 2  # for a run that has just ended to let go of its lock


@dataclass(frozen=True)
class Record:
    """How one output came to be. Files are given by name, with their digests."""

    output: str  # a file or a folder
    command: list[str]  # with a number in place of each input
    inputs: dict[str, str]
    files: dict[str, str]  # as the stage wrote them
    swapped: dict[str, str]  # as the user replaced them
    time: float


def inputs_of(words: Sequence[str]) -> list[str]:
    """Give the words of a stage's command that may be inputs. A stage writes a slash in each."""
    return [
        word
        for option, word in pairwise(words)
        if os.sep in word and not option.endswith(("-o", "output", "--encoding"))
    ]


def owned(work: Path) -> AbstractContextManager[None]:
    """Keep every other run out of a work folder."""
    refusal = InputError("is in use by another run; wait, or name another folder", work)
    return holding(work / STATE / "lock", refusal, _DYING_SECONDS)


class Ledger:
    """The records of a work folder. Each has a file of its own, since stages run side by side."""

    def __init__(self, work: Path) -> None:
        self.work = Path(os.path.abspath(work))
        self._folder, self._cache = self.work / STATE / "records", self.work / STATE / "digests"
        self._uncached: list[str] = []

    @cached_property
    def records(self) -> dict[str, Record]:
        """The record of each output, by its name."""
        records = {}
        for path in sorted(self._folder.glob("[!.]*.json")):
            with suppress(KeyError, TypeError, ValueError):  # a damaged record is none
                found = {"command": []} | json.loads(path.read_bytes())
                records[found["output"]] = Record(*(found[own.name] for own in fields(Record)))
        return records

    def name(self, path: str | Path) -> str:
        """Name a file of the work folder by its place there, and any other by its full path."""
        path = Path(os.path.abspath(path))
        return (path.relative_to(self.work) if path.is_relative_to(self.work) else path).as_posix()

    def is_stale(self, words: Sequence[str]) -> bool:
        """Say whether the stage with this command has to run."""
        output = Path(words[-1])
        then = self.records.get(self.name(output))
        if not (then and (output.is_file() or outputs_in(output))):
            return True
        now = self._begun(words)
        return (then.command, [*then.inputs.values()]) != (now.command, [*now.inputs.values()])

    def _begun(self, words: Sequence[str]) -> Record:
        """Describe a stage that starts now. Its command ends with `-o OUTPUT`."""
        names = {word: self.name(word) for word in inputs_of(words)}
        inputs = {
            name: self._digest(name)
            for word, name in names.items()
            if Path(word).parent.is_dir() or self.maker(name)  # else it is a URL or a hub's name
        }
        command = [words[0]]
        for option, word in pairwise(words[:-2]):
            if (name := names.get(word, "")) in inputs:
                command.append(f"{list(inputs).index(name)}{''.join(_KIND.findall(name))}")
            elif option not in _HARDWARE and word not in _HARDWARE:
                command.append(word.rpartition("=")[2] if option == "--encoding" else word)
        return Record(self.name(words[-1]), command, inputs, {}, {}, time.time())

    # Digests

    def _digest(self, name: str) -> str:
        """Give the digest of a file or a folder. What the user has deleted counts as unchanged."""
        path = self.work / name
        if name == ".":  # the report reads the whole folder, but all of it leads to the results
            parts = [self._digest(result) for result in RESULTS]
        elif path.is_dir():
            files = (file.relative_to(path).as_posix() for file in files_of(path))
            parts = [f"{file} {self._digest(f'{name}/{file}')}" for file in files]
        else:
            maker = self.maker(name)
            written = self.records[maker].files.get(name, "") if maker else ""
            return self._file_digest(path) or written
        return sha256(json.dumps(parts).encode()).hexdigest()

    def _file_digest(self, path: Path) -> str:
        """Read a large file only once. A missing one has an empty digest."""
        with suppress(FileNotFoundError):
            if path.is_file():
                found = path.stat()
                if found.st_size < _WORTH_CACHING:
                    return digest_of(path)
                # No tool can set ctime, and every change to the file moves it.
                stamp = f"{found.st_ino} {found.st_size} {found.st_mtime_ns} {found.st_ctime_ns}"
                if stamp not in self._cached:
                    self._cached[stamp] = digest_of(path)
                    self._uncached.append(f"{self._cached[stamp]} {stamp}\n")
                return self._cached[stamp]
        return ""

    @cached_property
    def _cached(self) -> dict[str, str]:
        lines = self._cache.read_text(errors="replace").split("\n") if self._cache.exists() else []
        return {line[65:]: line[:64] for line in lines}

    def _files(self, output: str) -> dict[str, str]:
        found = {self.name(file): self._file_digest(file) for file in files_of(self.work / output)}
        return {name: digest for name, digest in found.items() if digest}

    # Recording

    def save(self, records: Iterable[Record]) -> None:
        """Write these records, and the digests of the large files that were read."""
        for record in records:
            self.records[record.output] = record
            name = sha256(os.fsencode(record.output)).hexdigest()[:16]
            write_json(self._folder / f"{name}.json", asdict(record))
        if self._uncached:
            with self._cache.open("ab", buffering=0) as stream:  # one write: jobs run side by side
                stream.write("".join(self._uncached).encode())
            self._uncached.clear()

    def recording(self, words: Sequence[str]) -> AbstractContextManager[None]:
        """Record the stage with this command, which runs within the block."""
        self.check_ours(Path(words[-1]))
        record = self._begun(words)
        if record.output not in self.records:  # a job may be killed between writing and recording
            self.save([record])
        return self._making(record)

    def remaking(self, output: Path, changed: Path) -> AbstractContextManager[None]:
        """Record an output that the block makes anew, outside a run, as one input has changed."""
        name, source = self.name(output), self.name(changed)
        record = self.records.get(name, Record(name, [], {}, {}, {}, 0))
        return self._making(replace(record, inputs=record.inputs | {source: self._digest(source)}))

    @contextmanager
    def _making(self, record: Record) -> Iterator[None]:
        """Record an output once it is made, even if its command is stopped or fails after that."""
        before, is_done = self._files(record.output), False
        try:
            yield
            is_done = True
        finally:
            with stopping.deferred() if is_done else nullcontext():
                files = self._files(record.output)
                if is_done or ((self.work / record.output).is_dir() and files != before):
                    del self.records  # other stages have ended meanwhile
                    self._link_arrays(files)
                    self.save([replace(record, files=files, swapped={}, time=time.time())])
                    if record.output == "model" and files != before:
                        self._drop_what_describes_the_model()

    def _link_arrays(self, files: dict[str, str]) -> None:
        """Link the arrays that the folder has already. Unlike text, nobody edits them in place."""
        known = {d: n for r in self.records.values() for n, d in r.files.items() if n not in files}
        for name, digest in files.items():
            if name.endswith(".safetensors") and digest in known:
                # Not every disk has links, and the other file may be gone or changed.
                with suppress(OSError), scratch_for(self.work / name) as link:
                    link.hardlink_to(self.work / known[digest])
                    if digest_of(link) == digest:
                        link.replace(self.work / name)

    def _drop_what_describes_the_model(self) -> None:
        """Remove the former model's scores, card and report, as no stage may come to do so."""
        for name in {*self._with_followers({"model"}), "report.html"}:
            if (self.work / name).is_file() and not self._foreign(name):
                (self.work / name).unlink()

    # The user's files

    def _foreign(self, output: str) -> dict[str, str]:
        """Give the files of an output that no stage wrote."""
        ours = self.records[output].files if output in self.records else {}
        return {name: now for name, now in self._files(output).items() if ours.get(name) != now}

    def check_ours(self, output: Path) -> None:
        """Refuse to make an output in place of a file that the user put there."""
        if (output / MOVING).exists():  # a job was killed as it moved its files in
            return
        names = list(self._foreign(self.name(output)))
        if output.is_dir() and any(output.iterdir()) and not outputs_in(output):
            names.append(self.name(output))
        for name in names:
            cause = "was not written by this recipe, which would now replace it"
            raise InputError(f"{cause}; move it away, or name another folder", self.work / name)

    def accept_swaps(self) -> list[Record]:
        """Take a file that the user has put in place of an output as made from today's stages.

        Return the records that change, which are not saved yet.
        """
        accepted = []
        for record in self.records.values():
            if (swapped := self._foreign(record.output)) and swapped != record.swapped:
                made = {name: self._digest(name) for name in record.inputs if self.maker(name)}
                accepted.append(replace(record, inputs=record.inputs | made, swapped=swapped))
        self.records.update((record.output, record) for record in accepted)
        return accepted

    # What came from what

    def maker(self, name: str) -> str | None:
        """Find the output that is this file, or holds it."""
        places = (name, *(parent.as_posix() for parent in Path(name).parents))
        return next((place for place in places if place in self.records), None)

    def sources(self, output: str) -> set[str]:
        """Give the outputs that this one was made from."""
        return set(filter(None, map(self.maker, self.records[output].inputs)))

    def lineage(self, outputs: Iterable[str]) -> set[str]:
        """Give these outputs, and all that they were made from."""
        found = self.records.keys() & outputs
        while more := {source for output in found for source in self.sources(output)} - found:
            found |= more
        return found

    def superseded(self) -> set[str]:
        """Give the outputs that come, at any remove, from an earlier version of another output."""
        names = {name for record in self.records.values() for name in record.inputs}
        now = {name: self._digest(name) for name in names if self.maker(name)}
        return self._with_followers(
            {
                output
                for output, record in self.records.items()
                if any((now.get(name) or then) != then for name, then in record.inputs.items())
            }
        )

    def _with_followers(self, found: set[str]) -> set[str]:
        sources = {output: self.sources(output) for output in self.records}
        while more := {output for output in sources.keys() - found if sources[output] & found}:
            found |= more
        return found
