"""Choosing what to ask a speaker: what is used often and translated with doubt.

This is uncertainty sampling, weighted by density (Settles and Craven 2008).
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from umtkit.config import Settings, setting
from umtkit.decoding.doubts.doubter import Doubter, Word, words_in
from umtkit.decoding.model import Model
from umtkit.errors import InputError
from umtkit.files import plain_tokens, read_lines
from umtkit.runtime.progress import progress
from umtkit.runtime.streams import in_chunks
from umtkit.speaker.answers import (
    ANSWER,
    LANGUAGE,
    LONGEST_TERM,
    QUESTION,
    check_no_answers,
    is_blank_table,
    write_table,
)
from umtkit.speaker.training_files import TrainingFiles
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.spans import signature

Phrase = tuple[str, ...]
_EXAMPLE_LETTERS = 45  # the best length of an example
_LONGEST_LINE = 300  # tokens
_GUESSES, _EXAMPLES_SHOWN = 3, 2


@dataclass(frozen=True)
class QuestionSettings(Settings):
    """The settings for finding the words and phrases that are worth asking about."""

    lines: int = setting(25_000, "Lines of the text that are read, at most", low=1)
    pool: int = setting(6, "Frequent words that are weighed for each question", 1, 100)
    examples: int = setting(3, "Sentences in which each of those is translated", 1, 100)
    function_words: int = setting(30, "Commonest words, with which no phrase starts or ends")
    bound: float = setting(0.6, "Share of a word's uses that makes a phrase its place", 0.5, 1.1)


class Question(NamedTuple):
    """A word or phrase to ask about, with the model's guesses and sentences that use it."""

    question: str
    guesses: list[str]
    examples: list[str]


class Line(NamedTuple):
    """A line of raw text, with the places of its words."""

    text: str
    spans: list[tuple[int, int]]  # of its words

    @classmethod
    def of(cls, text: str, tokens: Sequence[str]) -> "Line":
        """Make a line by locating the words of its tokens in the raw text."""
        return cls(text, [span[:2] for span in words_in(text, tokens)])

    @property
    def words(self) -> list[str]:
        """The line's words in lower case."""
        return [self.text[start:end].lower() for start, end in self.spans]

    def phrases(self) -> Iterator[tuple[Phrase, int]]:
        """Yield each word and short run of words, with the place of its first word.

        None holds punctuation or a number.
        """
        words, spans = self.words, self.spans
        for first in range(len(words)):
            for last in range(first, min(first + LONGEST_TERM, len(words))):
                between = self.text[spans[last - 1][1] : spans[last][0]] if last > first else ""
                if between.strip() or signature(words[last]):
                    break
                yield tuple(words[first : last + 1]), first

    def written(self, phrase: Phrase) -> str:
        """Give a phrase as the line first writes it, with its case and spacing."""
        first = next(place for own, place in self.phrases() if own == phrase)
        return self.text[self.spans[first][0] : self.spans[first + len(phrase) - 1][1]]


