"""A network for one direction that writes frequent words itself, and points at the rest.

Each source word offers a few candidates from a lexicon; an unknown one offers a copy of itself.
One softmax covers the frequent words and these slots, and a word's probability is the sum over
the places that hold it. That is much cheaper than a softmax over all words, and gets rare words
right from the first steps. Matching the output against the slots also shows, with no recurrence,
which source words are already translated.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.networks.layers import (
    EOS,
    FIRST_WORD,
    IMPOSSIBLE,
    PAD,
    UNK,
    Context,
    NetworkSettings,
    State,
    WordTable,
    by_sentence,
)
from umtkit.networks.seq2seq import Direction, EncoderDecoder


class _Offers(NamedTuple):
    """The part of the context that is about the slots: `candidates` for each source position."""

    memory: Tensor  # [sentences, length, dim]
    shares: Tensor  # [sentences, length]: 1 / length, and 0 at padding
    words: Tensor  # [sentences, slots]
    probs: Tensor  # [sentences, slots], by the lexicon
    vectors: Tensor  # [sentences, slots, dim]
    bias: Tensor  # [sentences, slots]
    homes: Tensor  # [sentences, slots]: the first column that holds the slot's word


_OFFERS = len(_Offers._fields)


class LexicalSeq2Seq(EncoderDecoder):
    """An encoder-decoder that writes frequent words, and a lexicon's candidates for its source.

    A copy of a word that the target vocabulary lacks has the id `size + source position`.
    """

    offered: Tensor
    offered_probs: Tensor

    def __init__(
        self,
        settings: NetworkSettings,
        tables: Sequence[WordTable],
        direction: Direction,
        offered: np.ndarray,
        offered_probs: np.ndarray,
    ) -> None:
        """Make the network for one direction, with the candidates of each source word.

        `offered` [source ids, candidates] has target ids, and PAD where it has none.
        """
        super().__init__(settings, tables)
        self.register_buffer("offered", torch.from_numpy(offered).long())
        self.register_buffer("offered_probs", torch.from_numpy(offered_probs).float())
        self.source_table, self.target_table = direction
        size = tables[direction[1]].size
        self.frequent = min(size, FIRST_WORD + settings.frequent_words)
        self.frequent_bias = nn.Parameter(torch.zeros(self.frequent))
        self.guide = nn.Linear(2 * settings.dim, settings.dim, bias=False)
        self.pointer = nn.Linear(settings.dim, settings.dim)
        self.slot_bias = nn.Linear(settings.dim, 1)
        self.lexicon_weight = nn.Parameter(torch.tensor(1.0))
        # Weighs four features of a source word: whether it is translated already, and whether it
        # is, follows or precedes the word that was translated last.
        self.position_weights = nn.Linear(settings.dim, 4)

    def _copy_id(self, token: str, source: Sentence) -> int:
        table = self.tables[self.target_table]
        word = table.vocabulary.index.get(token)
        if word is not None:
            return FIRST_WORD + word
        return table.size + source.index(token) if token in source else UNK

    def start(self, sources: Sequence[Sentence], direction: Direction) -> tuple[Context, State]:
        """Encode a batch and fill its slots, with no source word covered yet."""
        ids = self.source_ids(sources, self.source_table)
        words, probs = self.offered[ids], self.offered_probs[ids]
        for row, position in (ids == UNK).nonzero().tolist():
            words[row, position, 0] = self._copy_id(sources[row][position], sources[row])
            probs[row, position, 0] = 1
        memory, mask = self.encode(ids, self.source_table)
        bias = self.lexicon_weight * probs.clamp(min=1e-6).log() + self.slot_bias(memory)
        words, probs = words.flatten(1), probs.flatten(1)
        first_slots = (words[:, :, None] == words[:, None]).byte().argmax(2)
        offers = _Offers(
            memory,
            (mask / mask.sum(1, keepdim=True)).to(memory.dtype),
            words,
            probs,
            self.tables[self.target_table](words),
            bias.flatten(1).masked_fill(words == PAD, IMPOSSIBLE),
            words.where(words < self.frequent, self.frequent + first_slots),
        )
        context, state = self.decoder(self.target_table).start(memory, mask)
        return (*offers, *context), (torch.zeros_like(offers.shares), *state)

    def advance(
        self, previous: Tensor, context: Context, state: State, direction: Direction
    ) -> tuple[Tensor, State]:
        """Give the logits [hypotheses, time, frequent words + slots], and the next state."""
        offers = _Offers(*context[:_OFFERS])
        sentences, length, dim = offers.memory.shape
        hypotheses, time = previous.shape

        # Where each previous word came from, and how much of each source word is covered.
        matches = previous.reshape(sentences, -1, 1) == offers.words[:, None]
        origin = (matches * offers.probs[:, None]).view(hypotheses, time, length, -1).sum(3)
        origin = origin / (origin.sum(2, keepdim=True) + 0.05)
        covered = state[0][:, None] + origin.cumsum(1)
        origin, done = by_sentence(origin, sentences), by_sentence(covered, sentences).clamp(max=1)
        left = (1 - done) * offers.shares[:, None]
        seen = torch.cat([origin @ offers.memory, 2 * left @ offers.memory], dim=2)
        table, decoder = self.tables[self.target_table], self.decoder(self.target_table)
        guided = self.embed(previous, table) + self.guide(seen).view(-1, time, dim)
        hidden, decoder_state = decoder(guided, context[_OFFERS:], state[1:])
        hidden = by_sentence(self.dropout(hidden), sentences)

        near = nn.functional.pad(origin, (1, 1))
        features = torch.stack([done, origin, near[..., :-2], near[..., 2:]], dim=3)
        pointed = self.pointer(hidden) @ offers.memory.mT / dim**0.5
        pointed = pointed + (features * self.position_weights(hidden)[:, :, None]).sum(3)
        slots = torch.baddbmm(offers.bias[:, None], hidden, offers.vectors.mT)
        slots = (slots.unflatten(2, (length, -1)) + pointed[..., None]).flatten(2)
        bias = self.frequent_bias.clone()
        bias[:EOS] = IMPOSSIBLE
        frequent = table(torch.arange(self.frequent, device=self.device))
        logits = torch.cat([nn.functional.linear(hidden, frequent, bias), slots], dim=2)
        return logits.view(hypotheses, time, -1).to(bias.dtype), (covered[:, -1], *decoder_state)

    def log_probs_of(
        self, ids: Tensor, logits: Tensor, context: Context, direction: Direction
    ) -> Tensor:
        """Give the log-probabilities of `ids`, each summed over the columns that hold its word.

        A word that is on offer nowhere gets an equal share of UNK's probability.
        """
        words = _Offers(*context[:_OFFERS]).words
        wanted = ids.reshape(len(words), -1, 1)
        in_slot = wanted == words[:, None]
        is_frequent = wanted < self.frequent
        missing = (~is_frequent & ~in_slot.any(2, keepdim=True)) | (wanted == UNK)
        slot_columns = torch.arange(words.shape[1], device=self.device) + self.frequent
        columns = torch.cat([wanted.where(is_frequent, UNK), slot_columns.expand_as(in_slot)], 2)
        log_probs = by_sentence(logits, len(words)).log_softmax(2).gather(2, columns)
        counted = torch.cat([is_frequent | missing, in_slot], dim=2)
        total = log_probs.masked_fill(~counted, IMPOSSIBLE).logsumexp(2)
        others = max(1, self.tables[self.target_table].size - self.frequent)
        return (total - missing[..., 0] * math.log(others)).view_as(ids)

    def choices(self, logits: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """Give one step's log-probabilities [sentences, beam, columns] and the columns' ids.

        A word's whole probability goes to the first column that holds it, and UNK is ruled out.
        """
        offers = _Offers(*context[:_OFFERS])
        words, homes = offers.words, offers.homes
        probs = by_sentence(logits, len(words)).softmax(2)
        offered = probs[..., self.frequent :].clone()
        probs[..., self.frequent :] = 0
        probs.scatter_add_(2, homes[:, None].expand_as(offered), offered)
        probs[..., UNK] = 0
        frequent = torch.arange(self.frequent, device=self.device).expand(len(words), -1)
        return probs.log().clamp_(min=IMPOSSIBLE), torch.cat([frequent, words], dim=1)

    def target_ids(self, target: Sentence, source: Sentence, direction: Direction) -> list[int]:
        """Give a translation's ids, with a copy's id for an unknown word that `source` has."""
        ids = self.tables[self.target_table].ids(target)
        return [
            self._copy_id(target[n], source) if id_ == UNK else id_ for n, id_ in enumerate(ids)
        ]

    def target_words(self, ids: list[int], source: Sentence, direction: Direction) -> Sentence:
        """Give the words of these ids, taking each copy from its position in `source`."""
        table = self.tables[self.target_table]
        size, words = table.size, table.vocabulary.words
        return [words[id_ - FIRST_WORD] if id_ < size else source[id_ - size] for id_ in ids]
