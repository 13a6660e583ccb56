"""Translating raw text, so that its names, numbers, URLs and quotes arrive whatever happens."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import chain, groupby, islice, repeat

import regex

from umtkit.data.corpus import Sentence
from umtkit.decoding.translator import Translator
from umtkit.text.names import Names
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.unspaced import by_script
from umtkit.text.verbatim import is_verbatim

_DIGITS = re.compile(r"\d+")
_PAIRED = regex.compile(r"[[\p{Quotation_Mark}\p{Ps}\p{Pe}]--['’]]", regex.V1)


def _numbers(words: Sequence[str]) -> set[str]:
    """Runs of digits, so that 1,000.5 may become 1 000,5, and in any script."""
    runs = _DIGITS.findall(" ".join(words))
    return {"".join(str(unicodedata.decimal(digit)) for digit in run) for run in runs}


def _lost(source: Sentence, exact: set[str], output: Sentence) -> set[str]:
    written, numbers = {part.lower() for part in [*output, *by_script(output)]}, _numbers(output)
    missing = {word for word in exact if word.lower() not in written}
    # Any quote or bracket may stand for another. One of a pair must not go alone.
    marks = list(filter(_PAIRED.fullmatch, source))
    if len(_PAIRED.findall("".join(output))) < len(marks):
        missing.update(marks)
    return missing | {word for word in source if not word.isalpha() and _numbers([word]) - numbers}


class RawTranslator:
    """A sentence that loses one is translated again with an unknown word in its place, which
    most systems copy. If that is lost too, the stretches around it are translated on their own.
    """

    def __init__(
        self, translator: Translator, reader: Preprocessing, writer: Preprocessing
    ) -> None:
        self._translator, self._reader, self._writer = translator, reader, writer
        self._names = Names(reader, writer)

    def __call__(self, lines: list[str]) -> list[str]:
        """A sentence at a time: a network leaves out parts of a paragraph."""
        paragraphs = list(map(self._reader.sentences, lines))
        done = iter(self._carried([words for sentences in paragraphs for words in sentences]))
        wholes = (zip(*islice(done, len(sentences)), strict=True) for sentences in paragraphs)
        return [self._writer.written(*(list(chain(*part)) for part in whole)) for whole in wholes]

    def _carried(self, words: list[Sentence]) -> Iterable[tuple[Sentence, Sentence, set[str]]]:
        """Each sentence's translation, its own words, and those that must stay as they are."""
        outputs = self._translated(words)
        sources = list(map(by_script, words))
        exact = [self._names.among(source) | set(filter(is_verbatim, source)) for source in sources]
        held: dict[int, set[str]] = {n: set() for n in range(len(words))}  # by sentence
        # A word that is held cannot be lost by the second way, so this ends.
        for attempt in chain([self._with_stand_ins], repeat(self._around)):
            lost = {n: _lost(sources[n], exact[n], outputs[n]) for n in held}
            if not (held := {n: held[n] | lost[n] for n in held if lost[n]}):
                break
            again = attempt([sources[n] for n in held], list(held.values()))
            for n, output in zip(held, again, strict=True):
                outputs[n] = output
        return zip(outputs, sources, exact, strict=True)

    def _translated(self, sources: list[Sentence]) -> list[Sentence]:
        outputs = self._translator.translate(list(map(self._reader.encode, sources)))
        return list(map(self._writer.joined, outputs))

    def _with_stand_ins(self, sources: list[Sentence], held: list[set[str]]) -> list[Sentence]:
        """No token of Moses' has angle brackets around it, so a stand-in is never a known word."""
        inputs = [
            [
                token
                for is_held, run in groupby(source, kept.__contains__)
                for token in (map("<:{}>".format, run) if is_held else self._reader.encode([*run]))
            ]
            for source, kept in zip(sources, held, strict=True)
        ]
        return [
            [
                word
                for is_held, run in groupby(output, lambda token: token.startswith("<:"))
                for word in ([t[2:-1] for t in run] if is_held else self._writer.joined([*run]))
            ]
            for output in self._translator.translate(inputs)
        ]

    def _around(self, sources: list[Sentence], held: list[set[str]]) -> list[Sentence]:
        def stays(run: Sentence, kept: set[str]) -> bool:
            """A network would make a whole sentence of a stretch that is only punctuation."""
            return run[0] in kept or not any(map(str.isalnum, "".join(run)))

        lines = [
            [
                (run, stays(run, kept))
                for run in (list(g) for _, g in groupby(source, kept.__contains__))
            ]
            for source, kept in zip(sources, held, strict=True)
        ]
        made = iter(self._translated([run for line in lines for run, same in line if not same]))
        return [[word for run, same in x for word in (run if same else next(made))] for x in lines]
