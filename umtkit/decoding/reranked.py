"""Choosing among the candidates of a phrase system and of a network."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from umtkit.config import Settings, setting, updated
from umtkit.data.corpus import Sentence
from umtkit.data.pieces import NBest, Scored, in_pieces, n_best_in_pieces
from umtkit.data.texts import WAYS
from umtkit.decoding.conserving import conserves
from umtkit.decoding.neural import NeuralSystem
from umtkit.lexicon.files import Lexicon
from umtkit.phrase.system import PhraseSystem
from umtkit.phrase.table import LONGEST_PHRASE
from umtkit.text.spans import Keeping, has_tags, signature_for


@dataclass(frozen=True)
class RerankWeights(Settings):
    """The weights that rank one direction's candidates, and how many each system offers."""

    forward: float = setting(1.0, "Weight of the network's score")
    reverse: float = setting(1.0, "Of the source, given the candidate: it punishes omissions")
    language_model: float = setting(0.8, "Of the n-gram model's score")
    phrase_candidate: float = setting(1.5, "Bonus for being one of the phrase system's")
    word_bonus: float = setting(0.0, "Bonus for each word; training sets it", low=-100)
    # Scoring is most of the time, and five times as many candidates gained 0.15 BLEU.
    phrase_share: float = setting(0.2, "The phrase system's candidates, for each place of the beam")
    network_share: float = setting(0.4, "The network's; each system has one at least")

    def vector(self) -> np.ndarray:
        """Give the weights in the order of the columns of `Candidates.features`."""
        scores = self.forward, self.reverse, self.language_model
        return np.array([*scores, self.phrase_candidate, self.word_bonus])


# A model folder of format 1 does not store its shares, which were these.
_FORMAT_1 = RerankWeights(phrase_share=1.6, network_share=1.0)


class Candidates(NamedTuple):
    """The rival translations of one sentence, with the features that rank them."""

    texts: list[Sentence]
    features: np.ndarray  # [texts, weights]

    def best(self, weights: RerankWeights) -> Sentence:
        """Give the translation with the highest weighted score."""
        return self.texts[int((self.features @ weights.vector()).argmax())]

    def ranked(self, weights: RerankWeights) -> NBest:
        """Give all the translations with their weighted scores, best first."""
        scored = map(Scored, self.texts, (self.features @ weights.vector()).tolist())
        return sorted(scored, key=lambda own: -own.score)


