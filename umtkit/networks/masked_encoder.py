"""A masked encoder from the transformers library, with our own attention in place of its own.

The library's layers do all the computing. They lack only a way to say which places may see which,
and a cache for writing step by step. Both come in through its `AttentionInterface`.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

from umtkit.embeddings.hub import load_config, load_weights, refusing, transformers_library
from umtkit.errors import InputError
from umtkit.networks.layers import IMPOSSIBLE, Dropout, Recorder
from umtkit.runtime.arrays import write_arrays

# From queries, keys and values [rows, heads, places, width] and a scale, to the values' mixtures.
Attend = Callable[[Tensor, Tensor, Tensor, float | None], Tensor]

_ATTENTION = "umtkit"
_KNOWN = "XLM-R, AfroXLMR or mBERT"
_FEWEST_PLACES = 64


class Attention:
    """Attention that lets each place see only those that `seen` [rows, places, places] allows."""

    def __init__(self, seen: Tensor, record: Recorder | None = None) -> None:
        """Keep the mask, and a `record` for each layer's weights [rows, heads, places, places]."""
        self._seen, self._record = seen[:, None], record
        self._bias = ~self._seen * IMPOSSIBLE

    def __call__(
        self, queries: Tensor, keys: Tensor, values: Tensor, scale: float | None
    ) -> Tensor:
        """Mix the values for each query; all tensors are [rows, heads, places, width]."""
        # On a CPU, two plain products in bfloat16 take half the time of the fused kernel.
        if not (self._record or (queries.is_cpu and queries.dtype == torch.bfloat16)):
            return scaled_dot_product_attention(queries, keys, values, self._seen, scale=scale)
        scores = (queries * (scale or keys.shape[3] ** -0.5)) @ keys.mT
        weights = (scores + self._bias.to(scores.dtype)).softmax(3)
        if self._record:
            self._record(weights)
        return weights @ values


def _attention(
    _module: nn.Module, queries: Tensor, keys: Tensor, values: Tensor, _mask: Any, **given: Any
) -> tuple[Tensor, None]:
    mixed = given["attend"](queries, keys, values, given.get("scaling"))
    return mixed.transpose(1, 2).contiguous(), None


def _refusal(name: str, cause: str) -> InputError:
    remedy = f"choose one such as {_KNOWN}, or use this one with --system phrase"
    return InputError(f"cannot become a translator: {cause}; {remedy}", name)


def check_family(name: str) -> Any:
    """Give a model's configuration, or refuse it if it is no encoder of the BERT family."""
    config, masked = load_config(name), transformers_library().MODEL_FOR_MASKED_LM_MAPPING
    if type(config) not in masked or getattr(config, "is_decoder", False):
        raise _refusal(name, f"{config.model_type} is no masked language model")
    if not masked[type(config)].is_backend_compatible():
        raise _refusal(name, f"{config.model_type} has another attention than BERT's")
    if [masked[type(config)].__name__.replace("ForMaskedLM", "Model")] == config.architectures:
        raise _refusal(name, "it was saved without its output layer")
    if not config.tie_word_embeddings:
        raise _refusal(name, "its output layer is not its embedding table")
    if config.max_position_embeddings < _FEWEST_PLACES:
        raise _refusal(name, f"it reads fewer than {_FEWEST_PLACES} pieces at once")
    return config


def _unchanged(states: Tensor) -> Tensor:
    return states


class MaskedEncoder(nn.Module):
    """A pretrained masked language model that gives the states its output layer would score.

    The scoring is left to the caller, since one language needs only a few of the pieces.
    """

    def __init__(self, name: str, dropout: Dropout) -> None:
        """Load the model `name`, which is a folder or a model on the Hugging Face hub."""
        super().__init__()
        config = check_family(name)
        transformers_library().AttentionInterface.register(_ATTENTION, _attention)
        self.model = load_weights(name, "AutoModelForMaskedLM", attn_implementation=_ATTENTION)
        self.model.get_output_embeddings().forward = _unchanged
        self.depth: int = config.num_hidden_layers
        # RoBERTa counts its places from after the padding's id.
        self._first_place = getattr(self.model.base_model.embeddings, "padding_idx", -1) + 1
        self.places: int = config.max_position_embeddings - self._first_place
        torch.backends.cuda.enable_cudnn_sdp(False)  # it would plan anew for each shape
        dropout.eval()
        for module in list(self.model.modules()):
            for own, child in module.named_children():
                if isinstance(child, nn.Dropout):
                    setattr(module, own, dropout)
        self._name = name

    def train(self, mode: bool = True) -> "MaskedEncoder":
        """Stay in evaluation mode, whatever `mode` is.

        The library's own dropout stays off, since it would draw from a global generator.
        """
        return super().train(False)

    @property
    def table(self) -> Tensor:
        """The pretrained embeddings [pieces, width], which are also the output layer's weights."""
        return self.model.get_input_embeddings().weight

    @property
    def bias(self) -> Tensor | None:
        """The output layer's pretrained bias [pieces], if it has one."""
        return self.model.get_output_embeddings().bias

    @property
    def layers(self) -> list[nn.Module]:
        """The Transformer layers in order, or none if they share their weights, as in ALBERT."""
        lists = (own for own in self.model.modules() if isinstance(own, nn.ModuleList))
        return list(next((own for own in lists if len(own) == self.depth), ()))

    def below(self, layer: int) -> list[nn.Module]:
        """Give the modules that come before a layer, in their order."""
        return [self.model.base_model.embeddings, *self.layers[:layer]]

    def width_below(self, layer: int) -> int:
        """Give the width of what enters a layer, which for layer 0 is the embedding table's."""
        return self.model.config.hidden_size if layer else self.table.shape[1]

    def forward(
        self, vectors: Tensor, places: Tensor, attend: Attend, added: Tensor, layer: int
    ) -> Tensor:
        """Turn `vectors` [rows, places, width] into states of the same shape.

        `added` is added to the input of layer number `layer`.
        """
        last = self.below(layer)[-1]
        with last.register_forward_hook(lambda _module, _inputs, states: states + added):
            positions = places + self._first_place
            return self.model(inputs_embeds=vectors, position_ids=positions, attend=attend).logits

    @torch.no_grad()
    def check(self) -> None:
        """Refuse a model whose scores with our attention are not those with its own."""
        ids = torch.arange(5, 11)[None] % len(self.table)
        places, seen = torch.arange(6)[None], torch.ones(1, 6, 6, dtype=torch.bool)
        with refusing(self._name):
            vectors = self.table[ids].float()
            ours = self(vectors, places, Attention(seen), torch.zeros(1), 0)
            self.model.set_attn_implementation("eager")
            theirs = self.model(inputs_embeds=vectors).logits
            self.model.set_attn_implementation(_ATTENTION)
        if ours.shape[2] != self.table.shape[1] or not torch.allclose(ours, theirs, atol=0.02):
            raise _refusal(self._name, "its layers are not used as BERT's are")

    def save(self, folder: Path) -> None:
        """Write a folder that transformers loads, in half precision, which costs no quality."""
        folder.mkdir()
        named = self.model.named_parameters()  # each tied tensor once
        weights = {name: own.detach().cpu().half().numpy() for name, own in named}
        write_arrays(folder / "model.safetensors", weights, {"format": "pt"})
        self.model.config.dtype = torch.float16
        self.model.config.to_json_file(folder / "config.json")
