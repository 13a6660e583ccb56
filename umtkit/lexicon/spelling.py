"""Spelling across two languages: how alike two words look, and respelling one as cognates do."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.data.corpus import Corpus, Packed, pack, spelled, starts_of, unpack
from umtkit.lexicon.csls import mutual_choices
from umtkit.lexicon.shortlists import WordPairs, both_ways, search_index
from umtkit.runtime.compiled import inner_kernel, kernel
from umtkit.statistical.kneser_ney import estimate
from umtkit.statistical.ngrams import EOS, Lookup, NgramModel, advance
from umtkit.text.scripts import is_spelled_word, romanized
from umtkit.text.vocabulary import Vocabulary
from umtkit.threads import parallel_map, slices

# Respelling a word in the other language, as its cognates and names are respelled.
# Each letter of a word is paired with the letters that stand for it, perhaps none. An n-gram model
# of those pairs, or graphones (Bisani and Ney 2008), then says what a letter becomes among others.

LONGEST_CHUNK = 3  # letters for one letter
_ALIGNING_STEPS = 4
_WORDS_AT_ONCE, _REMEMBERED = 2000, 200_000
_LEAST_SCORE = -4.0  # of a spelling that is worth keeping

Spelling = tuple[str, float]  # and the log of its share among a word's spellings


@dataclass(frozen=True)
class LetterSettings(Settings):
    """The settings for learning from cognates how to respell a word, and for the search."""

    likeness: float = setting(0.55, "Similarity from which a word pair counts as cognates", high=1)
    fewest_pairs: int = setting(100, "Such pairs, spelled differently, that are needed", low=1)
    order: int = setting(4, "Of the n-gram model of graphones", 1, 10)
    target_order: int = setting(5, "Of the n-gram model of the target's letters", 1, 10)
    target_weight: float = setting(0.3, "Weight of that model")
    letter_bonus: float = setting(0.6, "Bonus for each letter that is written", low=-10)
    chunks: int = setting(12, "The commonest things that a letter may become", 1, 1000)
    beam: int = setting(6, "Beam of the search, and spellings that it gives", 1, 100)


@kernel
def _chunk_sizes(src: Packed, tgt: Packed, letters: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Find how many letters stand for each source letter, by Viterbi's algorithm."""
    found = np.zeros(len(src.ids), np.int64)
    for word in range(len(src.starts) - 1):
        own = src.ids[src.starts[word] : src.starts[word + 1]]
        other = tgt.ids[tgt.starts[word] : tgt.starts[word + 1]]
        best = np.full((len(own) + 1, len(other) + 1), -np.inf)
        taken, best[0, 0] = np.zeros(best.shape, np.int64), 0
        for place, letter in enumerate(own):
            for start in range(len(other) + 1):
                score = best[place, start]
                for size in range(min(LONGEST_CHUNK, len(other) - start) + 1):
                    score += letters[letter, other[start + size - 1]] if size else 0
                    if score + sizes[letter, size] > best[place + 1, start + size]:
                        best[place + 1, start + size] = score + sizes[letter, size]
                        taken[place + 1, start + size] = size
        end = len(other)
        for place in range(len(own), 0, -1):
            found[src.starts[word] + place - 1] = taken[place, end]
            end -= taken[place, end]
    return found