def _lines(path: Path, steps: Preprocessing, most: int) -> list[Line]:
    """Sample lines from all over a file of tokens, as raw text, with the best examples first."""
    step = -(-sum(1 for _ in read_lines(path)) // most)
    chosen = ((line, plain_tokens(line)) for line in islice(read_lines(path), 0, None, step))
    lines = (Line.of(steps.raw_line(line), t) for line, t in chosen if 0 < len(t) <= _LONGEST_LINE)
    return sorted(lines, key=lambda line: abs(len(line.text) - _EXAMPLE_LETTERS))


def _units(lines: list[Line], settings: QuestionSettings) -> Counter[Phrase]:
    """Count the uses of the words and phrases that could be asked about.

    A phrase takes the place of a word that rarely stands without it.
    """
    counts = Counter(phrase for line in lines for phrase, _ in line.phrases())
    units = Counter[Phrase]({phrase: n for phrase, n in counts.items() if not phrase[1:]})
    common = {phrase[0] for phrase, _ in units.most_common(settings.function_words)}
    taken: set[str] = set()
    for phrase in sorted((own for own in counts if counts[own] > 2), key=len, reverse=True):
        bound = {word for word in phrase if counts[phrase] >= settings.bound * counts[word,]}
        if phrase[1:] and bound - taken and common.isdisjoint((phrase[0], phrase[-1])):
            taken |= bound
            units.subtract({(word,): counts[phrase] for word in phrase})
            units[phrase] = counts[phrase]
    return +units


def _support(word: Word) -> float:
    """Say how well a translated word is supported, by the lexicons alone.

    Its confidence would not do: that is also low for a right word which a human would vary.
    """
    return max(word.features.support, word.features.copy_support, word.features.protected)


def choose_questions(
    model: Model,
    tokens: Path,
    language: str,
    count: int,
    answered: Collection[str],
    settings: QuestionSettings,
) -> list[Question]:
    """Choose up to `count` questions that are not yet answered, the most useful first.

    `tokens` is the training text of `language`.
    """
    other = next(own for own in model.languages if own != language)
    doubter = Doubter(model, language, other, beam=3)
    steps = model.preprocessing[model.languages.index(language)]
    lines = _lines(tokens, steps, settings.lines)
    known = {"".join(question.lower().split()) for question in answered}
    fresh = (own for own in _units(lines, settings).most_common() if "".join(own[0]) not in known)
    uses = dict(islice(fresh, settings.pool * max(count, 100)))
    examples: dict[Phrase, list[Line]] = defaultdict(list)
    for line in lines:
        for phrase in dict(line.phrases()).keys() & uses.keys():
            if len(examples[phrase]) < settings.examples:
                examples[phrase].append(line)
    texts = list(dict.fromkeys(line.text for unit in uses for line in examples[unit]))
    translated = progress(in_chunks(doubter, texts, 500), "examples", len(texts))
    words = {text: own.words for own, text in zip(translated, texts, strict=True)}
    gains, questions = [], []
    for unit, used in uses.items():
        renderings = [
            [
                word
                for word in words[line.text]
                if not set(unit).isdisjoint(map(str.lower, word.source))
            ]
            for line in examples[unit]
        ]
        sure = fmean(max(map(_support, own), default=0.0) for own in renderings)
        gains.append(used * len("".join(unit)) * (1 - sure))
        guesses = Counter(" ".join(word.word for word in own) for own in renderings if own)
        forms = Counter(line.written(unit) for line in examples[unit])
        questions.append(
            Question(
                max(forms, key=lambda form: (form.islower(), forms[form])),
                [guess for guess, _ in guesses.most_common(_GUESSES)],
                [line.text for line in examples[unit][:_EXAMPLES_SHOWN]],
            )
        )
    return [questions[n] for n in np.argsort(np.negative(gains), kind="stable")[:count]]


def ask(
    work: Path, language: str, count: int, output: Path, settings: QuestionSettings, device: str
) -> None:
    """Write a table of questions about `language`, less those that have been answered."""
    files = TrainingFiles(work)
    check_no_answers(output)
    if output.resolve() == files.answer_file.path.resolve():
        raise InputError("is where 'umt teach' keeps the answers; name another file", output)
    if output.is_file() and output.stat().st_size and not is_blank_table(output):
        raise InputError(
            "is no table of open questions, and may hold answers; name another", output
        )
    model = files.model(device)
    model.between(language, next(own for own in model.languages if own != language))
    answered = [own.question for own in files.answers() if own.language == language]
    chosen = choose_questions(model, files.tokens(language), language, count, answered, settings)
    rows = (
        (own.question, language, "; ".join(own.guesses), " • ".join(own.examples), "")
        for own in chosen
    )
    write_table(output, (QUESTION, LANGUAGE, "guesses", "examples", ANSWER), rows)
