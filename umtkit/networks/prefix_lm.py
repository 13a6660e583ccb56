"""A pretrained masked encoder as a translator, both ways: a prefix language model.

One stack reads the source both ways, and the target from left to right (Dong et al. 2019). Each
target piece is predicted at a mask in its place, by the pretrained output layer (Bao et al. 2021).
"""

import copy
from collections.abc import Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from umtkit.data.corpus import Sentence
from umtkit.embeddings.hub import load_tokenizer, refusing
from umtkit.embeddings.int8 import compute_in
from umtkit.files import read_json, write_json
from umtkit.networks.layers import Dropout, Recorder
from umtkit.networks.masked_encoder import Attend, Attention, MaskedEncoder
from umtkit.networks.seq2seq import Direction, Seq2Seq
from umtkit.networks.spelling import Spelling
from umtkit.runtime.arrays import read_arrays, write_arrays
from umtkit.text.spans import signature_for
from umtkit.text.vocabulary import Vocabulary

ENCODER, WEIGHTS, RESPELLED = "encoder", "weights.safetensors", "respelled.json"
VOCABULARIES = ("src.vocab", "tgt.vocab")
_SOURCE, _WRITTEN, _ASKED, _PADDING = range(4)  # the roles of a row's places
_TAG_GAIN = 10  # a language's vector starts at 0, so it must learn faster than the layers
_LONGEST_SOURCE = 128  # pieces


class Language(NamedTuple):
    """The words and pieces that the network may write in one language."""

    vocabulary: Vocabulary
    pieces: np.ndarray  # the ids of the pieces in its text and of the end, in rising order
    is_free: np.ndarray  # for each piece, whether it occurs in words, and not only protected spans
    respelled: dict[str, str]  # the text's own form of a token that the encoder normalises

    @classmethod
    def of(cls, vocabulary: Vocabulary, spelling: Spelling) -> Self:
        """Collect the pieces that spell a vocabulary, and the words that they spell differently."""
        sign, free, used = signature_for(vocabulary.words), {spelling.special.end}, set[int]()
        forms: dict[str, str] = {}
        for word in vocabulary.words:
            ids = spelling.pieces_of(word)
            used.update(ids)
            if not sign(word):
                free.update(ids)
                forms.setdefault(spelling.token_of(ids), word)
        pieces = np.array(sorted(used | free))
        respelled = {form: word for form, word in forms.items() if form and form != word}
        is_free = np.isin(pieces, list(free - {spelling.special.unknown}))
        return cls(vocabulary, pieces, is_free, respelled)


class Masking(NamedTuple):
    """The shares of the source's pieces, and of the written ones, that training hides."""

    source: float = 0.0
    written: float = 0.0


class OutputLayer(NamedTuple):
    """The weights [pieces, width] and biases [pieces] that score pieces in one language."""

    weights: Tensor
    biases: Tensor


