"""Saving an encoder's work on subwords that are only another word's context.

Others read such a subword through its keys and values, which are a sixth of a layer's work. For
all that a layer would add to it, the mean of what that layer added to its earlier uses stands in.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")  # whose layers have BERT's parts
MOST_RECALLED, LEAST_USES = 4000, 4  # subwords, and the uses that each mean rests on


class Recall:
    """Hooks into a model of transformers. For another family, it spares nothing."""

    def __init__(self, model: Any, passages: Sequence[list[int]], is_needed: bool) -> None:
        """`passages` has the ids of all the text. Sparing costs score, so ask only if it pays."""
        config = model.config
        self.spares = is_needed and config.model_type in FAMILIES
        self._layers = model.encoder.layer if self.spares else []
        counts = np.bincount(np.concatenate(passages), minlength=config.vocab_size)
        commonest = np.argsort(-counts, kind="stable")[:MOST_RECALLED]
        self._rows = np.zeros(len(counts), np.int64)  # row 0 is for all the others
        self._rows[commonest] = np.arange(1, len(commonest) + 1)
        self.uses = np.zeros(len(commonest) + 1, np.int64)
        self.sums = np.zeros((len(self._layers), 2, len(self.uses), config.hidden_size), np.float32)

    @contextmanager
    def sparing(self, batch: Sequence[list[int]], is_wanted: np.ndarray) -> Iterator[None]:
        """Within this, only the wanted [passages, subwords] are sure to get their true states."""
        padded = np.zeros(is_wanted.shape, np.int64)
        for row, ids in zip(padded, batch, strict=True):
            row[: len(ids)] = self._rows[ids]
        rows = padded.ravel()
        places = np.flatnonzero(is_wanted.ravel() | (rows == 0) | (self.uses[rows] < LEAST_USES))
        self.uses += np.bincount(rows[places], minlength=len(self.uses))
        computed, slots, uses = map(torch.from_numpy, (places, rows, self.uses[rows, None]))

        def computed_alone(_module: Any, inputs: tuple[Tensor]) -> Tensor:
            return inputs[0].flatten(0, 1).index_select(0, computed)

        def filled(sums: Tensor | None, _module: Any, _inputs: Any, outputs: Tensor) -> Tensor:
            if sums is None:  # queries, whose results are replaced anyway
                others = outputs.new_zeros(len(slots), outputs.shape[1])
            else:
                sums.index_add_(0, slots[computed], outputs.float())
                others = sums.index_select(0, slots).div_(uses).to(outputs.dtype)
            return others.index_copy_(0, computed, outputs).unflatten(0, is_wanted.shape)

        with ExitStack() as hooks:
            for layer, sums in zip(self._layers, torch.from_numpy(self.sums), strict=True):
                query, attended = layer.attention.self.query, layer.attention.output.dense
                for first, last, own in (
                    (query, query, None),
                    (attended, attended, sums[0]),
                    (layer.intermediate.dense, layer.output.dense, sums[1]),
                ):
                    hooks.enter_context(first.register_forward_pre_hook(computed_alone))
                    hooks.enter_context(last.register_forward_hook(partial(filled, own)))
            yield
