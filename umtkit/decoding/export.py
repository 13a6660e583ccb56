"""One direction of a Transformer, as a CTranslate2 model."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem
from umtkit.errors import InputError, UmtError
from umtkit.files import read_json, write_json
from umtkit.models.networks import DIRECTIONS
from umtkit.models.seq2seq import Direction
from umtkit.models.softmax import SoftmaxSeq2Seq
from umtkit.models.tagged import TaggedSeq2Seq
from umtkit.models.transformer import with_positions
from umtkit.models.words import BOS
from umtkit.runtime.authorship import provenance
from umtkit.runtime.staging import staged_folder

CONFIG = "config.json"  # CTranslate2 passes over keys that it does not know
POSITIONS = 1024  # CTranslate2 cuts its input here by default
SPECIAL_TOKENS = ["<blank>", "<s>", "</s>", "<unk>"]


def export_ctranslate2(model: Model, source: str, target: str, output: Path) -> None:
    model = model.between(source, target)
    direction, system = DIRECTIONS[model.languages.index(source)], model.system
    network = system.networks.serving(direction) if isinstance(system, NeuralSystem) else None
    if not isinstance(network, SoftmaxSeq2Seq) or network.settings.architecture != "transformer":
        raise InputError(
            "only a Transformer with a softmax can be exported; "
            "train one with --set network.architecture=transformer --set network.output=softmax"
        )
    spec = _spec(network.eval(), direction)
    spec.validate()
    with staged_folder(output, CONFIG) as staged:
        spec.save(str(staged))
        write_json(staged / CONFIG, read_json(staged / CONFIG) | provenance())


@torch.no_grad()
def _spec(network: SoftmaxSeq2Seq, direction: Direction) -> Any:
    try:
        from ctranslate2.specs import TransformerSpec
    except ImportError as error:
        raise UmtError("this needs CTranslate2; run: pip install ctranslate2") from error

    settings, (src, tgt) = network.settings, direction
    layers = settings.encoder_layers, settings.decoder_layers
    spec = TransformerSpec.from_config(layers, settings.heads)
    positions = with_positions(torch.zeros(1, POSITIONS, settings.dim))[0]
    for theirs, ours in ((spec.encoder, network.encoder), (spec.decoder, network.decoder(tgt))):
        theirs.scale_embeddings = False
        theirs.position_encodings.encodings = _array(positions)
        _copy_stack(theirs, ours)

    read, written = network.tables[src], network.tables[tgt]
    inputs = network.embed(torch.arange(read.size), read)
    if isinstance(network, TaggedSeq2Seq):  # its tag stands in for a start symbol
        inputs[BOS], spec.config.add_source_bos = network.tags[tgt], True
    spec.config.add_source_eos = True
    spec.encoder.embeddings[0].weight = _array(inputs)
    spec.decoder.embeddings.weight = _array(network.decoder_inputs(torch.arange(written.size), tgt))
    _copy_linear(spec.decoder.projection, *network.output_layer(tgt))
    spec.register_source_vocabulary([*SPECIAL_TOKENS, *read.vocabulary.words])
    spec.register_target_vocabulary([*SPECIAL_TOKENS, *written.vocabulary.words])
    return spec


def _copy_stack(spec: Any, stack: Any) -> None:
    _copy_norm(spec.layer_norm, stack.norm)
    for theirs, ours in zip(spec.layer, stack.layers, strict=True):
        if hasattr(theirs, "attention"):
            _copy_attention(theirs.self_attention, ours.own_norm, ours.own)
            _copy_attention(theirs.attention, ours.source_norm, ours.source)
        else:
            _copy_attention(theirs.self_attention, ours.norm, ours.attention)
        norm, widening, _, narrowing = ours.feed_forward
        _copy_norm(theirs.ffn.layer_norm, norm)
        _copy_linear(theirs.ffn.linear_0, widening.weight, widening.bias)
        _copy_linear(theirs.ffn.linear_1, narrowing.weight, narrowing.bias)


def _copy_attention(spec: Any, norm: nn.LayerNorm, attention: Any) -> None:
    """CTranslate2 has all keys before all values. In self-attention, the queries come first."""
    _copy_norm(spec.layer_norm, norm)
    query, output = list(attention.query.parameters()), attention.output.parameters()
    key_value = [
        part.unflatten(0, (attention.heads, 2, -1)).transpose(0, 1).flatten(0, 2)
        for part in attention.key_value.parameters()
    ]
    fused = map(torch.cat, zip(query, key_value, strict=True))
    parts = [fused, output] if len(spec.linear) == 2 else [query, key_value, output]
    for theirs, ours in zip(spec.linear, parts, strict=True):
        _copy_linear(theirs, *ours)


def _copy_norm(spec: Any, norm: nn.LayerNorm) -> None:
    spec.gamma, spec.beta = _array(norm.weight), _array(norm.bias)


def _copy_linear(spec: Any, weight: Tensor, bias: Tensor) -> None:
    spec.weight, spec.bias = _array(weight), _array(bias)


def _array(tensor: Tensor) -> np.ndarray:
    return tensor.detach().contiguous().numpy()
