"""The first phrase table: a lexicon's candidates, and rows that drop or insert a frequent word."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from umtkit.config import Settings, setting
from umtkit.lexicon.files import Lexicon, probabilities
from umtkit.phrase.omissions import OmissionSettings, without_counterpart
from umtkit.phrase.table import FEATURES, NO_WORD, PhraseTable, phrase_rows
from umtkit.text.vocabulary import Vocabulary


@dataclass(frozen=True)
class WordTableSettings(Settings):
    """Which candidates the first table takes, and which words it may drop or insert."""

    candidates: int = setting(8, "Translations of a word that are taken from the lexicon", low=1)
    min_prob: float = setting(1e-4, "Their least probability", 1e-30, 0.1)
    droppable_words: int = setting(30, "Frequent source words that may be dropped")
    drop_score: float = setting(-3.0, "Log-probability of that", -100, 0)
    insertable_words: int = setting(12, "Frequent target words that may be inserted", high=1000)
    insert_score: float = setting(-2.0, "Log-probability of that", -100, 0)
    insert_before: float = setting(0.1, "Probability that the next word must have", high=1)


def lexicon_matrix(
    lexicon: Lexicon, src: Vocabulary, tgt: Vocabulary, settings: WordTableSettings
) -> sparse.csr_array:
    """Turn a lexicon into a matrix of p(target word | source word).

    Only the likely candidates that the vocabularies have are kept.
    """
    entries = [
        (prob, src.index[word], tgt.index[translation])
        for word, candidates in probabilities(lexicon).items()
        if word in src.index
        for translation, prob in candidates[: settings.candidates]
        if translation in tgt.index and prob >= settings.min_prob
    ]
    probs, rows, columns = np.array(entries).reshape(-1, 3).T
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((probs, places), shape=(len(src), len(tgt)))


def word_table(
    lexicon: sparse.csr_array,
    settings: WordTableSettings,
    omissions: OmissionSettings,
    counts: tuple[np.ndarray, ...] = (),
) -> PhraseTable:
    """Build a phrase table that translates single words, and may drop or insert frequent ones.

    Both vocabularies are in order of frequency. Zipf's law stands in for missing `counts`.
    """
    counts = counts or tuple(1 / np.arange(1, size + 1) for size in lexicon.shape)
    entries = lexicon.tocoo()
    words, translations, log_probs = entries.row, entries.col, np.log(entries.data)
    likely = np.flatnonzero(entries.data > settings.insert_before)
    inserted = np.arange(min(settings.insertable_words, lexicon.shape[1]))
    inserted, before = np.tile(inserted, len(likely)), np.repeat(likely, len(inserted))
    dropped = np.unique(words[words < settings.droppable_words])
    dropped = (
        dropped[without_counterpart(lexicon, counts, omissions)[dropped]]
        if len(dropped)
        else dropped
    )
    sources = phrase_rows(np.concatenate([words, words[before], dropped]))
    targets = [
        phrase_rows(translations),
        phrase_rows(inserted, translations[before]),
        phrase_rows(np.full(len(dropped), NO_WORD)),
    ]
    scores = [
        log_probs,
        log_probs[before] + settings.insert_score,
        np.full(len(dropped), settings.drop_score),
    ]
    features = np.zeros((len(sources), len(FEATURES)), np.float32)
    features[:, :4] = np.concatenate(scores)[:, None]
    return PhraseTable(sources, np.concatenate(targets), features).sorted()


def matrix_lexicon(probs: sparse.csr_array, src: Vocabulary, tgt: Vocabulary) -> Lexicon:
    """Turn a matrix of p(target word | source word) into a lexicon, likeliest candidates first."""
    entries = probs.tocoo()
    order = np.lexsort([-entries.data, entries.row])
    lexicon: Lexicon = {}
    columns = (column[order].tolist() for column in (entries.row, entries.col, entries.data))
    for word, translation, prob in zip(*columns, strict=True):
        lexicon.setdefault(src.words[word], []).append((tgt.words[translation], prob))
    return lexicon
