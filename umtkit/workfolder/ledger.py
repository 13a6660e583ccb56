"""What each output of a recipe was made from, and what it held, by content."""

import json
import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import asdict, replace
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from umtkit.errors import InputError
from umtkit.files import write_json
from umtkit.runtime import stopping
from umtkit.runtime.authorship import outputs_in
from umtkit.runtime.digests import digest_of
from umtkit.runtime.locks import scratch_for
from umtkit.runtime.staging import MOVING
from umtkit.workfolder.contents import STATE, Contents
from umtkit.workfolder.inferred import inferred_records
from umtkit.workfolder.record import Record


class Ledger:
    """A file for each record, since jobs run side by side."""

    def __init__(self, work: Path) -> None:
        self.contents = Contents(work)
        self.work = self.contents.work
        self._folder = self.work / STATE / "records"

    @cached_property
    def _kept(self) -> dict[str, Record]:
        records = {}
        for path in sorted(self._folder.glob("[!.]*.json")):
            with suppress(TypeError, ValueError):  # the journal stands in for a damaged one
                record = Record(**json.loads(path.read_bytes()))
                records[record.output] = record
        return records

    @cached_property
    def records(self) -> dict[str, Record]:
        return self._kept | {r.output: r for r in inferred_records(self.contents, self._kept)}

    def keep(self, record: Record) -> None:
        if record == self._kept.get(record.output):
            return
        name = sha256(os.fsencode(record.output)).hexdigest()[:16]
        write_json(self._folder / f"{name}.json", asdict(record))
        self.records[record.output] = self._kept[record.output] = record
        self.contents.save()

    def outputs(self) -> list[Path]:
        return [self.work / name for name in self.records]

    def maker(self, name: str) -> str | None:
        """The output that is this file, or holds it."""
        places = (name, *(parent.as_posix() for parent in Path(name).parents))
        return next((place for place in places if place in self.records), None)

    def sources(self, output: str) -> set[str]:
        """The outputs that it was made from."""
        return set(filter(None, map(self.maker, self.records[output].inputs)))

    def given(self) -> list[Path]:
        """The inputs that are the user's."""
        names = {name for record in self.records.values() for name in record.inputs}
        paths = (self.work / name for name in sorted(names) if not self.maker(name))
        return list(filter(Path.is_file, paths))

    def stale(self) -> list[str]:
        """The outputs that have an input whose content is no longer the same."""
        digests = self._input_digests()
        return [
            output
            for output, record in self.records.items()
            if any(digests[name] not in (None, then) for name, then in record.inputs.items())
        ]

    def superseded(self) -> set[str]:
        """The outputs that come, at any remove, from an earlier version of another output."""
        digests = self._input_digests(only_made=True)
        found = {
            output
            for output, record in self.records.items()
            if any(digests.get(name) not in (None, then) for name, then in record.inputs.items())
        }
        sources = {output: self.sources(output) for output in self.records}
        while more := {output for output in sources.keys() - found if sources[output] & found}:
            found |= more
        return found

    def _input_digests(self, only_made: bool = False) -> dict[str, str | None]:
        names = {name for record in self.records.values() for name in record.inputs}
        return {n: self.contents.digest(n) for n in names if not only_made or self.maker(n)}

    def lineage(self, outputs: Iterable[str]) -> set[str]:
        """These outputs, and all that they were made from."""
        found = self.records.keys() & outputs
        while more := {source for output in found for source in self.sources(output)} - found:
            found |= more
        return found

    def foreign(self, output: Path) -> list[str]:
        """The files that making `output` would replace, and that the recipe did not write."""
        if (output / MOVING).exists():  # a job was killed as it put its files there
            return []
        record = self.records.get(self.contents.name(output))
        ours = record.files if record else {}
        return [name for name, now in self.contents.of([output]).items() if ours.get(name) != now]

    def check_ours(self, output: Path) -> None:
        names = self.foreign(output)
        if output.is_dir() and any(output.iterdir()) and not outputs_in(output):
            names.append(self.contents.name(output))
        for name in names:
            cause = "was not written by this recipe, which would now replace it"
            raise InputError(f"{cause}; move it away, or name another WORK", self.work / name)

    @contextmanager
    def recording(self, output: Path, inputs: Sequence[Path]) -> Iterator[None]:
        """Around the command that makes `output`."""
        self.check_ours(output)
        record = Record(self.contents.name(output), self.contents.of(inputs), time=time.time())
        if record.output not in self.records:  # a job may be killed between writing and recording
            self.keep(record)
        with self.making(record):
            yield

    @contextmanager
    def making(self, record: Record) -> Iterator[None]:
        """Record an output once it is made, even if its command is stopped or fails after that."""
        output, is_done = self.work / record.output, False
        before = self.contents.of([output])
        try:
            yield
            is_done = True
        finally:
            with stopping.deferred() if is_done else nullcontext():
                files = self.contents.of([output])
                if is_done or (output.is_dir() and files != before):
                    self._share(files)
                    self.keep(replace(record, files=files, time=time.time()))

    def _share(self, files: dict[str, str]) -> None:
        """Link the arrays that the folder has already. Unlike text, nobody edits them in place."""
        known = {d: n for r in self.records.values() for n, d in r.files.items() if n not in files}
        for name, digest in files.items():
            if name.endswith(".safetensors") and digest in known:
                # Not every disk has links, and the other file may be gone or changed.
                with suppress(OSError), scratch_for(self.work / name) as link:
                    link.hardlink_to(self.work / known[digest])
                    if digest_of(link) == digest:
                        link.replace(self.work / name)

    def record_awaited(self) -> None:
        for output in [record.output for record in self.records.values() if record.awaited]:
            self.keep(Record(output, files=self.contents.of([self.work / output])))

    def accept_swaps(self) -> None:
        """Take a file that the user put in place of an output as made now, from today's inputs."""
        now = time.time()
        for record in list(self.records.values()):
            path = self.work / record.output
            swapped = {name: self.contents.digest(name) or "" for name in self.foreign(path)}
            if swapped and swapped != record.swapped:
                for name in self.contents.of([path]):
                    with suppress(OSError):  # or make would build over one with an old date
                        os.utime(self.work / name, (now, now))
                inputs = self.contents.of(self.work / name for name in record.inputs)
                record = replace(record, inputs=inputs, swapped=swapped, time=now)
            self.keep(record)
        self.contents.save()