class Reranker:
    """A translator that pools a phrase system's and a network's candidates, and picks the best."""

    def __init__(self, system: "RerankedSystem", src: int, beam: int) -> None:
        self._weights = weights = system.weights[src]
        self._count = max(1, round(weights.phrase_share * beam))
        self._phrase = system.phrase.translator(src, beam)
        width = max(1, round(weights.network_share * beam))
        self._forward, self._reverse = (system.neural.translator(n, width) for n in (src, 1 - src))
        self._language_model = system.phrase.target_models[1 - src].word_model
        self._words = [system.phrase.target_models[side].vocabulary for side in (src, 1 - src)]
        self._well_known = system.phrase.settings.omissions.well_known
        self._word_probs = system.phrase.word_probs[src]
        self._answers: dict[str, set[str]] = defaultdict(set)  # by a question's rarest token
        for term in (term for term in system.phrase.terms if term.asked == src):
            sides = term.side(src), term.side(1 - src)
            if len(sides[0]) <= LONGEST_PHRASE:
                question, answer = (
                    max(own, key=words.index.__getitem__)
                    for own, words in zip(sides, self._words, strict=True)
                )
                self._answers[question].add(answer)
        self._sign = signature_for(*(vocabulary.words for vocabulary in self._words))

    def _faithful(self, source: Sentence, texts: list[Sentence]) -> list[Sentence]:
        """Keep those of the network's candidates that lose nothing of the source.

        Unlike the phrase decoder, a network may lose a rare word or a span, or move a tag.
        """
        needed = [self._counterparts(word) for word in source if word.isalpha()]
        return [
            text
            for text in ([] if has_tags(source) else texts)
            if conserves(source, text, self._sign)
            and not any(words.isdisjoint(text) for words in needed if words)
        ]

    def _counterparts(self, word: str) -> set[str]:
        """Give the words of which a translation must have one for `word`; empty if any will do.

        They are a speaker's answers or, for a poorly known word, itself and its lexicon's
        candidates.
        """
        if word in self._answers:
            return self._answers[word]
        src, tgt = self._words
        if (row := src.index.get(word)) is None:
            return {word}
        if src.counts[row] >= self._well_known:
            return set()
        start, end = self._word_probs.indptr[row : row + 2]
        return {word, *(tgt.words[column] for column in self._word_probs.indices[start:end])}

    def candidates(self, sentences: Sequence[Sentence], fewest: int = 1) -> list[Candidates]:
        """Pool both systems' translations of each sentence, and compute their features.

        The phrase system is asked for at least `fewest`.
        """
        by_phrases = self._phrase.candidates(sentences, max(fewest, self._count))
        by_network = list(map(self._faithful, sentences, self._forward.candidates(sentences)))
        groups = [
            [list(text) for text in dict.fromkeys(map(tuple, first + second))]
            for first, second in zip(by_phrases, by_network, strict=True)
        ]
        owners = [number for number, group in enumerate(groups) for _ in group]
        sources = [sentences[owner] for owner in owners]
        texts = [text for group in groups for text in group]
        columns = [
            self._forward.score(sources, texts),
            self._reverse.score(texts, sources),
            self._language_model.score(texts),
            np.array([text in by_phrases[n] for n, text in zip(owners, texts, strict=True)]),
            np.array([len(text) for text in texts]),
        ]
        features = np.split(np.stack(columns, axis=1), np.cumsum(list(map(len, groups)), dtype=int))
        return list(map(Candidates, groups, features))

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Give each sentence's best candidate. One too long for the network is done in pieces."""

        def best(short: Sequence[Sentence]) -> list[Sentence]:
            return [candidates.best(self._weights) for candidates in self.candidates(short)]

        return in_pieces(best, sentences, self._forward.max_length)

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Give up to `count` candidates for each sentence, best first by weighted score."""

        def ranked(short: Sequence[Sentence]) -> list[NBest]:
            return [
                candidates.ranked(self._weights) for candidates in self.candidates(short, count)
            ]

        return n_best_in_pieces(ranked, sentences, self._forward.max_length, count)


@dataclass(frozen=True, eq=False)
class RerankedSystem:
    """The kind of model that joins a phrase system and a network, with weights for each way."""

    kind: ClassVar[str] = "reranked"
    keeps: ClassVar[Keeping] = Keeping.ALL
    phrase: PhraseSystem
    neural: NeuralSystem
    weights: Sequence[RerankWeights]

    @property
    def lexicons(self) -> tuple[Lexicon, Lexicon]:
        """The phrase system's lexicons, one for each direction."""
        return self.phrase.lexicons

    def translator(self, src: int, beam: int) -> Reranker:
        """Give a reranker from language `src`, whose two searches each take a share of `beam`."""
        return Reranker(self, src, beam)

    def words(self, side: int) -> Collection[str]:
        """Give the tokens that the phrase system knows of language number `side`."""
        return self.phrase.words(side)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write each system into a subfolder, and return their settings and the weights."""
        parts = {part.kind: part.save(folder / part.kind) for part in (self.phrase, self.neural)}
        return parts | dict(zip(WAYS, map(asdict, self.weights), strict=True))

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self:
        """Read both systems and the weights that `save` stored."""
        return cls(
            PhraseSystem.load(folder / "phrase", settings["phrase"], device),
            NeuralSystem.load(folder / "neural", settings["neural"], device),
            [updated(_FORMAT_1, settings[way]) for way in WAYS],
        )
