"""The networks of a model: one for all directions, or one for each of a pair's two."""

import copy
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from umtkit.config import updated
from umtkit.data.corpus import Corpus
from umtkit.embeddings.vectors import Vectors
from umtkit.errors import InputError, SettingError
from umtkit.lexicon.csls import principal_axes, unit_length
from umtkit.lexicon.files import Lexicon, probabilities
from umtkit.networks.layers import (
    FIRST_WORD,
    NetworkSettings,
    WordTable,
    plain_factors,
    shared_factors,
)
from umtkit.networks.lexical import LexicalSeq2Seq
from umtkit.networks.seq2seq import Direction, EncoderDecoder
from umtkit.networks.softmax import SoftmaxSeq2Seq, TaggedSeq2Seq
from umtkit.runtime.arrays import read_arrays, write_arrays
from umtkit.statistical.classes import learn_classes
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import Item, Result, parallel_map, thread_count

DIRECTIONS = ((0, 1), (1, 0))
WEIGHTS = "weights.safetensors"
VOCABULARIES = {"separate": ("src.vocab", "tgt.vocab"), "joint": ("joint.vocab",)}
WORD_CLASSES = 100
MIN_OFFERED_PROB = 0.002
Network = TypeVar("Network", bound=nn.Module)


def copied(network: Network) -> Network:
    """Give a deep copy of a network, with each recurrent layer's weights in one block.

    A plain deep copy scatters them, and cuDNN would gather them at each call.
    """
    twin = copy.deepcopy(network)
    for module in twin.modules():
        if isinstance(module, nn.RNNBase):
            module.flatten_parameters()
    return twin


