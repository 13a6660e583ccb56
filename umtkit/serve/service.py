"""A model's two directions, for many threads."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import permutations
from threading import Lock

from umtkit.decoding.documents.formats import translate_document
from umtkit.decoding.doubts.doubter import Doubted, Doubter
from umtkit.decoding.model import Model
from umtkit.files import plain_tokens

_DETECTED_LETTERS = 2000


class Service:
    def __init__(self, model: Model, beam: int | None = None) -> None:
        self.model, self.languages = model, list(model.languages)
        ways = list(permutations(self.languages, 2))
        self._translators = {way: model.line_translator(*way, beam) for way in ways}
        self._doubters = {way: Doubter(model, *way, beam) for way in ways}
        self._lock = Lock()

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

    def detect(self, text: str, among: Sequence[str]) -> tuple[str, float]:
        """The language that knows the largest share of the words, and that share."""

        def known(language: str) -> float:
            side, line = self.languages.index(language), " ".join(text[:_DETECTED_LETTERS].split())
            steps, words = self.model.preprocessing, self.model.system.words(side)
            tokens = plain_tokens(steps[side].token_line(line) if steps else line)
            return sum(len(t) for t in tokens if t in words) / max(1, sum(map(len, tokens)))

        best = max(among, key=known)
        return best, known(best)
