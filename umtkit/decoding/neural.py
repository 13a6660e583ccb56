"""Translating and scoring with a network, in batches."""

from collections.abc import Collection, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor

from umtkit.data.corpus import Sentence, token_batches
from umtkit.data.pieces import NBest, Scored, in_pieces, n_best_in_pieces
from umtkit.decoding.engine import Engine
from umtkit.decoding.search import Hypothesis, beam_search, length_limit
from umtkit.networks.networks import DIRECTIONS, Networks
from umtkit.networks.seq2seq import Direction, EncoderDecoder
from umtkit.runtime.devices import pick_device
from umtkit.text.spans import Keeping

BATCH_TOKENS = 3000
GPU_BATCH_TOKENS = 24_000  # a step's launch costs the same however few sentences it has


def length_limits(sources: Sequence[Sentence], device: torch.device) -> Tensor:
    """Give the most tokens that the translation of each source may have."""
    return torch.tensor([length_limit(len(source)) for source in sources], device=device)


class NetworkStepper:
    """An encoder-decoder's state for a batch of sources, as `beam_search` steps through it."""

    def __init__(
        self, network: EncoderDecoder, sources: Sequence[Sentence], direction: Direction
    ) -> None:
        self._network = network
        self._direction = direction
        self._context, self._state = network.start(sources, direction)

    def step(self, previous: Tensor) -> tuple[Tensor, Tensor]:
        """Feed the decoder the ids `previous`, and give the next log-probabilities and word ids."""
        logits, self._state = self._network.advance(
            previous.reshape(-1, 1), self._context, self._state, self._direction
        )
        return self._network.choices(logits, self._context)

    def keep(self, sentences: Tensor, hypotheses: Tensor) -> None:
        """Cut the decoder's state down to these sentences and, within each, these hypotheses."""
        before = len(self._context[0])
        rows = (sentences[:, None] * (len(self._state[0]) // before) + hypotheses).flatten()
        self._state = tuple(part.index_select(0, rows) for part in self._state)
        if len(sentences) < before:
            self._context = tuple(part.index_select(0, sentences) for part in self._context)


class NeuralTranslator:
    """One direction of an encoder-decoder, which searches, samples and scores in batches."""

    def __init__(
        self,
        network: EncoderDecoder,
        direction: Direction,
        beam: int,
        sampler: torch.Generator | None = None,
        halved: bool = False,
        engine: Engine | None = None,
    ) -> None:
        """Set up a beam search or, with `sampler`, sampling.

        `halved` searches on a CPU with products in bfloat16: good enough to train on.
        """
        self._halved, self._engine = halved, engine
        self._network = network
        self._direction = direction
        self._beam = beam
        self._sampler = sampler
        self.max_length = network.settings.max_length

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Give each sentence's translation. One too long for the network is done in pieces."""

        def best(short: Sequence[Sentence]) -> list[Sentence]:
            return [found[0].tokens for found in self._search(short, self._beam, scored=False)]

        return in_pieces(best, sentences, self.max_length)

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Give up to `count` translations of each sentence, scored by mean log-probability."""
        search = partial(self._search, beam=max(self._beam, count))
        return n_best_in_pieces(search, sentences, self.max_length, count)

    def candidates(self, sentences: Sequence[Sentence]) -> list[list[Sentence]]:
        """Give up to `beam` translations of each sentence, best first."""
        return [[own.tokens for own in found] for found in self._search(sentences, self._beam)]

    def _search(self, sentences: Sequence[Sentence], beam: int, scored: bool = True) -> list[NBest]:
        engine, results = self._engine, []
        found = (
            engine.search(sentences, beam, scored) if engine else self._by_torch(sentences, beam)
        )
        for source, hypotheses in zip(sentences, found, strict=True):
            words = partial(self._network.target_words, source=source, direction=self._direction)
            texts = [Scored(words(ids), score / (len(ids) + 1)) for ids, score in hypotheses]
            # A word is better copied than lost.
            results.append([text for text in texts if text.tokens] or [Scored(source, 0.0)])
        return results

    @torch.no_grad()  # in inference mode, each step would convert the weights anew
    def _by_torch(self, sentences: Sequence[Sentence], beam: int) -> list[list[Hypothesis]]:
        network, found = self._network.eval(), dict[int, list[Hypothesis]]()
        lengths = [len(sentence) + 1 for sentence in sentences]
        tokens = BATCH_TOKENS if network.device.type == "cpu" else GPU_BATCH_TOKENS
        with torch.autocast("cpu", torch.bfloat16) if self._halved else nullcontext():
            for batch in token_batches(lengths, int(tokens / beam**0.5)):
                sources = [sentences[position] for position in batch]
                limits = length_limits(sources, network.device)
                stepper = NetworkStepper(network, sources, self._direction)
                found |= zip(batch, beam_search(stepper, limits, beam, self._sampler), strict=True)
        return [found[position] for position in range(len(sentences))]

    @torch.inference_mode()
    def score(self, sources: Sequence[Sentence], targets: Sequence[Sentence]) -> np.ndarray:
        """Give the log-probability of each target, given its source."""
        network = self._network.eval()
        scores = np.zeros(len(sources))
        lengths = [max(len(s), len(t)) + 1 for s, t in zip(sources, targets, strict=True)]
        for batch in token_batches(lengths, BATCH_TOKENS // 2):
            pairs = [sources[n] for n in batch], [targets[n] for n in batch]
            scores[batch] = network.score(*pairs, self._direction).double().sum(1).cpu().numpy()
        return scores

    @torch.inference_mode()
    def token_probs(self, source: Sentence, target: Sentence) -> np.ndarray:
        """Give the probability of each target token, given the source and the tokens before it."""
        scores = self._network.eval().score([source], [target], self._direction)
        return scores[0, : len(target)].exp().float().cpu().numpy()

    def attention(self, source: Sentence, target: Sentence) -> np.ndarray:
        """Give the last layer's attention weights, [target words, source words].

        Those of a language tag and of the sentences' ends are left out.
        """
        steps: list[Tensor] = []
        with self._network.decoder(self._direction[1]).watch(steps.append):
            self.score([source], [target])
        return torch.cat(steps, dim=1)[0, :-1, -len(source) - 1 : -1].cpu().numpy()


@dataclass(frozen=True, eq=False)
class NeuralSystem:
    """The kind of model that translates with encoder-decoder networks alone."""

    kind: ClassVar[str] = "neural"
    keeps: ClassVar[Keeping] = Keeping.NONE
    lexicons: ClassVar[None] = None
    networks: Networks
    halved: bool = False
    is_trained: bool = False  # so its weights no longer change

    def translator(self, src: int, beam: int) -> NeuralTranslator:
        """Give a beam search from language `src`, in CTranslate2 where that can be used."""
        network, direction = self.networks.serving(DIRECTIONS[src]), DIRECTIONS[src]
        engine = Engine.of(network, direction) if self.is_trained else None
        return NeuralTranslator(network, direction, beam, halved=self.halved, engine=engine)

    def sampler(self, src: int, seed: int) -> NeuralTranslator:
        """Give a translator from language `src` that draws each word by its probability."""
        network = self.networks.serving(DIRECTIONS[src])
        generator = torch.Generator(network.device).manual_seed(seed)
        return NeuralTranslator(network, DIRECTIONS[src], 1, generator)

    def renumbered(self, order: list[int]) -> Self:
        """Give the system whose language n is this one's `order[n]`."""
        return replace(self, networks=self.networks.renumbered(order))

    def words(self, side: int) -> Collection[str]:
        """Give the tokens that the networks know of language number `side`."""
        vocabularies = self.networks.vocabularies  # just one, if it is joint
        return vocabularies[side % len(vocabularies)].index

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the networks' files, and return the settings that `load` needs."""
        return self.networks.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self:
        """Read the saved networks onto a device, as a system that will not be trained further."""
        return cls(Networks.load(folder, settings).to(pick_device(device)), is_trained=True)
