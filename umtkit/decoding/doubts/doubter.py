"""Translating lines with their alternatives, and with a confidence for each word."""

import json
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any, NamedTuple, cast

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from umtkit.data.corpus import Sentence
from umtkit.data.pieces import NBest, best_choices
from umtkit.decoding.doubts.confidence import (
    Context,
    Facts,
    Features,
    confidence_of,
    features_of,
    linker,
    weights_for,
)
from umtkit.decoding.model import Model
from umtkit.decoding.systems import Ranking
from umtkit.errors import InputError
from umtkit.phrase.system import phrase_system_in
from umtkit.text.glossary import NO_GLOSSARY, Glossary
from umtkit.text.scripts import UNSPACED
from umtkit.text.segmenters import unmarked
from umtkit.text.spans import Kept, signature

# Finding a model's tokens in a raw line, and grouping them into its words.

_LETTER = rf"[[\w\p{{Mark}}]--[{UNSPACED}]]"
SPELLED_WORD = rf"{_LETTER}+(?:['’]{_LETTER}+)*"
_spelled_words = regex.compile(SPELLED_WORD, regex.V1).finditer


class Span(NamedTuple):
    """A word's place in a raw line, in characters, and the numbers of the tokens that make it."""

    start: int
    end: int
    tokens: list[int]


def _folded(text: str) -> str:
    """Lower-case a text letter for letter, so that places stay the same."""
    return "".join(letter.lower()[0] for letter in text)


def words_in(line: str, tokens: Sequence[str]) -> list[Span]:
    """Find a raw line's words, without punctuation, and the tokens that make each.

    Quotes, numbers and compounds are written in another way than their tokens, so the two are
    aligned by edit distance.
    """
    parts = list(map(unmarked, tokens))
    owners = np.repeat(np.arange(len(parts)), [len(part) + 1 for part in parts])
    owner_of = np.full(len(line), -1)
    for block in Levenshtein.opcodes(_folded(" ".join(parts)), _folded(line), score_hint=64):
        if block.tag == "equal":
            owner_of[block.dest_start : block.dest_end] = owners[block.src_start : block.src_end]
    starts, ends = np.arange(len(line)), np.arange(1, len(line) + 1)
    for word in _spelled_words(line):
        starts[slice(*word.span())], ends[slice(*word.span())] = word.span()
    spans: list[Span] = []
    for place, token in enumerate(owner_of.tolist()):
        if token < 0 or line[place].isspace():
            continue
        if spans and (place < spans[-1].end or token == spans[-1].tokens[-1]):
            start, _, own = spans.pop()
            spans.append(Span(start, int(ends[place]), own if token == own[-1] else [*own, token]))
        else:
            spans.append(Span(int(starts[place]), int(ends[place]), [token]))
    return [span for span in spans if any(map(str.isalnum, line[span.start : span.end]))]


# Alternatives and confidences for whole lines.

LONGEST_LINE = 100_000  # characters
_USUAL_FIT = 1.5  # stands in for the gains of a language model, if there is none
_RIVALS = 8  # alternatives that a word's confidence rests on


class Word(NamedTuple):
    """A word of a translation, with the source words that it comes from and its confidence."""

    word: str
    start: int  # in the translation, in characters
    end: int
    source: list[str]
    confidence: float
    copied: bool
    features: Features


class Doubted(NamedTuple):
    """A line's translation, with a confidence for each word and with its alternatives."""

    translation: str
    words: list[Word]
    n_best: list[tuple[str, float]]  # the translation is the first

    @property
    def confidence(self) -> float:
        """The share of the translation's letters that is expected to be in right words."""
        sizes = [len(word.word) for word in self.words]
        return fmean([word.confidence for word in self.words], sizes) if sizes else 1.0

    def record(self) -> dict[str, Any]:
        """Give the translation and its doubts as plain data for JSON, with rounded numbers."""
        shown = ("word", "start", "end", "source", "copied")
        return {
            "translation": self.translation,
            "confidence": round(self.confidence, 3),
            "words": [
                {name: getattr(word, name) for name in shown}
                | {"confidence": round(word.confidence, 3)}
                for word in self.words
            ],
            "n_best": [{"translation": text, "score": round(s, 4)} for text, s in self.n_best],
        }

    def lines(self, number: int, as_json: bool) -> Iterator[str]:
        """Give the output for input line `number`: one line of JSON, or Moses' n-best list."""
        if as_json:
            yield json.dumps(self.record(), ensure_ascii=False)
            return
        for text, score in self.n_best:
            escaped = text.replace("|||", "&#124;" * 3)
            yield f"{number} ||| {escaped} ||| Total= {score:.4f} ||| {score:.4f}"


def _key(sentence: Sentence) -> tuple[tuple[str, type], ...]:
    return tuple((token, type(token)) for token in sentence)