def _log_shares(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    counts = np.full(shape, 0.1, np.float32)
    np.add.at(counts, (rows, columns), 1)
    return np.log(counts / counts.sum(axis=1, keepdims=True))


def _graphones(pairs: Sequence[tuple[str, str]]) -> list[list[str]]:
    """Align the letters of each word pair, and give the pair as a sentence of graphones.

    A graphone is a letter, followed by what stands for it.
    """
    (src, alphabet), (tgt, others) = (spelled(side) for side in zip(*pairs, strict=True))
    # At first, letters are paired by their relative places.
    places = np.arange(len(src.ids)) - np.repeat(src.starts[:-1], src.lengths) + 1
    ends = places * np.repeat(tgt.lengths, src.lengths) // np.repeat(src.lengths, src.lengths)
    sizes = np.diff(ends + np.repeat(tgt.starts[:-1], src.lengths), prepend=0)
    for _ in range(_ALIGNING_STEPS):
        letters = _log_shares(np.repeat(src.ids, sizes), tgt.ids, (len(alphabet), len(others)))
        lengths = _log_shares(src.ids, sizes, (len(alphabet), LONGEST_CHUNK + 1))
        sizes = _chunk_sizes(src, tgt, letters, lengths)
    starts, written = starts_of(sizes).tolist(), "".join(word for _, word in pairs)
    names = [alphabet[own] + written[starts[n] : starts[n + 1]] for n, own in enumerate(src.ids)]
    return [names[start:end] for start, end in zip(src.starts, src.starts[1:], strict=False)]


def learn_graphones(pairs: Sequence[tuple[str, str]], order: int) -> NgramModel:
    """Estimate an n-gram model of graphones from pairs of cognates."""
    usable = [(word, other) for word, other in pairs if len(other) <= LONGEST_CHUNK * len(word)]
    corpus = Corpus.of(_graphones(usable))
    return estimate(corpus.packed, corpus.vocabulary.words, order).quantized()


class _Models(NamedTuple):
    graphones: Lookup
    letters: Lookup  # of the target language
    choices: Packed  # the graphones of each source letter
    chunks: Packed  # the target letters of each graphone
    weight: float
    bonus: float


@inner_kernel
def _extended(models: _Models, states: np.ndarray, graphone: int) -> tuple[float, int, int]:
    score, joint = advance(models.graphones, states[0], graphone)
    written = states[1]
    for place in range(models.chunks.starts[graphone], models.chunks.starts[graphone + 1]):
        gain, written = advance(models.letters, written, models.chunks.ids[place])
        score += models.weight * gain + models.bonus
    return score, joint, written


@kernel
def _search(models: _Models, words: Packed, beam: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the graphones [letters, beam] of each word's best spellings, and their scores."""
    found = np.zeros((len(words.ids), beam), np.int32)
    totals = np.empty((len(words.starts) - 1, beam))
    for word in range(len(totals)):
        own = words.ids[words.starts[word] : words.starts[word + 1]]
        scores = np.full((len(own) + 1, beam), -np.inf)
        steps = np.zeros((len(own) + 1, beam, 4), np.int64)  # two states, a graphone, a parent
        scores[0, 0], steps[0, 0, 0], steps[0, 0, 1] = (
            0,
            models.graphones.start,
            models.letters.start,
        )
        for place, letter in enumerate(own):
            first, end = models.choices.starts[letter], models.choices.starts[letter + 1]
            worst, new = 0, scores[place + 1]
            for slot in np.argsort(-scores[place]):
                for graphone in models.choices.ids[first:end]:
                    if scores[place, slot] <= new[worst]:
                        break
                    gain, joint, written = _extended(models, steps[place, slot], graphone)
                    if place == len(own) - 1:
                        gain += advance(models.graphones, joint, EOS)[0]
                        gain += models.weight * advance(models.letters, written, EOS)[0]
                    if scores[place, slot] + gain > new[worst]:
                        new[worst], step = scores[place, slot] + gain, steps[place + 1, worst]
                        step[0], step[1], step[2], step[3] = joint, written, graphone, slot
                        worst = int(np.argmin(new))
        for rank, slot in enumerate(np.argsort(-scores[-1])):
            totals[word, rank] = scores[-1, slot]
            for place in range(len(own), 0, -1):
                found[words.starts[word] + place - 1, rank] = steps[place, slot, 2]
                slot = steps[place, slot, 3]
    return found, totals


class Transliterator:
    """A model that spells a word as the other language would, by beam search over graphones."""

    def __init__(
        self, graphones: NgramModel, letters: NgramModel, settings: LetterSettings
    ) -> None:
        """Set up the search; `letters` is a model of the target's words, from `letter_model`."""
        self.graphones, self._letters, self._settings = graphones, letters, settings
        self._found: dict[str, list[Spelling]] = {}
        self._choices: dict[str, list[str]] = {}
        for graphone in graphones.words:  # the commonest first
            self._choices.setdefault(graphone[0], []).append(graphone)
        self._numbers = {letter: number for number, letter in enumerate(self._choices)}
        self._chunks = ["", "", "", *(graphone[1:] for graphone in graphones.words)]

    @cached_property
    def _models(self) -> _Models:
        s, graphones, letters = self._settings, self.graphones, self._letters
        choices = pack([graphones.encode(own[: s.chunks]) for own in self._choices.values()])
        chunks = pack(list(map(letters.encode, self._chunks)))
        lookups = graphones.lookup, letters.lookup
        return _Models(*lookups, choices, chunks, s.target_weight, s.letter_bonus)

    def _spell(self, words: list[str]) -> dict[str, list[Spelling]]:
        text = pack([[self._numbers[letter] for letter in word] for word in words])
        graphones, totals = _search(self._models, text, self._settings.beam)
        totals -= np.logaddexp.reduce(totals, axis=1, keepdims=True)
        found: dict[str, dict[str, float]] = {word: {} for word in words}
        for column, scores in zip(graphones.T, totals.T.tolist(), strict=True):
            spellings = unpack(Packed(column, text.starts))
            for word, own, score in zip(words, spellings, scores, strict=True):
                if score > _LEAST_SCORE:
                    found[word].setdefault("".join([self._chunks[n] for n in own]), score)
        return {word: [s for s in own.items() if s[0]] for word, own in found.items()}

    def spellings(self, words: Sequence[str]) -> list[list[Spelling]]:
        """Give each word's likely spellings in the other language, best first.

        A word with a letter that no cognate had gets none.
        """
        found = self._found if len(self._found) < _REMEMBERED else {}
        new = [w for w in words if w not in found and self._numbers.keys() >= set(w)]
        for part in parallel_map(self._spell, [new[n] for n in slices(len(new), _WORDS_AT_ONCE)]):
            found |= part
        self._found = found
        return [found.get(word, []) for word in words]


def letter_model(words: Sequence[str], order: int) -> NgramModel:
    """Estimate an n-gram model of the letters within words."""
    return estimate(*spelled(words), order)


# How alike two spellings are: twice their longest common subsequence, over their lengths.

_LONGEST_COMPARED = 63  # letters: one bit for each
_ABSENT = 20  # a letter that is this many times rarer in a vocabulary is foreign there
_PAIRS_AT_ONCE = 500_000


def _without_accents(word: str) -> str:
    letters = unicodedata.normalize("NFD", word[:_LONGEST_COMPARED].lower())
    if not letters.isascii():
        letters = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return letters[:_LONGEST_COMPARED]


def scripts_differ(src_words: Sequence[str], tgt_words: Sequence[str]) -> bool:
    """Say whether most letters of either vocabulary are all but absent from the other."""

    def foreign(own: Counter[str], other: Counter[str]) -> bool:
        shares = (
            (count / own.total(), other[c] / max(1, other.total())) for c, count in own.items()
        )
        return sum(share for share, there in shares if _ABSENT * there < share) > 0.5

    counts = (Counter("".join(words)) for words in (src_words, tgt_words))
    src, tgt = (Counter({c: n for c, n in own.items() if c.isalpha()}) for own in counts)
    return foreign(src, tgt) or foreign(tgt, src)


@kernel
def _similarities(
    src: Packed, tgt: Packed, letters: int, pairs: WordPairs, part: slice
) -> np.ndarray:
    """Compare spellings by the bit-parallel algorithm for a longest common subsequence."""
    found = np.empty(part.stop - part.start, np.float32)
    places, word, own = np.zeros(letters, np.int64), -1, src.ids[:0]
    for pair in range(part.start, part.stop):
        if pairs.src[pair] != word:
            places[own] = 0
            word = pairs.src[pair]
            own = src.ids[src.starts[word] : src.starts[word + 1]]
            for place, letter in enumerate(own):
                places[letter] |= 1 << place
        first, end = tgt.starts[pairs.tgt[pair]], tgt.starts[pairs.tgt[pair] + 1]
        unmatched = np.uint64(0xFFFFFFFFFFFFFFFF)
        for place in range(first, end):
            matched = unmatched & np.uint64(places[tgt.ids[place]])
            unmatched = (unmatched + matched) | (unmatched - matched)
        common, bits = 0, ~unmatched
        while bits:
            common, bits = common + 1, bits & (bits - np.uint64(1))
        found[pair - part.start] = 2 * common / max(1, len(own) + end - first)
    return found


class Spellings:
    """The words of two vocabularies as letters, ready to be compared.

    Unless `exact`, accents are dropped, and the words are romanised if the two scripts differ.
    """

    def __init__(self, vocabularies: Sequence[list[str]], exact: bool = False) -> None:
        plain = romanized if not exact and scripts_differ(*vocabularies) else _without_accents
        words = [
            [(w if exact else plain(w))[:_LONGEST_COMPARED] for w in own] for own in vocabularies
        ]
        codes = [np.frombuffer("".join(own).encode("utf-32-le"), np.int32) for own in words]
        alphabet = np.union1d(*codes)
        self._letters = len(alphabet) + 1  # the last stands for a word's edge
        self._sides = [
            Packed(np.searchsorted(alphabet, letters), starts_of(list(map(len, own))))
            for letters, own in zip(codes, words, strict=True)
        ]

    def similarities(self, pairs: WordPairs) -> np.ndarray:
        """Say, from 0 to 1, how alike the two words of each pair are spelled."""
        (src, tgt), parts = self._sides, slices(len(pairs.src), _PAIRS_AT_ONCE) or [slice(0, 0)]
        found = parallel_map(
            lambda part: _similarities(src, tgt, self._letters, pairs, part), parts
        )
        return np.concatenate(found)

    def shortlist(self, size: int, budget: int) -> list[WordPairs]:
        """Pair each word with those that share the most runs of two and three letters with it."""
        owners, runs = zip(*map(self._runs, self._sides), strict=True)
        kinds, columns = np.unique(np.concatenate(runs), return_inverse=True)
        rows = []
        for side, own, features in zip(
            self._sides, owners, np.split(columns, [len(runs[0])]), strict=True
        ):
            values = np.bincount(own)[own].astype(np.float32) ** -0.5
            places = own.astype(np.int32), features.astype(np.int32)
            rows.append(sparse.csr_array((values, places), shape=(side.size, len(kinds))))
        budgets = [np.full(side.size, float(budget)) for side in self._sides]
        return both_ways(*(search_index(rows[n], rows[1 - n], size, budgets[n]) for n in (0, 1)))

    def _runs(self, side: Packed) -> tuple[np.ndarray, np.ndarray]:
        """Give the word that each run of letters is in, and a number for the run.

        A word's edges count as letters.
        """
        edge, base = self._letters - 1, self._letters
        letters = np.insert(side.ids, side.starts, edge)
        owners = np.repeat(np.arange(side.size), side.lengths + 1)
        twos = letters[:-1] * base + letters[1:]
        within = letters[1:-1] != edge
        threes = (twos[:-1] + base**2) * base + letters[2:]
        return np.append(owners, owners[:-1][within]), np.append(twos, threes[within])


# What the cognates and names of an induced lexicon teach about spelling, in both directions.

_MOST_WORDS = 50_000  # of a language, whose letters are modelled
_MANY_MORE = 1.1
_JUDGED_WORDS = slice(300, 3000)  # they have contexts enough, so spelling did not choose for them


class Cognates(NamedTuple):
    """What a lexicon's cognates teach: how to respell words, and how common such words are."""

    transliterators: Sequence[Transliterator]  # each way, or none
    share: float  # of the lexicon's words that look like their translations


NO_COGNATES = Cognates((), 0.0)


@lru_cache(2)  # each round of training asks again
def _letters_of(vocabulary: Vocabulary, order: int) -> NgramModel:
    words = list(filter(is_spelled_word, vocabulary.words[:_MOST_WORDS]))
    return letter_model(words or vocabulary.words, order)


def with_graphones(
    graphones: Sequence[NgramModel],
    share: float,
    words: Sequence[Vocabulary],
    settings: LetterSettings,
) -> Cognates:
    """Make a transliterator each way, from its graphones and the other language's words."""
    ways = (
        Transliterator(own, _letters_of(words[1 - src], settings.target_order), settings)
        for src, own in enumerate(graphones)
    )
    return Cognates(list(ways), share)


def learn_cognates(
    lexicons: Sequence[sparse.csr_array],
    words: Sequence[Vocabulary],
    spellings: Spellings,
    settings: LetterSettings,
    earlier: Cognates = NO_COGNATES,
) -> Cognates:
    """Learn to respell both ways, from the words that choose each other and look alike.

    The `earlier` transliterators stay unless many more cognates are found, as they remember all
    that they have spelled.
    """
    forward, backward = (np.asarray(way.argmax(axis=1)) for way in lexicons)
    mutual = mutual_choices(forward, backward).astype(np.int32)
    mutual = mutual[np.diff(lexicons[0].indptr)[mutual[:, 0]] > 0]
    alike = spellings.similarities(WordPairs(*mutual.T.copy())) >= settings.likeness
    pairs = [(words[0].words[src], words[1].words[tgt]) for src, tgt in mutual[alike].tolist()]
    pairs = [pair for pair in pairs if all(map(is_spelled_word, pair))]
    judged = np.arange(len(forward))[_JUDGED_WORDS]
    share = np.isin(judged, mutual[alike, 0]).sum() / max(1, len(judged))
    if earlier.transliterators and share < _MANY_MORE * earlier.share:
        return earlier
    if not share or sum(src != tgt for src, tgt in pairs) < settings.fewest_pairs:
        return NO_COGNATES
    graphones = parallel_map(
        lambda step: learn_graphones([(p[::step][0], p[::step][1]) for p in pairs], settings.order),
        (1, -1),
    )
    return with_graphones(graphones, float(share), words, settings)
