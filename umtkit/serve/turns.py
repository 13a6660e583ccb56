"""Sharing a model among requests. A long one works in short turns, and others come between."""

from collections.abc import Callable, Iterator, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from umtkit.data.corpus import Sentence
from umtkit.data.pieces import in_pieces
from umtkit.decoding.translator import Translator
from umtkit.threads import Result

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
