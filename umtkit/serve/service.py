"""A model folder's directions, for many threads. It follows the folder as that changes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from itertools import islice, permutations
from pathlib import Path
from threading import Lock
from typing import Any

from umtkit.decoding.card import RECORD
from umtkit.decoding.documents.formats import translate_document
from umtkit.decoding.doubts.doubter import Doubted, Doubter
from umtkit.decoding.model import MANIFEST, Model
from umtkit.errors import UmtError
from umtkit.files import plain_tokens
from umtkit.report.model_card import Described
from umtkit.runtime.progress import log
from umtkit.serve.editor import Correction, Editor

_DETECTED_LETTERS = 2000
_PAGE_ALTERNATIVES = 5
_REMEMBERED_SENTENCES = 5000  # of each direction: each correction asks for its document again


class Service:
    def __init__(self, folder: Path, beam: int | None = None, device: str = "auto") -> None:
        self.model, self.described = Model.load(folder, device), Described.read(folder)
        self.languages = list(self.model.languages)
        ways = list(permutations(self.languages, 2))
        self._translators = {way: self.model.line_translator(*way, beam) for way in ways}
        self._doubters = {way: Doubter(self.model, *way, beam) for way in ways}
        self._remembered: dict[tuple[str, ...], dict[str, Doubted]] = {way: {} for way in ways}
        self._lock = Lock()
        for source, target in (self.languages[:2], self.languages[1::-1]):
            self.doubts(["a"], source, target, 1)  # loads the compiled code

    @contextmanager
    def _turn(self, source: str, target: str) -> Iterator[tuple[str, str]]:
        """One request at a time: translators keep state, and each uses all the cores."""
        self.model.between(source, target)
        with self._lock:
            yield source, target

    def document(self, text: str, kind: str, source: str, target: str) -> str:
        with self._turn(source, target) as way:
            return translate_document(text, kind, self._translators[way], target)

    def doubts(self, lines: list[str], source: str, target: str, n_best: int) -> list[Doubted]:
        with self._turn(source, target) as way:
            return self._doubters[way](lines, n_best)

    def edited(
        self, text: str, kind: str, source: str, target: str, corrections: Mapping[str, Correction]
    ) -> dict[str, Any]:
        """Give the corrected document, its sentences, and any warning about its language."""

        def doubts(sentences: list[str]) -> list[Doubted]:
            known = self._remembered[source, target]
            new = [own for own in dict.fromkeys(sentences) if own not in known]
            known |= zip(new, self._doubters[source, target](new, _PAGE_ALTERNATIVES), strict=True)
            found = [known[own] for own in sentences]
            for own in list(islice(known, max(0, len(known) - _REMEMBERED_SENTENCES))):
                del known[own]
            return found

        with self._turn(source, target):
            model = self.model.between(source, target)
            src = model.languages.index(source)
            steps = model.preprocessing[src] if model.preprocessing else None
            editor = Editor(doubts, steps, corrections)
            document = editor.document(text, kind, target)
            sources = [own["source"] for own in editor.sentences]
            warning = model.language_check(src).warning_about(sources) if steps else ""
        return {"document": document, "lines": editor.sentences, "warning": warning}

    def detect(self, text: str, among: Sequence[str]) -> tuple[str, float]:
        """The language that knows the largest share of the words, and that share."""

        def known(language: str) -> float:
            side, line = self.languages.index(language), " ".join(text[:_DETECTED_LETTERS].split())
            steps, words = self.model.preprocessing, self.model.system.words(side)
            tokens = plain_tokens(steps[side].token_line(line) if steps else line)
            return sum(len(t) for t in tokens if t in words) / max(1, sum(map(len, tokens)))

        best = max(among, key=known)
        return best, known(best)


class Following:
    """Gives the service of the model that a folder has now, such as after `umt teach`."""

    def __init__(self, folder: Path, beam: int | None = None, device: str = "auto") -> None:
        self._folder, self._options, self._lock = folder, (beam, device), Lock()
        self._seen, self._service = self._stamps(), Service(folder, beam, device)

    def _stamps(self) -> list[bytes]:
        stamps = []
        for name in (MANIFEST, RECORD):
            with suppress(OSError):
                stamps.append((self._folder / name).read_bytes())
        return stamps

    def __call__(self) -> Service:
        with self._lock:
            if (stamps := self._stamps()) != self._seen:
                self._seen = stamps
                try:
                    self._service = Service(self._folder, *self._options)
                    log.info("%s has changed, and its new model is served", self._folder)
                except UmtError as error:  # its manifest comes last, and will be seen
                    log.warning("umt: warning: the former model is still served: %s", error)
            return self._service
