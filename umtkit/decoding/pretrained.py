"""Translating with a fine-tuned pretrained encoder, which a speaker's answers can overrule."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from umtkit.data.corpus import Sentence, token_batches
from umtkit.data.pieces import NBest, Scored, joined_n_best, pieces
from umtkit.decoding.prefix_steps import GOES_ON, Columns, PrefixStepper, Required, Requirements
from umtkit.decoding.search import beam_search
from umtkit.networks.networks import DIRECTIONS
from umtkit.networks.prefix_lm import PrefixLM
from umtkit.phrase.terms import Term
from umtkit.runtime.devices import fastest_type, narrow_type, pick_device
from umtkit.text.scripts import UNSPACED_RUN
from umtkit.text.spans import Keeping, Kept, is_tag, signature, signature_for
from umtkit.threads import slices

# A speaker's answers, which are enforced because a few examples do not sway a network.

_ENDING, _SHORTEST_STEM = 2, 4  # letters


def _is_in(answer: Sentence, words: Sequence[str]) -> bool:
    """Say whether the longest word of an answer is among `words`, with any ending."""
    longest = max(answer, key=len).lower()
    stem = longest[: max(_SHORTEST_STEM, len(longest) - _ENDING)]
    return any(word.startswith(stem) for word in words)


class Answers:
    """A speaker's answers to the questions about language number `src`, to enforce on outputs."""

    def __init__(self, terms: Sequence[Term], src: int) -> None:
        self._answers: dict[tuple[str, ...], list[Sentence]] = defaultdict(list)
        for term in terms:
            if term.asked == src:
                self._answers[tuple(map(str.lower, term.side(src)))].append(term.side(1 - src))
        self._sizes = sorted(set(map(len, self._answers)), reverse=True)

    def overruling(self, source: Sentence, output: Sentence) -> Sentence | None:
        """Give the source with each answer that `output` lacks in its question's place.

        The answers are then terms, as those of a glossary are. None means that none is lacking.
        """
        if not self._answers:
            return None
        keys = ["" if isinstance(token, Kept) else token.lower() for token in source]
        words, changed, place = list(map(str.lower, output)), list[str](), 0
        while place < len(source):
            questions = (tuple(keys[place : place + size]) for size in self._sizes)
            question = next((own for own in questions if own in self._answers), ())
            answers, size = self._answers.get(question, []), max(1, len(question))
            # A whole sentence's answer is the translation itself.
            is_whole = size == len(source) and size > 1
            if any(own == output if is_whole else _is_in(own, words) for own in answers):
                answers = []
            if answers:
                changed += [token if signature(token) else Kept(token) for token in answers[-1]]
            else:
                changed += source[place : place + size]
            place += size
        is_same = changed == source and list(map(type, changed)) == list(map(type, source))
        return None if is_same else changed


# The translator and its system.

CACHED_PLACES, GPU_CACHED_PLACES = 3000, 80_000  # in a batch, with a cache in float32
SCORED_PLACES = 800
PIECE_BONUS, SPAN_BONUS = 0.9, 1.5  # nats
# The best few candidates are also judged by how well each gives its source back.
REVERSE_WEIGHT, RERANKED, RERANKED_WITHIN = 0.7, 3, 0.15
_LINKED_LETTERS, _KNOWN_PIECES = 24, 0.7
_LINKING_DEPTH = 2 / 3  # of the layer whose attention best shows a word's source


def _shortened(sentence: Sentence) -> Sentence:
    """Cut each very long token short, to keep attention affordable.

    A run of a script with no spaces is one token, and attention grows with its square.
    """
    return [
        token if len(token) <= _LINKED_LETTERS else token[:_LINKED_LETTERS] for token in sentence
    ]


