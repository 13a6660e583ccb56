"""A round in which a pretrained encoder learns to translate: its pairs, and its loss."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from torch import Tensor

from umtkit.data.corpus import Corpus, Sentence
from umtkit.data.texts import NO_PAIRS, Parallel, Texts
from umtkit.decoding.model import Model
from umtkit.decoding.pretrained import PretrainedSystem
from umtkit.decoding.retokenized import Retokenized
from umtkit.decoding.systems import TwoWay
from umtkit.evaluation.criterion import copy_rate
from umtkit.networks.networks import DIRECTIONS
from umtkit.networks.prefix_lm import Masking, PrefixLM
from umtkit.phrase.terms import LISTED, Term
from umtkit.runtime import ranks
from umtkit.text.preprocessing import Preprocessing
from umtkit.training.network_learner import EpochLearner
from umtkit.training.neural_rounds import write_pairs
from umtkit.training.pretrained_settings import Pace, PretrainedSettings
from umtkit.training.sources import Batch, NoisyPairs
from umtkit.training.trainer import Trainer, Update

_PROBED_STEPS = 2


@dataclass(frozen=True)
class MaskedCrossEntropy:
    """An objective of cross-entropy, with some pieces hidden and the labels smoothed."""

    settings: PretrainedSettings

    def __call__(self, network: PrefixLM, batch: Batch) -> Tensor:
        """Give the loss of a batch, in nats per target piece."""
        settings = self.settings
        masking = Masking(settings.masked_source, settings.masked_target)
        own, mean = network.log_probs(batch.inputs, batch.targets, batch.direction[1], masking)
        return -own.lerp(mean, settings.smoothing).mean()


class Lessons(NamedTuple):
    """All that the network learns from, in the tokens of `texts`."""

    texts: Texts
    teacher: TwoWay | None = None
    steps: Sequence[Preprocessing] = ()  # from raw text to those tokens, if that is known
    terms: Sequence[Term] = ()  # a dictionary's entries, and a speaker's answers
    monolingual: bool = True  # false learns from the real pairs alone

    @property
    def answers(self) -> list[Term]:
        """The terms that a speaker gave, as opposed to those of a dictionary."""
        return [term for term in self.terms if term.asked != LISTED]


def _streamed(corpus: Corpus, places: range, seed: int) -> list[Sentence]:
    """Read from an endless stream of the text, which has it in a new order at each pass."""
    passes = range(places.start // len(corpus), -(-places.stop // len(corpus)))
    order = np.concatenate(
        [np.random.default_rng([seed, n]).permutation(len(corpus)) for n in passes]
    )
    return corpus.sentences(order[places.start % len(corpus) :][: len(places)])


def _pairs_of(terms: Sequence[Term]) -> Parallel:
    return Parallel([term.src for term in terms], [term.tgt for term in terms])


class PretrainedLearner(EpochLearner):
    """A learner that trains a pretrained encoder to translate, in rounds sized by the clock."""

    def __init__(
        self,
        network: PrefixLM,
        lessons: Lessons,
        settings: PretrainedSettings,
        seed: int,
        started: float,
    ) -> None:
        """Prepare the rounds of a stage that began at the monotonic time `started`."""
        self._trainer = Trainer(network, network, settings.optimizer)
        super().__init__([self._trainer], {"live": network.trained_weights()}, settings.rounds, 1)
        self._network, self._lessons, self._settings, self._seed = network, lessons, settings, seed
        self.system = PretrainedSystem(network, lessons.answers)
        longest = max(map(len, lessons.texts.corpora))
        most = max(1, round(settings.passes * longest / settings.rounds))
        self.pace = Pace(settings, most, started)

    def probe(self) -> None:
        """Time a few batches, without learning from them, to size the first round."""
        corpora = self._lessons.texts.corpora
        count = max(1, self._settings.batch_pieces // 20)
        samples = [_streamed(corpus, range(count), self._seed) for corpus in corpora]
        steps = [
            self._update("probe", Parallel(own, own), side) for side, own in enumerate(samples)
        ]
        self.pace.expect(min(self._trainer.rehearse(steps) for _ in range(_PROBED_STEPS)) / count)

    def train_round(self, number: int, folder: Path) -> dict[str, float]:
        """Back-translate the texts' next sentences, train for an epoch, and return the figures."""
        rng = np.random.default_rng([self._seed, number])
        places = self.pace.sentences(number, folder)
        real = [_streamed(corpus, places, self._seed) for corpus in self._lessons.texts.corpora]
        made = self._back_translate(number, real, rng)
        if made and ranks.is_first():
            write_pairs(folder / "pairs", number, {"real": real, "made": made})
        synthetic = [Parallel(made[side], real[side]) if made else NO_PAIRS for side in (0, 1)]
        writing = [list(self._updates(side, synthetic[side], len(places), rng)) for side in (0, 1)]
        with self.pace.timing("training", 0 if self.has_begun(number, folder) else len(places)):
            self.train_epoch(writing, number, 0, rng, folder)
        self._trainer.optimizer.zero_grad()  # the search and the checkpoint need their memory
        self.system = PretrainedSystem(self._network, self._lessons.answers)
        return self.mean_losses() | {"sentences": len(places)}

    def _back_translate(
        self, number: int, real: list[list[Sentence]], rng: np.random.Generator
    ) -> list[list[Sentence]]:
        """Give an input for each real sentence, or none at all while nothing can translate."""
        lessons, share = self._lessons, self.pace.own_share(number)
        if not (lessons.monolingual and (lessons.teacher or share)):
            return []
        share = share if lessons.teacher else 1.0
        made: list[list[Sentence]] = [[[] for _ in sentences] for sentences in real]

        def fill(system: TwoWay, beam: int, wanted: list[list[int]]) -> None:
            for src, places in enumerate(wanted):
                sources = ranks.own_share([real[src][n] for n in places])
                outputs = system.translator(src, beam).translate(sources) if sources else []
                for n, output in zip(places, ranks.all_shares(outputs), strict=True):
                    made[src][n] = output

        if share:
            mine = [np.flatnonzero(rng.random(len(own)) < share).tolist() for own in real]
            with self.pace.timing("own", share * len(real[0])):
                fill(self._own_system(), 1, mine)
        if lessons.teacher:
            is_spoiled = partial(_is_spoiled, self._settings.most_copied)
            left = [
                np.flatnonzero(list(map(is_spoiled, *own))).tolist()
                for own in zip(real, made, strict=True)
            ]
            with self.pace.timing("teacher", len(real[0])):
                fill(lessons.teacher, self._settings.teacher_beam, left)
        return made

    def _own_system(self) -> TwoWay:
        """Give the system that back-translates, by way of raw text if that is known.

        Names are known only in raw text, and a pair whose names differ would teach the network to
        invent.
        """
        texts, steps = self._lessons.texts, self._lessons.steps
        return (
            Retokenized(Model(texts.languages, self.system, steps), steps) if steps else self.system
        )

    def _updates(
        self, side: int, synthetic: Parallel, size: int, rng: np.random.Generator
    ) -> Iterator[Update]:
        """Give the updates that teach one language, in a round of `size` sentences."""
        lessons, settings = self._lessons, self._settings
        way = "-".join(lessons.texts.languages[n] for n in DIRECTIONS[1 - side])
        if synthetic.size:
            yield self._update(f"loss {way}", synthetic, side)
        passes = settings.parallel_passes if synthetic.size else size
        listed = _pairs_of([term for term in lessons.terms if term.asked == LISTED])
        for name, pairs, most in (
            ("parallel", lessons.texts.parallel, size),
            ("dictionary", listed, round(settings.listed_share * size)),
            ("answers", _pairs_of(lessons.answers), size),
        ):
            if count := min(most, passes * pairs.size):
                drawn = pairs.drawn(count, rng)
                yield self._update(
                    f"{name} loss {way}", Parallel(drawn[1 - side], drawn[side]), side
                )

    def _update(self, name: str, pairs: Parallel, side: int) -> Update:
        """Make an update of the pairs that the encoder has room for.

        `pairs` has the inputs first.
        """
        network = self._network
        kept = [pair for pair in zip(*pairs, strict=True) if network.has_room(*pair)]
        inputs, targets = ([pair[n] for pair in kept] for n in (0, 1))
        lengths = list(map(network.places_for, inputs, targets))
        source = NoisyPairs(inputs, targets, DIRECTIONS[1 - side], lengths=lengths)
        return Update(name, source, MaskedCrossEntropy(self._settings), 1.0)

    def load_state(self, folder: Path) -> None:
        """Restore a checkpoint, and make the system anew from the restored network."""
        super().load_state(folder)
        self.system = PretrainedSystem(self._network, self._lessons.answers)


def _is_spoiled(most_copied: float, real: Sentence, made: Sentence) -> bool:
    return not made or copy_rate([real], [made]) >= most_copied
