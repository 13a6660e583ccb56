"""A model folder's directions, for many threads. It follows the folder as that changes."""

from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import islice, permutations
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from umtkit.data.corpus import Sentence
from umtkit.data.pieces import in_pieces
from umtkit.decoding.card import RECORD
from umtkit.decoding.documents.formats import for_documents
from umtkit.decoding.doubts.doubter import Doubted, Doubter
from umtkit.decoding.model import MANIFEST, Model
from umtkit.decoding.raw import known_share
from umtkit.decoding.systems import Translator
from umtkit.documents.document import Document, Translate
from umtkit.errors import InputError, UmtError
from umtkit.report.model_card import Described
from umtkit.runtime.progress import log
from umtkit.serve.editor import Correction, Editor
from umtkit.serve.parameters import MOST_CHARACTERS
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.tokenizer import Tokenizer
from umtkit.threads import Result

# Sharing a model among requests. A long one works in short turns, and others come between.

Work = TypeVar("Work", bound=Sized)

TOKENS_A_TURN = 400


class Turns:
    """One thread does all the work, in the order of asking: translators keep state."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)

    def map(
        self, function: Callable[[list[Work]], list[Result]], items: Sequence[Work], size: int
    ) -> Iterator[Result]:
        """A turn has items whose lengths add up to about `size`."""
        turn, length = [], 0
        for number, item in enumerate(items, 1):
            turn.append(item)
            length += len(item) + 1
            if length >= size or number == len(items):
                yield from self._worker.submit(function, turn).result()
                turn, length = [], 0


class TakingTurns:
    def __init__(self, translator: Translator, turns: Turns) -> None:
        self._translator, self._turns = translator, turns

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        def in_turns(cut: Sequence[Sentence]) -> list[Sentence]:
            return list(self._turns.map(self._translator.translate, cut, TOKENS_A_TURN))

        return in_pieces(in_turns, sentences, TOKENS_A_TURN)


# A model folder's directions, for many threads. It follows the folder as that changes.

_DETECTED_LETTERS = 2000
_DOUBTED_A_TURN = 400  # characters
_PAGE_ALTERNATIVES = 5
_REMEMBERED_SENTENCES = 5000  # of each direction: each correction asks for its document again


def _limited(translate: Translate, most: int) -> Translate:
    """A packed file's size does not say how much text it has."""

    def checked(lines: list[str]) -> list[str]:
        if sum(map(len, lines)) > 2 * most:  # with room for the tags of its markup
            raise InputError(f"The text is over {most:,} characters; use 'umt translate' for it")
        return translate(lines)

    return checked


class Service:
    def __init__(self, folder: Path, beam: int | None = None, device: str = "auto") -> None:
        self.model, self.described = Model.load(folder, device), Described.read(folder)
        self.languages, self._turns = list(self.model.languages), Turns()
        ways = list(permutations(self.languages, 2))
        self._translators = {way: self._taking_turns(way[0], way[1], beam) for way in ways}
        self._doubters = {way: Doubter(self.model, *way, beam) for way in ways}
        self._remembered: dict[tuple[str, ...], dict[str, Doubted]] = {way: {} for way in ways}
        for source, target in (self.languages[:2], self.languages[1::-1]):
            self.doubts(["a"], source, target, 1)  # loads the compiled code

    def _taking_turns(self, source: str, target: str, beam: int | None) -> Translate:
        model = self.model.between(source, target)
        src = model.languages.index(source)
        return model.around(
            TakingTurns(model.system.translator(src, beam or model.beam), self._turns), src
        )

    def translator(self, source: str, target: str, most: int) -> Translate:
        """A text that is in the target language already stays as it is."""
        return _limited(for_documents(self._translators.get((source, target), list)), most)

    def text(self, document: Document, source: str, target: str) -> str:
        return document.translated_text(self.translator(source, target, MOST_CHARACTERS), target)

    def doubts(self, lines: list[str], source: str, target: str, n_best: int) -> list[Doubted]:
        doubter = partial(self._doubters[source, target], n_best=n_best)
        return list(self._turns.map(doubter, lines, _DOUBTED_A_TURN))

    def _remembering(self, way: tuple[str, str], sentences: list[str]) -> list[Doubted]:
        known = self._remembered[way]
        new = [own for own in dict.fromkeys(sentences) if own not in known]
        known |= zip(new, self._doubters[way](new, _PAGE_ALTERNATIVES), strict=True)
        found = [known[own] for own in sentences]
        for own in list(islice(known, max(0, len(known) - _REMEMBERED_SENTENCES))):
            del known[own]
        return found

    def edited(
        self, document: Document, source: str, target: str, corrections: Mapping[str, Correction]
    ) -> tuple[bytes, dict[str, Any]]:
        """Give the corrected document, and its sentences with any warning."""

        def doubts(sentences: list[str]) -> Iterator[Doubted]:
            remembering = partial(self._remembering, (source, target))
            return self._turns.map(remembering, sentences, _DOUBTED_A_TURN)

        model = self.model.between(source, target)
        src = model.languages.index(source)
        steps = model.preprocessing[src] if model.preprocessing else None
        editor = Editor(doubts, steps, corrections)
        made = document.translated(_limited(editor.translate, MOST_CHARACTERS), target)
        sources = [own["source"] for own in editor.sentences]
        warning = model.language_check(src).warning_about(sources) if steps else ""
        said = "; ".join(filter(None, (warning, *document.warnings)))
        return made, {"lines": editor.sentences, "warning": said}

    def detect(self, text: str, among: Sequence[str]) -> tuple[str, float]:
        """The language that knows the largest share of the words, and that share."""

        def known(language: str) -> float:
            side, line = self.languages.index(language), " ".join(text[:_DETECTED_LETTERS].split())
            steps = self.model.preprocessing or [Preprocessing(Tokenizer(language))] * (side + 1)
            return known_share(line, steps[side], self.model.system.words(side))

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
