"""A pretrained encoder such as XLM-R (Conneau et al. 2020), loaded through transformers."""

from collections.abc import Sequence
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from umtkit.embeddings.int8 import compute_in
from umtkit.embeddings.passages import Passage
from umtkit.errors import InputError, SettingError
from umtkit.runtime.devices import fastest_type, pick_device
from umtkit.runtime.digests import digest_of
from umtkit.threads import slices

BEST_DEPTH = 5 / 12  # share of the layers after which words are most like their translations
MOST_SUBWORDS = 256  # of a passage
SAFE = {"trust_remote_code": False}


def _transformers() -> Any:
    try:
        import transformers
    except ImportError as error:
        remedy = "run: pip install 'umtkit[pretrained]'"
        raise InputError(f"a pretrained encoder needs transformers; {remedy}") from error
    transformers.logging.set_verbosity_error()  # it would list the layers that are left out
    transformers.logging.disable_progress_bar()
    return transformers


def _refusal(name: str, error: Exception) -> InputError:
    cause = " ".join(str(error).split("\n")[0].split()).rstrip(".")
    if Path(name).is_dir():
        remedy = "give a folder with config.json, tokenizer.json and model.safetensors"
    else:
        remedy = "check the name and the network, or give a folder that holds the model"
    return InputError(f"cannot be loaded as an encoder ({cause}); {remedy}", name)


def _tokenizer(name: str) -> Any:
    try:
        tokenizer = _transformers().AutoTokenizer.from_pretrained(name, **SAFE)
    except Exception as error:
        raise _refusal(name, error) from error
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # the library's stand-in
        raise _refusal(name, ValueError("it has no tokenizer"))
    return tokenizer


class Encoder:
    def __init__(
        self, name: str, layer: int | None, device: str = "auto", precision: str = "auto"
    ) -> None:
        """`name` is a folder, or a model on the Hugging Face hub. Layers above `layer` are not
        loaded; None is a little below the middle.
        """
        library, self._device = _transformers(), pick_device(device)
        kind = fastest_type(self._device) if precision == "auto" else getattr(torch, precision)
        if kind == torch.int8 and self._device.type != "cpu":
            raise SettingError("precision=int8 is for a CPU; add --device cpu, or leave it out")
        try:
            config = library.AutoConfig.from_pretrained(name, **SAFE)
            depth = config.num_hidden_layers
            self.layer = round(BEST_DEPTH * depth) if layer is None else layer
            if self.layer > depth or getattr(config, "is_encoder_decoder", False):
                cause = f"has {depth} layers" if self.layer > depth else "also has a decoder"
                raise InputError(f"{cause}; choose another model, or a lower layer", name)
            config.num_hidden_layers = max(1, self.layer)
            model, loading = library.AutoModel.from_pretrained(
                name,
                config=config,
                use_safetensors=True,
                dtype="auto",
                output_loading_info=True,
                **SAFE,
            )
        except InputError:
            raise
        except Exception as error:  # the hub and the weights each have their own
            raise _refusal(name, error) from error
        for key in sorted(key for key in loading["missing_keys"] if "pooler" not in key)[:1]:
            raise _refusal(name, ValueError(f"it has no weights for {key}"))
        compute_in(kind, model)
        self._model = model.eval().to(self._device)
        self.dimension: int = config.hidden_size
        self._name, self.revision = name, _revision(name)

    def subwords(self, passages: Sequence[Passage]) -> list[tuple[list[int], np.ndarray]]:
        """Each passage's ids, and their spans [subwords, 2] in its text."""
        tokenizer = _tokenizer(self._name)  # it is too large to keep
        most = min(MOST_SUBWORDS, self._model.config.max_position_embeddings - 2)
        found: list[tuple[list[int], np.ndarray]] = []
        for part in slices(len(passages), 1000):
            texts = [passage.text for passage in passages[part]]
            cut = tokenizer(texts, truncation=True, max_length=most, return_offsets_mapping=True)
            spans = (np.array(own, np.int16) for own in cut["offset_mapping"])
            found += zip(cut["input_ids"], spans, strict=True)
        return found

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


def _revision(name: str) -> str:
    """The hub's commit, or a digest of a folder's weights."""
    if not Path(name).is_dir():
        return Path(_transformers().utils.cached_file(name, "config.json")).parent.name
    digests = "".join(map(digest_of, sorted(Path(name).glob("*.safetensors"))))
    return f"sha256:{sha256(digests.encode()).hexdigest()}"