class PrefixLM(Seq2Seq):
    """A pretrained masked encoder that is fine-tuned to translate in both directions.

    The only new weights are a vector and output biases for each language, and shifts of some
    pieces' vectors.
    """

    def __init__(
        self,
        encoder: MaskedEncoder,
        dropout: Dropout,
        spelling: Spelling,
        languages: Sequence[Language],
        frozen_layers: int,
        shifted: np.ndarray,
    ) -> None:
        """Wrap an encoder, of whose pieces only those in `shifted` get their vectors trained."""
        super().__init__()
        self.encoder, self.dropout = encoder, dropout
        self.spelling, self.languages, self.frozen_layers = spelling, languages, frozen_layers
        self.distinct = [self]
        self._shifted = shifted
        self.tags = nn.Parameter(torch.zeros(len(languages), encoder.width_below(frozen_layers)))
        self.shifts = nn.Parameter(torch.zeros(1 + len(shifted), encoder.table.shape[1]))
        self.biases = nn.ParameterList(torch.zeros(len(own.pieces)) for own in languages)

        def slots(pieces: np.ndarray) -> np.ndarray:
            found = np.zeros(spelling.size, np.int64)
            found[pieces] = np.arange(1, len(pieces) + 1)
            return found

        tables = {
            "rows": np.append(np.arange(spelling.special.join), spelling.stand_ins()),
            "slots": slots(shifted),
            "columns": np.stack([slots(own.pieces) - 1 for own in languages]),
            **{f"pieces_{n}": own.pieces for n, own in enumerate(languages)},
        }
        self._gathered: dict[tuple[int, torch.dtype, torch.device], Tensor] = {}
        for name, table in tables.items():
            self.register_buffer(name, torch.from_numpy(table), persistent=False)

    @classmethod
    def new(
        cls,
        name: str,
        vocabularies: Sequence[Vocabulary],
        frozen_share: float = 0.0,
        dropout: float = 0.0,
    ) -> Self:
        """Make a network of the encoder `name`, ready to be trained."""
        noise = Dropout(dropout)
        encoder, words = MaskedEncoder(name, noise), chain(*(own.words for own in vocabularies))
        with refusing(name):
            spelling = Spelling.of(load_tokenizer(name), len(encoder.table), words)
        languages = [Language.of(own, spelling) for own in vocabularies]
        frozen = min(round(frozen_share * len(encoder.layers)), encoder.depth - 1)
        added = np.arange(spelling.special.join, spelling.size)
        network = cls(encoder, noise, spelling, languages, frozen, added).for_training()
        encoder.check()
        return network

    def with_trained_embeddings(self) -> "PrefixLM":
        """Give a network that also learns the vectors of its texts' pieces."""
        used = np.unique(np.concatenate([self._shifted, *(own.pieces for own in self.languages)]))
        parts = self.encoder, self.dropout, self.spelling, self.languages
        return PrefixLM(*parts, self.frozen_layers, used).to(self.device).for_training()

    def for_training(self) -> Self:
        """Put all but the embedding table in float32, and freeze what is not to be trained."""
        encoder = self.encoder
        for weights in encoder.parameters():
            if weights is not encoder.table:
                weights.data = weights.data.to(torch.float32, copy=True)
        encoder.requires_grad_(True)
        for module in encoder.below(self.frozen_layers) if self.frozen_layers else ():
            module.requires_grad_(False)
        for name, weights in encoder.named_parameters():
            is_vocabulary = len(weights) == len(encoder.table) and name.endswith(".bias")
            if weights is encoder.table or is_vocabulary:
                weights.requires_grad_(False)
        return self

    @torch.no_grad()
    def for_search(self, kind: torch.dtype) -> Self:
        """Give a copy that can only translate, and multiplies in the narrower type `kind`."""
        # Weights are shared until they are converted.
        shared: dict[int, Any] = {id(w): nn.Parameter(w.data, False) for w in self.parameters()}
        twin = copy.deepcopy(
            self, shared | {id(self.languages): self.languages, id(self._gathered): {}}
        )
        compute_in(kind, twin.encoder.model)
        twin._kind = torch.float32 if kind == torch.int8 else kind
        # int8 calibrates its ranges on its first input, so give it a fixed one before the user's.
        sample = [own.vocabulary.words[:200:5] for own in self.languages]
        twin.eval().score(sample, sample[::-1], (0, 1))
        return twin

    _kind = torch.float32  # the dtype of the states

    @property
    def longest_source(self) -> int:
        """The most pieces that a source may have.

        The encoder must have places left for a longer translation.
        """
        return min(_LONGEST_SOURCE, self.encoder.places // 4)

    def train(self, mode: bool = True) -> Self:
        """Switch training mode on or off, and with it the dropout in the encoder's layers."""
        super().train(mode)
        self.dropout.train(mode)
        return self

    def vectors(self, ids: Tensor) -> Tensor:
        """Give the vectors [..., width] of pieces: the pretrained ones plus any learned shift."""
        shifts = nn.functional.embedding(self.get_buffer("slots")[ids], self.shifts, padding_idx=0)
        return self.encoder.table[self.get_buffer("rows")[ids]] + shifts

    def read(
        self, ids: Tensor, places: Tensor, in_target: Tensor, attend: Attend, language: int
    ) -> Tensor:
        """Give the states [rows, places, width] of pieces; those `in_target` are of `language`."""
        tags = (_TAG_GAIN * self.tags[language] * in_target[..., None]).to(self._kind)
        vectors = self.vectors(ids).to(self._kind)
        return self.encoder(vectors, places, attend, tags, self.frozen_layers)

    def _biases(self, ids: Tensor, language: int) -> Tensor:
        columns, pretrained = self.get_buffer("columns")[language, ids], self.encoder.bias
        own = self.biases[language][columns] * (columns >= 0)
        return own if pretrained is None else own + pretrained[self.get_buffer("rows")[ids]]

    def scorer(self, ids: Tensor, language: int) -> OutputLayer:
        """Give the output layer for any pieces, of that language or not."""
        return OutputLayer(self.vectors(ids), self._biases(ids, language))

    def _logits(self, states: Tensor, language: int) -> Tensor:
        """Score all of a language's pieces: [states, pieces].

        Their pretrained vectors are cached, since gathering them anew would cost a tenth of the
        time.
        """
        pieces, device = self.get_buffer(f"pieces_{language}"), states.device.type
        kind = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else states.dtype
        )
        if (key := (language, kind, states.device)) not in self._gathered:
            self._gathered[key] = self.encoder.table[self.get_buffer("rows")[pieces]].to(kind)
        slots = self.get_buffer("slots")[pieces]
        shifted = slots.nonzero()[:, 0]
        logits = nn.functional.linear(states, self._gathered[key]) + self._biases(pieces, language)
        more = nn.functional.linear(states, self.shifts[slots[shifted]].to(kind))
        return logits.index_add_(1, shifted, more.float())

    def source_ids(self, source: Sentence) -> list[int]:
        """Give a sentence's pieces between the encoder's start and end symbols."""
        special = self.spelling.special
        return [special.start, *self.spelling.ids(source), special.end]

    def has_room(self, source: Sentence, target: Sentence) -> bool:
        """Say whether a pair is neither empty nor too long to train on."""
        sizes = (len(self.spelling.ids(side)) for side in (source, target))
        return all(0 < size <= self.longest_source for size in sizes)

    def places_for(self, source: Sentence, target: Sentence) -> int:
        """Count the places of a pair's row in training."""
        return len(self.source_ids(source)) + 2 * len(self.spelling.ids(target)) + 1

    def _rows(self, sources: list[list[int]], targets: list[list[int]]) -> Tensor:
        """Give ids, places and roles: the source, the target, and a mask for each prediction."""
        width = max(len(s) + 2 * len(t) + 1 for s, t in zip(sources, targets, strict=True))
        rows, mask = np.zeros((3, len(sources), width), np.int64), self.spelling.special.mask
        rows[2] = _PADDING
        for n, (source, target) in enumerate(zip(sources, targets, strict=True)):
            sizes = len(source), len(target), len(target) + 1
            end = len(source) + len(target)
            rows[:, n, : sum(sizes)] = (
                [*source, *target, *[mask] * sizes[2]],
                [*range(end), *range(len(source), end + 1)],
                np.repeat((_SOURCE, _WRITTEN, _ASKED), sizes),
            )
        rows[1].clip(max=self.encoder.places - 1, out=rows[1])
        return torch.from_numpy(rows).to(self.device)

    def _masked(self, ids: Tensor, roles: Tensor, masking: Masking) -> Tensor:
        special = self.spelling.special
        draws = torch.rand(ids.shape, generator=self.dropout.generator, device=ids.device)
        hidden = draws < torch.where(roles == _SOURCE, masking.source, masking.written)
        return ids.masked_fill(hidden & (ids != special.start) & (ids != special.end), special.mask)

    def log_probs(
        self,
        sources: Sequence[Sentence],
        targets: Sequence[Sentence],
        language: int,
        masking: Masking | None = None,
        record: Recorder | None = None,
    ) -> tuple[Tensor, Tensor]:
        """Give the log-probability of each piece and end of the targets, in one flat tensor.

        A second tensor has, at each place, the mean log-probability of the language's pieces, for
        label smoothing.
        """
        written = list(map(self.spelling.ids, targets))
        ids, places, roles = self._rows(list(map(self.source_ids, sources)), written)
        ids = self._masked(ids, roles, masking) if masking else ids
        earlier = (roles == _WRITTEN)[:, None] & (places[:, None] < places[:, :, None])
        itself = torch.eye(ids.shape[1], dtype=torch.bool, device=ids.device)
        seen = (roles == _SOURCE)[:, None] | earlier | itself
        states = self.read(ids, places, roles != _SOURCE, Attention(seen, record), language)
        states = states[roles == _ASKED]
        ends = [self.spelling.special.end]
        wanted = torch.tensor([piece for own in written for piece in own + ends], device=ids.device)
        logits = self._logits(states, language)
        scores, columns = logits.log_softmax(1), self.get_buffer("columns")[language, wanted]
        own = scores.gather(1, columns.clamp(min=0)[:, None])[:, 0]
        if (columns < 0).any():  # a piece that the text lacked competes with those that it had
            weights, biases = self.scorer(wanted, language)
            odds = (states * weights).sum(1) + biases - logits.logsumexp(1)
            own = own.where(columns >= 0, nn.functional.logsigmoid(odds))
        return own, scores.sum(1) / scores.shape[1]

    def score(
        self, sources: Sequence[Sentence], targets: Sequence[Sentence], direction: Direction
    ) -> Tensor:
        """Give each token's log-probability, summed over its pieces: [targets, length]."""
        scores = self.log_probs(sources, targets, direction[1])[0]
        width = 1 + max(map(len, targets))
        cells = [
            row * width + place
            for row, target in enumerate(targets)
            for place, count in enumerate([*(len(self.spelling.pieces_of(t)) for t in target), 1])
            for _ in range(count)
        ]
        sums = scores.new_zeros(len(targets) * width)
        return sums.index_add(0, torch.tensor(cells, device=self.device), scores).view(-1, width)

    def tokens_of(self, ids: Sequence[int], language: int) -> list[tuple[range, str]]:
        """Give the tokens that some pieces spell, as pairs of the pieces' places and the token."""
        spelling, respelled = self.spelling, self.languages[language].respelled
        spans = (range(*ends) for ends in pairwise([*spelling.token_starts(ids), len(ids)]))
        tokens = ((span, spelling.token_of(ids[span.start : span.stop])) for span in spans)
        return [(span, respelled.get(token, token)) for span, token in tokens]

    @torch.no_grad()
    def masked_loss(self, sentences: Sequence[Sentence], language: int) -> float:
        """Measure how well the encoder knows a language: the nats of a piece that is hidden."""
        losses = []
        for sentence in sentences:
            ids = torch.tensor(
                [self.source_ids(sentence)[: self.longest_source]], device=self.device
            )
            places = torch.arange(ids.shape[1], device=self.device)[None]
            hidden = places % 5 == 1
            seen = torch.ones(1, ids.shape[1], ids.shape[1], dtype=torch.bool, device=self.device)
            masked = ids.masked_fill(hidden, self.spelling.special.mask)
            states = self.read(masked, places, places < 0, Attention(seen), language)[hidden]
            wanted = self.get_buffer("columns")[language, ids[hidden]]
            logits = self._logits(states, language)
            losses += nn.functional.cross_entropy(logits, wanted, reduction="none").tolist()
        return float(np.mean(losses))

    def trained_weights(self) -> nn.Module:
        """Give the weights that training changes, which a checkpoint must hold."""
        return nn.ParameterList(own for own in self.parameters() if own.requires_grad)

    def _own_weights(self) -> dict[str, Tensor]:
        return {n: own for n, own in self.named_parameters() if not n.startswith(f"{ENCODER}.")}

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the files, and return the settings that `load` needs."""
        self.encoder.save(folder / ENCODER)
        arrays = {name: own.detach().cpu().numpy() for name, own in self._own_weights().items()}
        for n, (name, language) in enumerate(zip(VOCABULARIES, self.languages, strict=True)):
            language.vocabulary.write(folder / name)
            arrays |= {f"pieces.{n}": language.pieces, f"is_free.{n}": language.is_free}
        write_arrays(folder / WEIGHTS, arrays | {"shifted": self._shifted})
        write_json(folder / RESPELLED, [language.respelled for language in self.languages])
        spelling = self.spelling.save(folder / ENCODER)
        return {"frozen_layers": self.frozen_layers, "spelling": spelling}

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any]) -> Self:
        """Read the network that `save` wrote, in evaluation mode and with no dropout."""
        arrays, respelled = read_arrays(folder / WEIGHTS), read_json(folder / RESPELLED)
        languages = [
            Language(
                Vocabulary.read(folder / name), arrays[f"pieces.{n}"], arrays[f"is_free.{n}"], own
            )
            for n, (name, own) in enumerate(zip(VOCABULARIES, respelled, strict=True))
        ]
        dropout = Dropout(0)
        encoder = MaskedEncoder(str(folder / ENCODER), dropout)
        spelling = Spelling.load(folder / ENCODER, settings["spelling"])
        network = cls(
            encoder, dropout, spelling, languages, settings["frozen_layers"], arrays["shifted"]
        )
        for name, weights in network._own_weights().items():
            weights.data.copy_(torch.from_numpy(arrays[name]))
        return network.eval()
