"""Running a Transformer in CTranslate2, which searches several times as fast on a CPU."""

from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any, TypeGuard

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.decoding.search import Hypothesis, length_limit
from umtkit.errors import UmtError
from umtkit.networks.layers import BOS, FIRST_WORD
from umtkit.networks.seq2seq import Direction, EncoderDecoder
from umtkit.networks.softmax import SoftmaxSeq2Seq, TaggedSeq2Seq
from umtkit.networks.transformer import with_positions
from umtkit.threads import thread_count

POSITIONS = 1024  # CTranslate2 cuts its input here by default
SPECIAL_TOKENS = ["<blank>", "<s>", "</s>", "<unk>"]
HYPOTHESES_AT_ONCE = 256


def is_convertible(network: EncoderDecoder | None) -> TypeGuard[SoftmaxSeq2Seq]:
    """Say whether CTranslate2 can run a network, which must be a Transformer with a softmax."""
    return isinstance(network, SoftmaxSeq2Seq) and network.settings.architecture == "transformer"


class Engine:
    """CTranslate2's beam search for one direction of a network whose weights no longer change."""

    def __init__(self, network: SoftmaxSeq2Seq, direction: Direction) -> None:
        self._network, self._direction = network, direction
        # Words go by their numbers, as a text may have one such as "</s>".
        size = max(network.tables[side].size for side in direction)
        self._names = [*SPECIAL_TOKENS, *map(str, range(FIRST_WORD, size))]
        self._ids = {name: number for number, name in enumerate(self._names)}

    @classmethod
    def of(cls, network: EncoderDecoder, direction: Direction) -> "Engine | None":
        """Give an engine if the network is on a CPU and CTranslate2 can run it, or else None."""
        fits = (
            network.device.type == "cpu" and length_limit(network.settings.max_length) < POSITIONS
        )
        if fits and is_convertible(network) and find_spec("ctranslate2"):
            return cls(network, direction)
        return None

    @cached_property
    def _translator(self) -> Any:
        from ctranslate2 import Translator

        tables = (self._network.tables[side] for side in self._direction)
        names = [self._names[FIRST_WORD : table.size] for table in tables]
        with TemporaryDirectory() as folder:
            spec_of(self._network.eval(), self._direction, names).save(folder)
            return Translator(folder, inter_threads=thread_count(), intra_threads=1)

    def search(
        self, sources: Sequence[Sentence], beam: int, scored: bool
    ) -> list[list[Hypothesis]]:
        """Give up to `beam` hypotheses for each source, best first.

        Unless `scored`, it gives the best alone, with a score of 0.
        """
        table = self._network.tables[self._direction[0]]
        found = self._translator.translate_batch(
            [[self._names[n] for n in table.ids(source)[:-1]] for source in sources],
            max_batch_size=max(1, HYPOTHESES_AT_ONCE // beam),
            beam_size=beam,
            num_hypotheses=beam if scored else 1,
            return_scores=scored,
            # The same for all, so that a translation does not depend on its batch.
            max_decoding_length=length_limit(self._network.settings.max_length),
        )
        results = []
        for source, own in zip(sources, found, strict=True):
            limit = length_limit(len(source))
            rows = [[self._ids[name] for name in names[:limit]] for names in own.hypotheses]
            means = zip(rows, own.scores or [0.0], strict=True)
            results.append([Hypothesis(row, mean * (len(row) + 1)) for row, mean in means])
        return results


@torch.no_grad()
def spec_of(network: SoftmaxSeq2Seq, direction: Direction, names: Sequence[Sequence[str]]) -> Any:
    """Copy one direction of a network into a CTranslate2 model specification.

    `names` has what to call the words of each side.
    """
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
    spec.register_source_vocabulary([*SPECIAL_TOKENS, *names[0]])
    spec.register_target_vocabulary([*SPECIAL_TOKENS, *names[1]])
    spec.validate()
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
    """Copy an attention layer's weights into CTranslate2's layout.

    CTranslate2 has all keys before all values. In self-attention, the queries come first.
    """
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