class PretrainedTranslator:
    """One direction of a prefix language model, whose search keeps the source's protected spans."""

    def __init__(
        self,
        network: PrefixLM,
        src: int,
        beam: int,
        answers: Answers,
        sampler: torch.Generator | None = None,
    ) -> None:
        self._network, self._direction, self._beam = network, DIRECTIONS[src], beam
        self._answers, self._sampler, self._language = answers, sampler, 1 - src
        self._sign = signature_for(*(own.vocabulary.words for own in network.languages))
        self._requirements = Requirements(network, self._language, self._sign)
        self._columns = Columns(network, self._language, is_wary=sampler is None)
        self.max_length = 40  # tokens that `attention` is given at once

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Give each sentence's translation, without its tags, which the caller must place."""
        return [found[0].tokens for found in self.n_best(sentences, 1)]

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Give up to `count` translations of each sentence, with a speaker's answers enforced.

        A score is about a piece's mean log-probability. The caller must place any tags.
        """
        found = self._n_best(sentences, count)
        best = (own[0].tokens for own in found)
        answered = enumerate(map(self._answers.overruling, sentences, best))
        again = {number: source for number, source in answered if source}
        for number, own in zip(again, self._n_best(list(again.values()), count), strict=True):
            is_answered = all(isinstance(t, Kept) or self._sign(t) for t in again[number])
            found[number] = [Scored(again[number], 0.0)] if is_answered else own
        return found

    def _n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        cut = [list(self._parts([t for t in own if not is_tag(t)])) for own in sentences]
        sources = list(chain(*cut))
        found = iter(self._reranked(sources, self._search(sources, max(self._beam, count))))
        return [joined_n_best([next(found) for _ in parts], count) for parts in cut]

    def _parts(self, sentence: Sentence) -> Iterator[Sentence]:
        """Cut a sentence until the encoder has room for each part."""
        size, room = len(self._network.spelling.ids(sentence)), self._network.longest_source
        if size <= room:
            yield from [sentence] if sentence else []
        elif len(sentence) > 1:
            for part in pieces(sentence, max(1, len(sentence) * room // size)):
                yield from self._parts(part)
        elif len(token := sentence[0]) > 1:  # a run of a script that has no spaces
            for letters in slices(len(token), max(1, len(token) * room // size)):
                yield from self._parts([token[letters]])
        else:
            yield sentence

    @torch.inference_mode()
    def _search(self, sources: Sequence[Sentence], beam: int) -> list[NBest]:
        network, found = self._network, dict[int, NBest]()
        lengths = [len(network.source_ids(source)) for source in sources]
        room = CACHED_PLACES if network.device.type == "cpu" else GPU_CACHED_PLACES
        room *= 4 // narrow_type(network.device).itemsize
        bonuses = (0.0, 0.0) if self._sampler else (PIECE_BONUS, SPAN_BONUS)
        for batch in token_batches(lengths, room // (1 + 2 * beam)):
            chosen = [sources[n] for n in batch]
            required = list(map(self._requirements.of, chosen))
            spans = [sum(len(span.pieces) for span in own) for own in required]
            most = [max(2 * lengths[n] + 8, own + 8) for n, own in zip(batch, spans, strict=True)]
            limits = torch.tensor(most, device=network.device)
            stepper = PrefixStepper(
                network, self._language, self._columns, chosen, required, limits, beam, bonuses
            )
            results = beam_search(stepper, limits, beam, self._sampler)
            for n, own, hypotheses in zip(batch, required, results, strict=True):
                bonus = bonuses[1] * len({span.group for span in own})
                texts = [
                    Scored(self._tokens(ids, own), (score - bonus) / (len(ids) + 1) - bonuses[0])
                    for ids, score in hypotheses
                ]
                ranked = sorted((text for text in texts if text.tokens), key=lambda t: -t.score)
                found[n] = ranked or [Scored(sources[n], 0.0)]  # better copied than lost
        return [found[n] for n in range(len(sources))]

    @torch.inference_mode()
    def _reranked(self, sources: Sequence[Sentence], found: list[NBest]) -> Iterator[NBest]:
        """Rerank the best few candidates by how well each gives its source back.

        A candidate that drops or invents something makes its source less likely.
        """
        rivals = [
            [own for own in texts[:RERANKED] if own.score >= texts[0].score - RERANKED_WITHIN]
            for texts in found
        ]
        pairs = [
            (own.tokens, source)
            for source, texts in zip(sources, rivals, strict=True)
            for own in (texts if len(texts) > 1 else ())
        ]
        reverse = iter(self._mean_log_probs(pairs).tolist())
        for texts, close in zip(found, rivals, strict=True):
            gains = [next(reverse) for _ in close] if len(close) > 1 else [0.0]
            judged = [
                Scored(own.tokens, own.score + REVERSE_WEIGHT * (gain - gains[0]))
                for own, gain in zip(close, gains, strict=True)
            ]
            judged.sort(key=lambda own: -own.score)
            yield judged + [Scored(t, min(s, judged[-1].score)) for t, s in texts[len(close) :]]

    def _mean_log_probs(self, pairs: Sequence[tuple[Sentence, Sentence]]) -> np.ndarray:
        """Score translations in the other direction, by the piece."""
        network, scores = self._network, np.zeros(len(pairs))
        room = SCORED_PLACES if network.device.type == "cpu" else GPU_CACHED_PLACES
        for batch in token_batches([network.places_for(*pair) for pair in pairs], room):
            inputs, targets = zip(*(pairs[n] for n in batch), strict=True)
            sums = network.score(inputs, targets, self._direction[::-1]).sum(1).cpu().numpy()
            scores[batch] = sums / [len(network.spelling.ids(own)) + 1 for own in targets]
        return scores

    def _tokens(self, columns: list[int], required: Sequence[Required]) -> Sentence:
        """Turn the columns that a search chose into tokens.

        A span is written as it was read, whatever the encoder's pieces make of it.
        """
        listed, network = self._columns.listed, self._network
        stretches: list[tuple[Required | None, list[int]]] = [(None, [])]
        for column in columns:
            if column >= len(listed):
                stretches.append((required[column - len(listed)], []))
            elif column != GOES_ON:
                stretches[-1][1].append(listed[column])
        tokens: Sentence = []
        for span, ids in stretches:
            before = list(span.pieces[-1:]) if span else []
            words = network.tokens_of(before + ids, self._language)
            if span:
                ending = network.spelling.token_of(before + ids[: words.pop(0)[0].stop - 1])
                ending = ending.removeprefix(network.spelling.token_of(before))
                last = span.tokens[-1]
                tokens += [*span.tokens[:-1], last + ending if ending else last]
            tokens += filter(None, (word for _, word in words))
        return tokens

    @torch.inference_mode()
    def token_probs(self, source: Sentence, target: Sentence) -> np.ndarray:
        """Give the probability of each target token, given the source and the tokens before it."""
        scores = self._network.score([_shortened(source)], [_shortened(target)], self._direction)
        return scores[0, : len(target)].exp().cpu().numpy()

    @torch.inference_mode()
    def attention(self, source: Sentence, target: Sentence) -> np.ndarray:
        """Give how much each target word looks at each source word, in one of the upper layers."""
        network, layers = self._network, list[Tensor]()
        source, target = _shortened(source), _shortened(target)
        network.log_probs(
            [source], [target], self._language, record=lambda own: layers.append(own[0].mean(0))
        )
        own, other = (
            [0, *accumulate(len(network.spelling.pieces_of(token)) for token in side)]
            for side in (source, target)
        )
        weights = layers[int(_LINKING_DEPTH * len(layers))].float().cpu().numpy()
        written = weights[own[-1] + 2 :][: other[-1], 1 : own[-1] + 1]
        sums = np.add.reduceat(np.add.reduceat(written, own[:-1], 1), other[:-1], 0)
        # Heads that have nothing to look for rest on punctuation.
        are_words = ([any(map(str.isalnum, token)) for token in side] for side in (target, source))
        sums *= np.where(np.equal.outer(*are_words), 1, 1e-3)
        return sums / sums.sum(1, keepdims=True).clip(1e-9)


class _Words(Collection[str]):
    """A language's words. A run of a script with no spaces counts if its pieces are known."""

    def __init__(self, network: PrefixLM, side: int) -> None:
        self._language, self._spelling = network.languages[side], network.spelling

    def __contains__(self, word: object) -> bool:
        if isinstance(word, str) and UNSPACED_RUN.fullmatch(word):
            pieces = self._spelling.pieces_of(word)
            is_known = np.isin(pieces, self._language.pieces[self._language.is_free])
            return bool(is_known.mean() > _KNOWN_PIECES)
        return word in self._language.vocabulary.index

    def __iter__(self) -> Iterator[str]:
        return iter(self._language.vocabulary.words)

    def __len__(self) -> int:
        return len(self._language.vocabulary)


