"""Sharing a model among a server's threads, and loading it again when its folder changes.

A long request works in short turns, so that others can come between.
"""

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

# Taking turns on one worker thread.

Work = TypeVar("Work", bound=Sized)

TOKENS_A_TURN = 400


class Turns:
    """A queue in which one thread does all the work, in the order of asking.

    Translators keep state, so two threads must not use one at once.
    """

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(1)

    def map(
        self, function: Callable[[list[Work]], list[Result]], items: Sequence[Work], size: int
    ) -> Iterator[Result]:
        """Apply a function to the items in turns, whose lengths each add up to about `size`."""
        turn, length = [], 0
        for number, item in enumerate(items, 1):
            turn.append(item)
            length += len(item) + 1
            if length >= size or number == len(items):
                yield from self._worker.submit(function, turn).result()
                turn, length = [], 0


class TakingTurns:
    """A translator that works in short turns, so that a long request does not hold up others."""

    def __init__(self, translator: Translator, turns: Turns) -> None:
        self._translator, self._turns = translator, turns

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Translate sentences turn by turn, and cut any that is too long for one turn."""

        def in_turns(cut: Sequence[Sentence]) -> list[Sentence]:
            return list(self._turns.map(self._translator.translate, cut, TOKENS_A_TURN))

        return in_pieces(in_turns, sentences, TOKENS_A_TURN)


# Serving a model folder, and following its changes.

_DETECTED_LETTERS = 2000
_DOUBTED_A_TURN = 400  # characters
_PAGE_ALTERNATIVES = 5
_REMEMBERED_SENTENCES = 5000  # per direction, as each correction sends its whole document again


def _limited(translate: Translate, most: int) -> Translate:
    """Make a translator refuse a text that is far over `most` characters.

    A packed file's size does not say how much text it has.
    """

    def checked(lines: list[str]) -> list[str]:
        if sum(map(len, lines)) > 2 * most:  # with room for the tags of its markup
            raise InputError(f"The text is over {most:,} characters; use 'umt translate' for it")
        return translate(lines)

    return checked


class Service:
    """A loaded model that translates in all its directions, for many requests at once."""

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
        """Give a translator of segments in one direction, for a text of about `most` characters.

        A text that is in the target language already stays as it is.
        """
        return _limited(for_documents(self._translators.get((source, target), list)), most)

    def text(self, document: Document, source: str, target: str) -> str:
        """Translate a document that came as a request's text, and give it as a string."""
        return document.translated_text(self.translator(source, target, MOST_CHARACTERS), target)

    def doubts(self, lines: list[str], source: str, target: str, n_best: int) -> list[Doubted]:
        """Translate lines, and give each one's confidences and its `n_best` translations."""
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
        """Translate a document with a speaker's corrections, for the page.

        Give the corrected file, and its sentences with any warning.
        """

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
        """Give the language whose vocabulary has the largest share of the words, and that share."""

        def known(language: str) -> float:
            side, line = self.languages.index(language), " ".join(text[:_DETECTED_LETTERS].split())
            steps = self.model.preprocessing or [Preprocessing(Tokenizer(language))] * (side + 1)
            return known_share(line, steps[side], self.model.system.words(side))

        best = max(among, key=known)
        return best, known(best)


class Following:
    """A callable that gives the service of a folder's current model, as after `umt teach`."""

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
        """Give the current service, and first load the model again if its folder has changed."""
        with self._lock:
            if (stamps := self._stamps()) != self._seen:
                self._seen = stamps
                try:
                    self._service = Service(self._folder, *self._options)
                    log.info("%s has changed, and its new model is served", self._folder)
                except UmtError as error:  # if it is half written, its manifest will still change
                    log.warning("umt: warning: the former model is still served: %s", error)
            return self._service