class _Replay:
    """A translator that searches for a sentence once, and then writes any of its candidates."""

    def __init__(self, translator: Ranking) -> None:
        self._translator, self._count = translator, 1
        self._found: dict[tuple[tuple[str, type], ...], NBest] = {}
        self._ranks: Sequence[int] | None = None
        self.asked: Sequence[Sentence] = []

    def reset(self, count: int) -> None:
        self._found, self._count, self._ranks = {}, count, None

    def choose(self, ranks: Sequence[int] = ()) -> None:
        """Set the rank of the candidate that the next `translate` gives for each sentence.

        That call has a line's sentences. Any later one is for parts of them.
        """
        self._ranks, self.asked = ranks, []

    def candidates(self, sentence: Sentence) -> NBest:
        return self._found[_key(sentence)]

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        if new := [sentence for sentence in sentences if _key(sentence) not in self._found]:
            # A search for many may find another best than a search for one. The latter stays first.
            searches = (self._translator.n_best(new, count) for count in (1, self._count))
            for sentence, (best,), more in zip(new, *searches, strict=True):
                worse = (own for own in more if own.score <= best.score + 1e-4)
                self._found[_key(sentence)] = [
                    best,
                    *(
                        own._replace(score=min(own.score, best.score))
                        for own in worse
                        if own.tokens != best.tokens
                    ),
                ]
        ranks, self._ranks = self._ranks, None
        self.asked = self.asked if ranks is None else sentences
        chosen = zip(sentences, ranks or [0] * len(sentences), strict=True)
        return [list(self.candidates(sentence)[rank].tokens) for sentence, rank in chosen]


class Doubter:
    """A translator of lines that also gives alternatives and a confidence for each word.

    It serves one direction of a model, and is not for several threads at once.
    """

    def __init__(
        self,
        model: Model,
        source: str,
        target: str,
        beam: int | None = None,
        glossary: Glossary = NO_GLOSSARY,
    ) -> None:
        model = model.between(source, target)
        src, system = model.languages.index(source), model.system
        self._replay = _Replay(cast(Ranking, system.translator(src, beam or model.beam)))
        self._translate = model.around(self._replay, src, glossary)
        self._link, self._confirmed = linker(system, src), model.card.confirmed
        self._weights = weights_for(system.kind)
        phrase = phrase_system_in(system)
        self._kinship = phrase.cognates.share if phrase else 0.0
        self._fluency = phrase.target_models[1 - src].word_model if phrase else None
        self._ranks = [{w: n for n, w in enumerate(system.words(side))} for side in (src, 1 - src)]

    def __call__(self, lines: list[str], n_best: int = 1) -> list[Doubted]:
        """Translate each line with its doubts, and with up to `n_best` different translations."""
        if max(map(len, lines), default=0) > LONGEST_LINE:
            cause = f"a line of over {LONGEST_LINE:,} characters cannot have its doubts shown"
            raise InputError(f"{cause}; give a paragraph a line")
        # Some candidates differ only in what the raw text does not show.
        self._replay.reset(max(_RIVALS, 2 * n_best))
        self._translate(lines)  # all the searches at once
        return [self._doubted(line, n_best) for line in lines]

    def _written(self, line: str, ranks: Sequence[int] = ()) -> str:
        self._replay.choose(ranks)
        return self._translate([line])[0]

    def _doubted(self, line: str, count: int) -> Doubted:
        translation, sources = self._written(line), self._replay.asked
        candidates = list(map(self._replay.candidates, sources))
        (_, score), *others = best_choices(candidates, 2 * count)
        n_best = {translation: score}
        for ranks, score in others:
            if len(n_best) < count:
                n_best.setdefault(self._written(line, ranks), score)
        words = self._words(line, translation, sources, candidates)
        return Doubted(translation, list(words), list(n_best.items()))

    def _facts(self, source: Sentence, candidates: NBest) -> Iterator[tuple[int, Facts]]:
        """Give, for each token of the best candidate, the place of its source and its facts."""
        output, rivals = candidates[0].tokens, candidates[:_RIVALS]
        shares = np.exp([own.score - rivals[0].score for own in rivals])
        held = [set(own.tokens) for own in rivals]
        links = self._link(source, output) if source and output else ((), (), ())
        fits = (
            self._fluency.context_gains(output)
            if self._fluency
            else np.full(len(output) + 1, _USUAL_FIT)
        )
        for token, place, forward, backward, *fit in zip(
            output, *links, fits[:-1], fits[1:], strict=True
        ):
            origin = source[place] if place >= 0 else ""
            own, other = self._ranks
            facts = Facts(
                token,
                origin,
                forward,
                backward,
                other.get(token, len(other)),
                own.get(origin, len(own)),
                shares @ [token in tokens for tokens in held] / shares.sum(),
                fit[0],
                fit[1],
                isinstance(origin, Kept) or bool(signature(token)),
            )
            yield int(place), facts

    def _words(
        self, line: str, translation: str, sources: Sequence[Sentence], candidates: list[NBest]
    ) -> Iterator[Word]:
        tokens: Sentence = []
        facts, places = [], []
        for source, own in zip(sources, candidates, strict=True):
            for place, found in self._facts(source, own):
                facts.append(found)
                places.append(len(tokens) + place if place >= 0 else -1)
            tokens += source
        word_of = {n: line[start:end] for start, end, own in words_in(line, tokens) for n in own}
        context = Context(self._confirmed, self._kinship, len(facts))
        for start, end, own_tokens in words_in(translation, [found.token for found in facts]):
            word, parts = translation[start:end], [facts[n] for n in own_tokens]
            linked = sorted(places[n] for n in own_tokens)
            origins = list(dict.fromkeys(word_of[n] for n in linked if n in word_of))
            is_copied = all(part.token == part.source for part in parts) or (
                word.casefold() in map(str.casefold, origins)
            )
            features = features_of(parts, is_copied, context)
            confidence = confidence_of(features, self._weights)
            yield Word(word, start, end, origins, confidence, is_copied, features)
