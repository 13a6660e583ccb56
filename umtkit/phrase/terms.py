"""What is known beforehand: terms from a dictionary or a speaker, and the words of real pairs."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from umtkit.alignment.words import AlignerSettings, WordAlignment, align_words
from umtkit.config import Settings, setting
from umtkit.data.corpus import Packed, Sentence, encoded, starts_of, take
from umtkit.data.texts import Parallel
from umtkit.lexicon.contexts import pair_counts
from umtkit.lexicon.dictionary import usable_entries
from umtkit.lexicon.files import as_known
from umtkit.phrase.table import FEATURES, LONGEST_PHRASE, NO_WORD, PhraseTable
from umtkit.text.segmenters import Segmenter, read_segmenter, unmarked
from umtkit.text.tokenizer import Tokenizer
from umtkit.text.vocabulary import Vocabulary

# Putting terms into a lexicon and a phrase table.

LISTED = -1  # `Term.asked` of a dictionary's term, about which no speaker was asked
_DIRECT = FEATURES.index("direct phrase")
_FUNCTION_WORDS = 50
_BASE = 1_000_003  # for hashing a phrase


@dataclass(frozen=True)
class TermSettings(Settings):
    """How much a term counts in training, and how far a speaker's answer overrules the table."""

    repeats: int = setting(3, "Sentence pairs that a term is worth", 1, 100)
    overruled: float = setting(150.0, "Log-probability that a pair loses if an answer differs")


class Term(NamedTuple):
    """A known translation of any length, from a dictionary or from a speaker.

    `asked` is the number of the language that the speaker was asked about, or LISTED.
    """

    src: Sentence
    tgt: Sentence
    asked: int = LISTED

    def side(self, number: int) -> Sentence:
        """Give the term's tokens in language `number`: 0 for `src`, 1 for `tgt`."""
        return self.tgt if number else self.src


def listed_pairs(
    pairs: np.ndarray, terms: Iterable[Term], words: Sequence[Vocabulary]
) -> sparse.csr_array:
    """Give a matrix [source words, target words] with 1 for each known pair of words.

    Those are the `pairs` of ids, and the terms that have one word on each side, apart from
    grammatical words.
    """

    def content(term: Term, side: int) -> list[int]:
        ids = words[side].encode(part for part in term.side(side) if part == unmarked(part))
        return ids if len(ids) == 1 else [word for word in ids if word >= _FUNCTION_WORDS]

    found = ((content(term, 0), content(term, 1)) for term in terms)
    more = [src + tgt for src, tgt in found if len(src) == len(tgt) == 1 and min(src + tgt) >= 0]
    both = np.vstack([pairs, np.array(more, np.int64).reshape(-1, 2)])
    return pair_counts(np.unique(both, axis=0), words)


def with_terms(
    table: PhraseTable,
    terms: Sequence[Term],
    words: Sequence[Vocabulary],
    src: int,
    settings: TermSettings,
) -> PhraseTable:
    """Give the table from language number `src`, with a row for each term that is short enough.

    Rows that contradict a speaker's answer lose `settings.overruled` from their score.
    """
    entries = []
    for term in terms:
        source, target = (tuple(words[side].encode(term.side(side))) for side in (src, 1 - src))
        if max(len(source), len(target)) <= LONGEST_PHRASE and min(source + target) >= 0:
            entries.append((source, target, term.asked == src))
    if not entries:
        return table
    sources, targets = _rows([own[0] for own in entries]), _rows([own[1] for own in entries])
    answered = np.array([entry[2] for entry in entries])
    features = table.features.copy()
    needed = np.array([_needed(own[1], words[1 - src]) for own in entries])
    rows = (_contradicted(table, sources[answered], own) for own in needed[answered].T)
    features[np.union1d(*rows), _DIRECT] -= settings.overruled
    rivals = Counter(entry[0] for entry in entries)
    own = np.zeros((len(entries), len(FEATURES)), np.float32)
    own[:, _DIRECT] = [-math.log(rivals[entry[0]]) for entry in entries]
    columns = zip((table.sources, table.targets, features), (sources, targets, own), strict=True)
    return PhraseTable(*map(np.concatenate, columns)).sorted()


def _needed(answer: tuple[int, ...], words: Vocabulary) -> tuple[int, int]:
    """Give the words that a row needs to agree with an answer: its two rarest, or one twice.

    Grammatical words and affixes may vary.
    """
    whole = [n for n in answer if words.words[n] == unmarked(words.words[n])]
    rarest = sorted(n for n in whole if n >= _FUNCTION_WORDS)[-2:] or [max(answer)]
    return rarest[0], rarest[-1]


def _rows(phrases: Sequence[tuple[int, ...]]) -> np.ndarray:
    return np.array([(*own, *[NO_WORD] * (LONGEST_PHRASE - len(own))) for own in phrases], np.int32)


