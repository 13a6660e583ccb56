"""A phrase system for both directions: translating with it, saving it and loading it."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from scipy import sparse

from umtkit.config import known, updated
from umtkit.data.corpus import Sentence, unpack
from umtkit.data.pieces import NBest, Scored, in_pieces, n_best_in_pieces
from umtkit.data.texts import SIDES, WAYS
from umtkit.errors import InputError
from umtkit.files import read_json, write_json
from umtkit.lexicon.files import Lexicon
from umtkit.lexicon.spelling import NO_COGNATES, Cognates, with_graphones
from umtkit.phrase.concord import Concord
from umtkit.phrase.constraints import Constraints
from umtkit.phrase.decoder import PhraseDecoder
from umtkit.phrase.guesses import Guesser
from umtkit.phrase.settings import DEFAULTS, EstimationSettings
from umtkit.phrase.table import PhraseTable, write_moses
from umtkit.phrase.terms import Term
from umtkit.phrase.weights import Weights
from umtkit.phrase.word_order import WordOrder, uniform_distortion_costs, word_order
from umtkit.phrase.word_table import lexicon_matrix, matrix_lexicon, word_table
from umtkit.runtime.arrays import deflated, read_arrays, write_arrays
from umtkit.statistical.ngrams import NgramModel
from umtkit.statistical.target_models import TargetModels
from umtkit.text.spans import Keeping
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map

DICTIONARY, TERMS = "dictionary.safetensors", "terms.json"
_LEXICON = ("word_probs", "word_translations", "word_starts")  # a sparse matrix, by row
MAX_LENGTH = 200  # the search's estimates take memory in the square of the length
# A lexicon's candidates score much alike out of context, so the search must try more of them.
THOROUGH = updated(DEFAULTS, {"search": {"pops": 40}})
TABLE_ALONE_WEIGHTS = Weights(lexicon=0.05, language_model=0.5, class_model=0.0)


class PhraseTranslator:
    """A translator for one direction, which sets up a phrase decoder for each text."""

    def __init__(
        self,
        table: PhraseTable,
        src: Vocabulary,
        tgt: TargetModels,
        weights: Weights,
        beam: int,
        distortion_costs: np.ndarray | None = None,
        concord: Concord | None = None,
        settings: EstimationSettings = DEFAULTS,
        guesser: Guesser | None = None,
        order: WordOrder | None = None,
    ) -> None:
        distortion_costs = (
            uniform_distortion_costs(len(src)) if distortion_costs is None else distortion_costs
        )
        constraints = Constraints(src, tgt.vocabulary, concord, settings.concord)
        self.decoder_for = partial(
            PhraseDecoder,
            table,
            distortion_costs,
            order or WordOrder.none(len(src)),
            src,
            tgt,
            constraints,
            weights,
            settings.search,
            guesser,
        )
        self._beam = beam

    @classmethod
    def word_by_word(
        cls,
        lexicon: Lexicon,
        model: NgramModel,
        beam: int,
        weights: Weights = DEFAULTS.first_weights,
    ) -> "PhraseTranslator":
        """Make a translator that picks a lexicon's candidates in context, and reorders locally."""
        translations = (word for candidates in lexicon.values() for word, _ in candidates)
        tgt_words = list(dict.fromkeys([*model.by_frequency(), *translations]))
        src, tgt = Vocabulary.uncounted(list(lexicon)), Vocabulary.uncounted(tgt_words)
        probs = lexicon_matrix(lexicon, src, tgt, DEFAULTS.first_table)
        table = word_table(probs, DEFAULTS.first_table, DEFAULTS.omissions)
        return cls(
            table, src, TargetModels.without_classes(tgt, model), weights, beam, settings=THOROUGH
        )

    @classmethod
    def by_table(
        cls,
        table: PhraseTable,
        src_words: list[str],
        tgt_words: list[str],
        model: NgramModel,
        beam: int,
    ) -> "PhraseTranslator":
        """Make a translator from a phrase table and a language model alone, with fixed weights."""
        tgt = TargetModels.without_classes(Vocabulary.uncounted(tgt_words), model)
        return cls(table, Vocabulary.uncounted(src_words), tgt, TABLE_ALONE_WEIGHTS, beam)

    def translate(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Give the best translation of each sentence, decoding a very long one in pieces."""

        def best(short: Sequence[Sentence]) -> list[Sentence]:
            return [candidates[0] for candidates in self.candidates(short, 1)]

        return in_pieces(best, sentences, MAX_LENGTH)

    def n_best(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        """Give up to `count` scored translations of each sentence, best first."""
        return n_best_in_pieces(partial(self._search, count=count), sentences, MAX_LENGTH, count)

    def candidates(self, sentences: Sequence[Sentence], count: int) -> list[list[Sentence]]:
        """Give up to `count` different translations of each sentence, best first, unscored."""
        return [[own.tokens for own in found] for found in self._search(sentences, count)]

    def _search(self, sentences: Sequence[Sentence], count: int) -> list[NBest]:
        decoder = self.decoder_for(sentences)
        outputs = decoder.decode(max(self._beam, 2 * count - 1), count)
        words = decoder.words
        found = list(zip(unpack(outputs.text), outputs.scores.tolist(), strict=True))
        results = []
        for number, source in enumerate(sentences):
            texts = [
                Scored([words[word] if word >= 0 else source[-1 - word] for word in ids], score)
                for ids, score in found[number * count : (number + 1) * count]
                if ids
            ]
            results.append(texts or [Scored(source, 0.0)])
        return results


@dataclass(frozen=True, eq=False)
class PhraseSystem:
    """A trained phrase-based model: the tables, language models and weights of both directions."""

    kind: ClassVar[str] = "phrase"
    keeps: ClassVar[Keeping] = Keeping.ALL
    target_models: Sequence[TargetModels]
    tables: Sequence[PhraseTable]
    distortion_costs: Sequence[np.ndarray]  # of each source word
    weights: Sequence[Weights]
    word_probs: Sequence[sparse.csr_array]  # each way, p(target word | source word)
    settings: EstimationSettings  # those that made the tables
    dictionary: np.ndarray  # the word ids [pairs, 2] of translations that were known beforehand
    concord: Concord
    cognates: Cognates = NO_COGNATES
    swaps: Sequence[np.ndarray] = ()  # each way, how often two classes change places
    terms: Sequence[Term] = ()  # the known translations that were added to its tables

    def guesser(self, src: int) -> Guesser:
        """Make the guesser of translations for rare and unseen words of language number `src`."""
        source, target = (self.target_models[side].vocabulary for side in (src, 1 - src))
        ways, share = self.cognates
        lexicon, settings = self.word_probs[src], self.settings.guesses
        return Guesser(source, target, lexicon, ways[src] if ways else None, share, settings)

    def translator(self, src: int, beam: int, guessing: bool = True) -> PhraseTranslator:
        """Make a translator from language number `src` into the other.

        The system's own training text needs no `guessing`: the lexicon has weighed those spellings.
        """
        source, classes = self.target_models[src].vocabulary, self.target_models[src].classes
        return PhraseTranslator(
            self.tables[src],
            source,
            self.target_models[1 - src],
            self.weights[src],
            beam,
            self.distortion_costs[src],
            self.concord.reversed() if src else self.concord,
            self.settings,
            self.guesser(src) if guessing else None,
            word_order(classes, self.swaps[src], self.settings.word_order) if self.swaps else None,
        )

    @cached_property
    def lexicons(self) -> tuple[Lexicon, Lexicon]:
        """The translations of each word with their probabilities, in each direction."""
        src, tgt = (own.vocabulary for own in self.target_models)
        forward, backward = self.word_probs
        return matrix_lexicon(forward, src, tgt), matrix_lexicon(backward, tgt, src)

    def words(self, side: int) -> Collection[str]:
        """Give the words that the system knows of language number `side`."""
        return self.target_models[side].vocabulary.index

    @cached_property
    def _stored(self) -> list[dict[str, np.ndarray]]:
        """Each direction's arrays as they are saved, cached since a round saves them twice."""

        def one_way(src: int) -> dict[str, np.ndarray]:
            probs, arrays = self.word_probs[src], self.tables[src].arrays()
            arrays |= {"distortion_costs": self.distortion_costs[src], "concord": self.concord[src]}
            arrays |= {"swaps": self.swaps[src]} if self.swaps else {}
            return deflated(arrays | _lexicon_arrays(probs))

        return parallel_map(one_way, (0, 1))

    def save(self, folder: Path) -> dict[str, Any]:
        """Write the system's files, and return the settings that `load` needs."""
        for side, way, models, arrays in zip(
            SIDES, WAYS, self.target_models, self._stored, strict=True
        ):
            models.save(folder, side)
            write_arrays(folder / f"{way}.phrases.safetensors", arrays)
        write_arrays(folder / DICTIONARY, {"pairs": self.dictionary})
        if self.terms:
            write_json(folder / TERMS, self.terms)
        for way, transliterator in zip(WAYS, self.cognates.transliterators, strict=False):
            transliterator.graphones.save(folder / f"{way}.graphones.safetensors")
        every = asdict(self.settings)
        estimation = {field.name: every[field.name] for field in fields(EstimationSettings)}
        weights = dict(zip(WAYS, map(asdict, self.weights), strict=True))
        return weights | {
            "estimation": estimation,
            "cognates": self.cognates.share,
            "terms": len(self.terms),
        }

    @classmethod
    def load(cls, folder: Path, settings: dict[str, Any], device: str) -> Self:
        """Read a system that `save` wrote, and refuse a table that does not fit its words."""
        models = [TargetModels.load(folder, side) for side in SIDES]
        tables, distortion_costs, word_probs, roles, swaps = [], [], [], [], []
        for src, way in enumerate(WAYS):
            shape = len(models[src].vocabulary), len(models[1 - src].vocabulary)
            arrays = _migrated(read_arrays(folder / f"{way}.phrases.safetensors"), shape)
            tables.append(PhraseTable.of_arrays(arrays))
            distortion_costs.append(arrays["distortion_costs"])
            roles.append(arrays["concord"])
            swaps += [arrays["swaps"]] if "swaps" in arrays else []
            sizes = distortion_costs[-1].shape, roles[-1].shape
            if not tables[-1].fits(*shape) or sizes != ((shape[0] + 1,), shape[:1]):
                raise InputError("a phrase table does not fit its words; copy it again", folder)
            word_probs.append(sparse.csr_array(tuple(map(arrays.get, _LEXICON)), shape=shape))
            word_probs[-1].check_format()
        weights = [updated(Weights(), settings[way]) for way in WAYS]
        dictionary = read_arrays(folder / DICTIONARY)["pairs"]
        estimation = updated(DEFAULTS, known(settings["estimation"], DEFAULTS))
        share, words = settings.get("cognates", 0), [own.vocabulary for own in models]
        files = (folder / f"{way}.graphones.safetensors" for way in WAYS if share)
        graphones = list(map(NgramModel.load, files))
        cognates = with_graphones(graphones, share, words, estimation.induction.letters)
        learned = tables, distortion_costs, weights, word_probs
        terms = [Term(*own) for own in read_json(folder / TERMS)] if settings.get("terms") else []
        return cls(
            models, *learned, estimation, dictionary, Concord(*roles), cognates, swaps, terms
        )

    def write_moses(self, src: int, path: Path) -> None:
        """Write one direction's phrase table in Moses' text format, for people and other tools."""
        words = (self.target_models[side].vocabulary.words for side in (src, 1 - src))
        write_moses(path, self.tables[src], *words)


def phrase_system_in(system: object) -> PhraseSystem | None:
    """Give the phrase system that `system` is or, as a re-ranker, holds; else None."""
    found = getattr(system, "phrase", system)
    return found if isinstance(found, PhraseSystem) else None


def _lexicon_arrays(probs: sparse.csr_array) -> dict[str, np.ndarray]:
    places = probs.indices.astype(np.int32), probs.indptr.astype(np.int32)
    return dict(zip(_LEXICON, (probs.data, *places), strict=True))


def _migrated(arrays: dict[str, np.ndarray], shape: tuple[int, int]) -> dict[str, np.ndarray]:
    """Bring the arrays of a format 1 model up to date, and leave newer ones as they are.

    Format 1 has no concord, another name for the costs, and its lexicon as coordinates.
    """
    if "stiffness" not in arrays:
        return arrays
    probs = sparse.csr_array((arrays["word_probs"], tuple(arrays["word_pairs"])), shape=shape)
    lexicon = _lexicon_arrays(probs)
    return (
        {"concord": np.zeros(shape[0], np.int8), "distortion_costs": arrays["stiffness"]}
        | arrays
        | lexicon
    )