@dataclass(frozen=True, eq=False)
class PretrainedSystem:
    """The kind of model that is a pretrained encoder, fine-tuned to translate both ways."""

    kind: ClassVar[str] = "pretrained"
    keeps: ClassVar[Keeping] = Keeping.ALL_BUT_TAGS
    lexicons: ClassVar[None] = None
    network: PrefixLM
    answers: Sequence[Term] = ()  # a speaker's, which overrule the network

    @cached_property
    def _searched(self) -> PrefixLM:
        """The network in the form that searches fastest on its device.

        It is made at the first search, so after more training, make a new system.
        """
        return self.network.for_search(fastest_type(self.network.device))

    def translator(self, src: int, beam: int) -> PretrainedTranslator:
        """Give a beam search from language number `src`."""
        return PretrainedTranslator(self._searched, src, beam, Answers(self.answers, src))

    def sampler(self, src: int, seed: int) -> PretrainedTranslator:
        """Give a translator from language `src` that draws each piece by its probability."""
        generator = torch.Generator(self.network.device).manual_seed(seed)
        return PretrainedTranslator(self._searched, src, 1, Answers(self.answers, src), generator)

    def words(self, side: int) -> Collection[str]:
        """Give the words that the network knows of language number `side`."""
        return _Words(self.network, side)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the network's files, and return its settings with the speaker's answers."""
        return self.network.save(folder) | {"answers": self.answers}

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self:
        """Read the saved network onto a device, together with the speaker's answers."""
        network = PrefixLM.load(folder, settings).to(pick_device(device))
        return cls(network, [Term(*own) for own in settings["answers"]])