def _hashes(phrases: np.ndarray) -> np.ndarray:
    """Hash each phrase, in such a way that padding with NO_WORD makes no difference."""
    return (phrases - NO_WORD) @ _BASE ** np.arange(phrases.shape[1], dtype=np.int64)


def _contradicted(table: PhraseTable, questions: np.ndarray, needed: np.ndarray) -> np.ndarray:
    """Give the rows whose source holds a question, but whose target lacks the `needed` word.

    If a question has several answers, the word of any one of them will do.
    """
    rows = np.flatnonzero(np.isin(table.sources, questions[:, 0]).any(axis=1))
    sources, targets = table.sources[rows], table.targets[rows]
    asked = _hashes(questions)
    agreeing, found = asked * _BASE + needed, np.zeros(len(rows), bool)
    for start in range(LONGEST_PHRASE):
        for end in range(start + 1, LONGEST_PHRASE + 1):
            held = _hashes(sources[:, start:end])
            own = np.flatnonzero(np.isin(held, asked))
            found[own] |= ~np.isin(held[own, None] * _BASE + targets[own], agreeing).any(axis=1)
    return rows[found]


# Word translations from a dictionary and from sentence pairs.


def packed_pairs(
    sides: Sequence[Sequence[Sentence]], words: Sequence[Vocabulary]
) -> tuple[Packed, Packed]:
    """Encode sentence pairs as word ids, one packed text for each side.

    Words that a language lacks, such as copied ones, are dropped, and so are pairs left with an
    empty side.
    """
    known = []
    for ids, starts in map(encoded, sides, words):
        known.append(Packed(ids[ids >= 0], starts_of(ids >= 0)[starts]))
    usable = np.flatnonzero((known[0].lengths > 0) & (known[1].lengths > 0))
    return take(known[0], usable), take(known[1], usable)


def aligned_words(src: Packed, tgt: Packed, alignment: WordAlignment, first: int = 0) -> np.ndarray:
    """Give the word ids [n, 2] that both directions link, from source position `first` on."""
    places = first + np.flatnonzero(alignment.src[first:] >= 0)
    places = places[alignment.tgt[alignment.src[places]] == places]
    return np.stack([src.ids[places], tgt.ids[alignment.src[places]]], axis=1)


class Dictionary(NamedTuple):
    """A bilingual dictionary's usable entries, in the tokens of the two texts."""

    pairs: np.ndarray  # word ids [n, 2] of the entries with one token on each side
    terms: list[Term]  # the entries with more than one token on a side
    use: dict[str, int]  # how many entries are used, and how many unused


def _cut(words: Vocabulary, segmenter: Segmenter | None, entry: str) -> list[str | None]:
    """Cut a dictionary entry into tokens as the text was cut, with None for an unknown one.

    The language's tokeniser is not known here, so the usual ones are tried.
    """
    if known := as_known(entry, words.index):
        return [known]
    ways = (
        [as_known(t.text, words.index) or t.text.lower() for t in Tokenizer(language).cut(entry)]
        for language in (("en", "fr", "") if "'" in entry or "’" in entry else ("",))
    )
    parts = (segmenter.apply(tokens) if segmenter else tokens for tokens in ways)
    return max(([as_known(part, words.index) for part in own] for own in parts), key=all)


def read_dictionary(
    path: Path | None,
    words: Sequence[Vocabulary],
    subwords: Sequence[Path | None] = (None, None),
    labels: Sequence[str] = (),
) -> Dictionary:
    """Read the entries of a dictionary file that the two vocabularies can spell.

    `subwords` are the models that cut the two texts. With no file, the dictionary is empty.
    """
    segmenters = (read_segmenter(own) if own else None for own in subwords)
    src, tgt = (cache(partial(_cut, *own)) for own in zip(words, segmenters, strict=True))
    entries, unused = usable_entries(path, src, tgt, labels) if path else ([], 0)
    single = [(words[0].index[a[0]], words[1].index[b[0]]) for a, b in entries if len(a + b) == 2]
    pairs = np.unique(np.array(single, np.int64).reshape(-1, 2), axis=0)
    use = {"used": len(entries), "unused": unused} if path else {}
    return Dictionary(pairs, [Term(a, b) for a, b in entries if len(a + b) > 2], use)


def known_pairs(
    words: Sequence[Vocabulary], dictionary: Dictionary, parallel: Parallel
) -> sparse.csr_array:
    """Score pairs of words from 0 to 1, by how surely a dictionary or real pairs link them.

    One link alone is worth a half.
    """
    listed = listed_pairs(dictionary.pairs, dictionary.terms, words)
    if not parallel.size:
        return listed
    sides = packed_pairs(parallel, words)
    aligned = pair_counts(
        aligned_words(*sides, align_words(*sides, AlignerSettings())), words
    ).tocoo()
    src_counts, tgt_counts = (np.bincount(side.ids) for side in sides)
    aligned.data /= np.sqrt(src_counts[aligned.row] * tgt_counts[aligned.col]) + 1
    return listed.maximum(aligned.tocsr())
