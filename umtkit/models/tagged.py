"""One network and one vocabulary for any number of languages (Johnson et al. 2017)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.models.layers import Context, NetworkSettings, State
from umtkit.models.seq2seq import Direction
from umtkit.models.softmax import SoftmaxSeq2Seq
from umtkit.models.words import FIRST_WORD, PAD, WordTable
from umtkit.text.vocabulary import Vocabulary

UNSEEN_COUNT = 0.001  # what a language is taken to have of a token that only others use


class TaggedSeq2Seq(SoftmaxSeq2Seq):
    """A tag at the start of the source names the language to write.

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
        src, tgt = direction
        ids = self.source_ids(sources, src)
        tags = self.tags[tgt].expand(len(ids), 1, -1)
        vectors = torch.cat([tags, self.embed(ids, self.tables[src])], dim=1)
        mask = nn.functional.pad(ids != PAD, (1, 0), value=True)
        return self.decoder(tgt).start(self.encoder(vectors, mask), mask)

    def decoder_inputs(self, previous: Tensor, language: int) -> Tensor:
        vectors = super().decoder_inputs(previous, language)
        return vectors + self.tags[language] if self.settings.tag_decoder else vectors

    def output_layer(self, language: int) -> tuple[Tensor, Tensor]:
        if not self.settings.tag_decoder:
            return super().output_layer(0)
        weight, bias = super().output_layer(language)
        return weight, bias + self.priors[language]

    @torch.no_grad()
    def renumber(self, order: list[int]) -> None:
        """Language `order[n]` becomes language n, and any other is dropped."""
        self.tags, self.priors = nn.Parameter(self.tags[order]), self.priors[order]
        kept = order if self.settings.tag_decoder else range(len(order))  # else all use the first
        self.biases = nn.ParameterList(self.biases[language] for language in kept)
