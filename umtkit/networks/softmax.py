"""Networks that score a whole vocabulary at each step, so that one serves all directions.

Each language has its own vocabulary, or all share one and a tag names the language to write.
"""

from collections.abc import Sequence
from typing import Any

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
from umtkit.text.vocabulary import Vocabulary


class _LogProbs(torch.autograd.Function):
    """A log-softmax and a gather, whose gradient needs no new tensor as large as the logits."""

    @staticmethod
    def forward(ctx: Any, logits: Tensor, ids: Tensor) -> Tensor:
        probs = logits.softmax(2)
        ctx.save_for_backward(probs, ids)
        # The normalizer comes from the likeliest word, as a rare one's probability may round to 0.
        normalizer = logits.amax(2, keepdim=True) - probs.amax(2, keepdim=True).log()
        return logits.gather(2, ids) - normalizer

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        probs, ids = ctx.saved_tensors
        return probs.mul_(-gradient).scatter_add_(2, ids, gradient), None


class SoftmaxSeq2Seq(EncoderDecoder):
    """An encoder-decoder with a softmax over all words of the language that it writes.

    Each word table has its own start symbol, which tells a shared decoder the language.
    """

    def __init__(self, settings: NetworkSettings, tables: Sequence[WordTable]) -> None:
        super().__init__(settings, tables)
        self.biases = nn.ParameterList(torch.zeros(table.size) for table in tables)
        self._written = self._scored = self.tables
        if settings.embeddings == "frozen":
            self.words.requires_grad_(False)
            # The special symbols must match, or the encoder could tell the language by its EOS.
            tables[1].rows[:FIRST_WORD] = tables[0].rows[:FIRST_WORD]
            self._written = [table.like(settings.dim) for table in tables]
            self._scored = [table.like(settings.output_width) for table in tables]
            self.decoder_words = nn.ModuleList([*self._written, *self._scored])
        if settings.init_range:
            for weights in self.parameters():
                if weights.requires_grad:
                    nn.init.uniform_(weights, -settings.init_range, settings.init_range)

    def start(self, sources: Sequence[Sentence], direction: Direction) -> tuple[Context, State]:
        """Encode a batch, and start the target language's decoder on it."""
        src, tgt = direction
        return self.decoder(tgt).start(*self.encode(self.source_ids(sources, src), src))

    def advance(
        self, previous: Tensor, context: Context, state: State, direction: Direction
    ) -> tuple[Tensor, State]:
        """Give the logits [hypotheses, time, target ids] after `previous`, and the next state."""
        tgt = direction[1]
        hidden, state = self.decoder(tgt)(self.decoder_inputs(previous, tgt), context, state)
        weight, bias = self.output_layer(tgt)
        logits = nn.functional.linear(hidden, weight, bias)
        return logits.to(bias.dtype), state  # bfloat16 is too coarse for a softmax

    def decoder_inputs(self, previous: Tensor, language: int) -> Tensor:
        """Embed the ids `previous` [hypotheses, time] for the decoder: [hypotheses, time, dim]."""
        return self.embed(previous, self._written[language])

    def output_layer(self, language: int) -> tuple[Tensor, Tensor]:
        """Give the weights [ids, width] and biases [ids] that score words, barring PAD and BOS."""
        bias = self.biases[language].clone()
        bias[:EOS] = IMPOSSIBLE
        return self._scored[language].rows, bias

    def log_probs_of(
        self, ids: Tensor, logits: Tensor, context: Context, direction: Direction
    ) -> Tensor:
        """Give the log-probabilities of `ids` [hypotheses, time] under a softmax of `logits`."""
        return _LogProbs.apply(logits, ids[..., None])[..., 0]

    def choices(self, logits: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """Give one step's log-probabilities [sentences, beam, ids] and the ids [sentences, ids]."""
        log_probs = by_sentence(logits, len(context[0])).log_softmax(2)
        words = torch.arange(logits.shape[2], device=logits.device)
        return log_probs, words.expand(len(log_probs), -1)

    def target_ids(self, target: Sentence, source: Sentence, direction: Direction) -> list[int]:
        """Give a translation's ids and its end, with UNK for a word outside the vocabulary."""
        return self.tables[direction[1]].ids(target)

    def target_words(self, ids: list[int], source: Sentence, direction: Direction) -> Sentence:
        """Give the words of these ids; each UNK takes the source's next unknown word, if any."""
        known = self.tables[direction[0]].vocabulary.index
        unknown = (token for token in source if token not in known)
        words = self.tables[direction[1]].vocabulary.words
        chosen = (next(unknown, "") if id_ == UNK else words[id_ - FIRST_WORD] for id_ in ids)
        return [word for word in chosen if word]


# One network and one vocabulary for any number of languages (Johnson et al. 2017).

UNSEEN_COUNT = 0.001  # the count that a language is given of a token that only others use


class TaggedSeq2Seq(SoftmaxSeq2Seq):
    """A multilingual network in which a tag at the start of the source names the language to write.

    If French only ever becomes English, a network learns to ignore that tag after French. So by
    default the decoder reads it too, at each step, and favours that language's tokens.
    """

    priors: Tensor

    def __init__(self, settings: NetworkSettings, table: WordTable, languages: int) -> None:
        super().__init__(settings, [table] * languages)
        self.tags = nn.Parameter(torch.randn(languages, settings.dim))
        self.register_buffer("priors", torch.zeros(languages, table.size))

    def favour(self, vocabularies: Sequence[Vocabulary]) -> None:
        """Give each token the log of each language's share in its uses, as a fixed bias.

        The network's states then need not tell the languages apart.
        """
        words = self.tables[0].vocabulary.words
        counts = np.array([np.append(v.counts, 0)[v.encode(words)] for v in vocabularies])
        rates = (counts + UNSEEN_COUNT) / [[v.counts.sum()] for v in vocabularies]
        self.priors[:, FIRST_WORD:] = torch.from_numpy(np.log(rates / rates.sum(0)))

    def start(self, sources: Sequence[Sentence], direction: Direction) -> tuple[Context, State]:
        """Encode a batch with the target language's tag before each source, and start decoding."""
        src, tgt = direction
        ids = self.source_ids(sources, src)
        tags = self.tags[tgt].expand(len(ids), 1, -1)
        vectors = torch.cat([tags, self.embed(ids, self.tables[src])], dim=1)
        mask = nn.functional.pad(ids != PAD, (1, 0), value=True)
        return self.decoder(tgt).start(self.encoder(vectors, mask), mask)

    def decoder_inputs(self, previous: Tensor, language: int) -> Tensor:
        """Embed the ids `previous`, and add the language's tag to each if `tag_decoder` is set."""
        vectors = super().decoder_inputs(previous, language)
        return vectors + self.tags[language] if self.settings.tag_decoder else vectors

    def output_layer(self, language: int) -> tuple[Tensor, Tensor]:
        """Give the output weights and biases, which favour `language` if `tag_decoder` is set."""
        if not self.settings.tag_decoder:
            return super().output_layer(0)
        weight, bias = super().output_layer(language)
        return weight, bias + self.priors[language]

    @torch.no_grad()
    def renumber(self, order: list[int]) -> None:
        """Make language `order[n]` language n, and drop any other."""
        self.tags, self.priors = nn.Parameter(self.tags[order]), self.priors[order]
        kept = order if self.settings.tag_decoder else range(len(order))  # else all share bias 0
        self.biases = nn.ParameterList(self.biases[language] for language in kept)
