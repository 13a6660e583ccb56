"""The hidden states of a pretrained encoder such as XLM-R (Conneau et al. 2020).

The encoder is loaded through transformers. On a slow processor, it saves most of the work on
subwords that are only another word's context.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from umtkit.embeddings.hub import load_config, load_tokenizer, load_weights, revision_of
from umtkit.embeddings.int8 import compute_in, has_full_products
from umtkit.embeddings.passages import Passage
from umtkit.errors import InputError, SettingError
from umtkit.runtime.devices import fastest_type, has_int8, pick_device
from umtkit.threads import slices

# Saving work on subwords that are only context.

FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert")  # whose layers have BERT's parts
MOST_RECALLED, LEAST_USES = 4000, 4  # subwords that get a mean, and the uses that it needs


class Recall:
    """A store of each layer's mean outputs, which stand in for subwords that are only context.

    Others read such a subword through its keys and values, which are a sixth of a layer's work. The
    rest is skipped: a layer adds the mean of what it added to that subword's earlier uses.

    It hooks into a model of transformers. For a model outside `FAMILIES`, it spares nothing.
    """

    def __init__(self, model: Any, passages: Sequence[list[int]], is_needed: bool) -> None:
        """Make room for the commonest subwords of `passages`, which has the ids of all the text.

        Sparing lowers the score, so set `is_needed` only if the time saved is worth that.
        """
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
        """Spare the model's work on the unwanted subwords of a batch, within this block.

        `is_wanted` is [passages, subwords]. Only the wanted ones are sure to get their true states.
        """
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


# The encoder itself.

BEST_DEPTH = 5 / 12  # share of the layers after which words are most like their translations
MOST_SUBWORDS = 256  # of a passage


class Encoder:
    """A pretrained encoder, cut off after one of its layers, that turns passages into states."""

    def __init__(
        self, name: str, layer: int | None, device: str = "auto", precision: str = "auto"
    ) -> None:
        """Load `name`, a folder or a model on the Hugging Face hub, up to `layer`.

        Higher layers are not loaded. None chooses a layer a little below the middle.
        """
        self._device, config = pick_device(device), load_config(name)
        kind = fastest_type(self._device) if precision == "auto" else getattr(torch, precision)
        if kind == torch.int8 and self._device.type != "cpu":
            raise SettingError("precision=int8 is for a CPU; add --device cpu, or leave it out")
        if kind == torch.int8 and not has_int8():
            raise SettingError("precision=int8 is slow without AVX2; leave it out")
        is_slow = kind == torch.float32 or (kind == torch.int8 and not has_full_products())
        self._is_slow = is_slow and precision == "auto" and self._device.type == "cpu"
        depth = config.num_hidden_layers
        self.layer = round(BEST_DEPTH * depth) if layer is None else layer
        if self.layer > depth:
            raise InputError(f"has {depth} layers; choose another model, or a lower layer", name)
        config.num_hidden_layers = max(1, self.layer)
        # A norm that follows the stack, as in ModernBERT, is made for the last layer alone.
        config.tie_last_hidden_states = self.layer == depth
        model = load_weights(name, "AutoModel", config=config)
        compute_in(kind, model)
        self._model = model.eval().to(self._device)
        self.dimension: int = config.hidden_size
        self._name, self.revision = name, revision_of(name)

    def subwords(self, passages: Sequence[Passage]) -> list[tuple[list[int], np.ndarray]]:
        """Cut each passage into subwords, and give their ids and their spans [subwords, 2]."""
        tokenizer = load_tokenizer(self._name)  # it is too large to keep
        most = min(MOST_SUBWORDS, self._model.config.max_position_embeddings - 2)
        found: list[tuple[list[int], np.ndarray]] = []
        for part in slices(len(passages), 1000):
            texts = [passage.text for passage in passages[part]]
            cut = tokenizer(texts, truncation=True, max_length=most, return_offsets_mapping=True)
            spans = (np.array(own, np.int16) for own in cut["offset_mapping"])
            found += zip(cut["input_ids"], spans, strict=True)
        return found

    def recall(self, passages: Sequence[list[int]]) -> Recall:
        """Make the `Recall` for these passages, which spares work only on a slow processor."""
        return Recall(self._model, passages, self._is_slow)

    @torch.inference_mode()
    def states(self, batch: Sequence[list[int]], layers: Sequence[int]) -> list[np.ndarray]:
        """Encode a batch, and give its states [passages, subwords, dimension] for each layer.

        Layer 0 is the embedding table alone.
        """
        rows = list(map(torch.tensor, batch))
        ids = pad_sequence(rows, True, self._model.config.pad_token_id or 0).to(self._device)
        mask = pad_sequence(list(map(torch.ones_like, rows)), True).to(self._device)
        found = [self._model.get_input_embeddings()(ids)]
        if any(layers):
            outputs = self._model(ids, attention_mask=mask, output_hidden_states=True)
            found += outputs.hidden_states[1:]
        return [found[layer].float().cpu().numpy() for layer in layers]