def side_by_side(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Call a function on all items at once, sharing the cores out between them.

    Small networks run faster on a few cores each than on all cores in turn.
    """
    before = torch.get_num_threads()
    torch.set_num_threads(max(1, thread_count() // len(items)))
    try:
        return parallel_map(function, items)
    finally:
        torch.set_num_threads(before)


def _offers(
    lexicon: Lexicon, src: Vocabulary, tgt: Vocabulary, count: int
) -> tuple[np.ndarray, np.ndarray]:
    words = np.zeros((FIRST_WORD + len(src), count), np.int64)
    probs = np.zeros(words.shape, np.float32)
    for word, candidates in probabilities(lexicon).items():
        if word in src.index:
            row = FIRST_WORD + src.index[word]
            known = [(t, p) for t, p in candidates if t in tgt.index and p >= MIN_OFFERED_PROB]
            for column, (translation, prob) in enumerate(known[:count]):
                words[row, column], probs[row, column] = FIRST_WORD + tgt.index[translation], prob
    return words, probs


def _each_way(
    lexicons: Sequence[Lexicon], words: Sequence[Vocabulary], settings: NetworkSettings
) -> list[tuple[np.ndarray, np.ndarray]]:
    return [_offers(lexicons[a], words[a], words[b], settings.candidates) for a, b in DIRECTIONS]


def _projection(spaces: Sequence[Vectors], dim: int) -> np.ndarray:
    """Give a matrix that maps word vectors to `dim` dimensions.

    It keeps all cosines if `dim` is wide enough, and else the axes on which words differ most.
    """
    axes = principal_axes([vectors.matrix for vectors in spaces], dim)
    # A random rotation gives each of the network's inputs about the same variance.
    rotation = np.linalg.qr(np.random.default_rng(0).normal(size=(dim, dim)))[0]
    return axes @ rotation[: axes.shape[1]]


class Networks(nn.Module):
    """A model's networks and vocabularies, which are trained, saved and loaded together.

    With a softmax output one network serves all directions. With a lexicon output each has its own.
    """

    def __init__(
        self,
        settings: NetworkSettings,
        vocabularies: Sequence[Vocabulary],
        factors: Sequence[np.ndarray],
        offers: Sequence[tuple[np.ndarray, np.ndarray]] = (),
        languages: int = 2,
    ) -> None:
        super().__init__()
        self.settings = settings
        self.vocabularies = vocabularies

        def tables() -> list[WordTable]:
            return [
                WordTable(*own, settings.dim) for own in zip(vocabularies, factors, strict=True)
            ]

        self.distinct: list[EncoderDecoder]
        if settings.vocabulary == "joint":
            self.distinct = [TaggedSeq2Seq(settings, tables()[0], languages)]
        elif settings.output == "softmax":
            self.distinct = [SoftmaxSeq2Seq(settings, tables())]
        else:
            self.distinct = [
                LexicalSeq2Seq(settings, tables(), d, *offers[d[0]]) for d in DIRECTIONS
            ]
        self.networks = nn.ModuleList(self.distinct)

    @classmethod
    def new(
        cls,
        settings: NetworkSettings,
        corpora: Sequence[Corpus],
        lexicons: Sequence[Lexicon] | None,
        seed: int,
    ) -> "Networks":
        """Make untrained networks for the words of these corpora.

        Only a lexicon output needs `lexicons`, one for each direction.
        """
        torch.manual_seed(seed)
        settings.check()
        vocabularies = [corpus.vocabulary for corpus in corpora]
        if settings.vocabulary == "joint":
            vocabularies = [Vocabulary.joint(vocabularies)]
        vocabularies = [words.top(settings.max_words) for words in vocabularies]
        if settings.output == "softmax":
            vocabularies = [words.seen_at_least(settings.min_count) for words in vocabularies]
            if not all(map(len, vocabularies)):
                raise InputError(f"no word occurs {settings.min_count} times; give more text")
            factors = list(map(plain_factors, vocabularies))
            networks = cls(settings, vocabularies, factors, languages=len(corpora))
            if isinstance(networks.distinct[0], TaggedSeq2Seq):
                networks.distinct[0].favour([corpus.vocabulary for corpus in corpora])
            return networks
        if lexicons is None:
            raise SettingError("network.output=lexicon needs a teacher that has a lexicon")
        classes = parallel_map(lambda corpus: learn_classes(corpus, WORD_CLASSES), corpora)
        factors = [
            shared_factors(v, c[: len(v)]) for v, c in zip(vocabularies, classes, strict=True)
        ]
        return cls(settings, vocabularies, factors, _each_way(lexicons, vocabularies, settings))

    def offer(self, lexicons: Sequence[Lexicon]) -> None:
        """Give networks with a lexicon output new candidates."""
        if self.settings.output == "lexicon":
            offers = _each_way(lexicons, self.vocabularies, self.settings)
            for network, (offered, probs) in zip(self.distinct, offers, strict=True):
                network.get_buffer("offered").copy_(torch.from_numpy(offered))
                network.get_buffer("offered_probs").copy_(torch.from_numpy(probs))

    def serving(self, direction: Direction) -> EncoderDecoder:
        """Give the network that translates in this direction."""
        return self.distinct[direction[0] % len(self.distinct)]

    def renumbered(self, order: list[int]) -> "Networks":
        """Give a copy of a multilingual network, whose language n is this one's `order[n]`."""
        networks = copied(self)
        for network in networks.distinct:
            if not isinstance(network, TaggedSeq2Seq) or len(network.tags) <= max(order):
                raise InputError("the model's languages do not fit its weights; copy it again")
            network.renumber(order)
        return networks

    @torch.no_grad()
    def start_from(self, spaces: Sequence[Vectors]) -> None:
        """Set the embeddings from vectors in a shared space, whatever their dimension."""
        projection = _projection(spaces, self.settings.dim)
        for network in self.distinct:
            for table, vectors in zip(network.tables, spaces, strict=True):
                known = [word for word in table.vocabulary.words if word in vectors.index]
                if 2 * len(known) < min(len(table.vocabulary), len(vectors)) or not known:
                    raise InputError(
                        "the vectors lack most words of the text; check that they were made "
                        "from the same tokens, with the languages in the same order"
                    )
                matrix = vectors.matrix[[vectors.index[word] for word in known]] @ projection
                rows = table.factors[table.ids(known)[:-1], 0]
                table.rows[rows] = torch.from_numpy(unit_length(matrix)).to(table.rows)

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the files, and return the settings that `load` needs."""
        names = VOCABULARIES[self.settings.vocabulary]
        for name, vocabulary in zip(names, self.vocabularies, strict=True):
            vocabulary.write(folder / name)
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.state_dict().items()}
        write_arrays(folder / WEIGHTS, arrays)
        return asdict(self.settings)

    @classmethod
    def load(cls, folder: Path, settings: Mapping[str, Any]) -> "Networks":
        """Read the networks that `save` wrote, on the CPU and in evaluation mode."""
        checked = updated(NetworkSettings(), settings)
        vocabularies = [Vocabulary.read(folder / name) for name in VOCABULARIES[checked.vocabulary]]
        arrays = read_arrays(folder / WEIGHTS)
        factors = [arrays[f"networks.0.words.{side}.factors"] for side in range(len(vocabularies))]
        if [len(rows) - FIRST_WORD for rows in factors] != list(map(len, vocabularies)):
            raise InputError("the vocabularies do not fit the weights; copy it again", folder)
        offers = [
            (arrays[name], arrays[f"{name}_probs"])
            for name in ("networks.0.offered", "networks.1.offered")
            if name in arrays
        ]
        languages = len(arrays.get("networks.0.tags", vocabularies))
        networks = cls(checked, vocabularies, factors, offers, languages)
        networks.load_state_dict({name: torch.from_numpy(a) for name, a in arrays.items()})
        return networks.eval()
