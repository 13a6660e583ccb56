"""A pretrained encoder such as XLM-R (Conneau et al. 2020), loaded through transformers."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from umtkit.embeddings.hub import load_config, load_tokenizer, load_weights, revision_of
from umtkit.embeddings.int8 import compute_in, has_full_products
from umtkit.embeddings.passages import Passage
from umtkit.embeddings.recall import Recall
from umtkit.errors import InputError, SettingError
from umtkit.runtime.devices import fastest_type, has_int8, pick_device
from umtkit.threads import slices

BEST_DEPTH = 5 / 12  # share of the layers after which words are most like their translations
MOST_SUBWORDS = 256  # of a passage


class Encoder:
    def __init__(
        self, name: str, layer: int | None, device: str = "auto", precision: str = "auto"
    ) -> None:
        """`name` is a folder, or a model on the Hugging Face hub. Layers above `layer` are not
        loaded; None is a little below the middle.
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
        """Each passage's ids, and their spans [subwords, 2] in its text."""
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
        return Recall(self._model, passages, self._is_slow)

    @torch.inference_mode()
    def states(self, batch: Sequence[list[int]], layers: Sequence[int]) -> list[np.ndarray]:
        """[passages, subwords, dimension] for each layer. Layer 0 is the embedding table alone."""
        rows = list(map(torch.tensor, batch))
        ids = pad_sequence(rows, True, self._model.config.pad_token_id or 0).to(self._device)
        mask = pad_sequence(list(map(torch.ones_like, rows)), True).to(self._device)
        found = [self._model.get_input_embeddings()(ids)]
        if any(layers):
            outputs = self._model(ids, attention_mask=mask, output_hidden_states=True)
            found += outputs.hidden_states[1:]
        return [found[layer].float().cpu().numpy() for layer in layers]
