"""The first phrase table: a lexicon's candidates, and leave to drop or insert a frequent word."""

import numpy as np
from scipy import sparse

from umtkit.alignment.files.lexicon import Lexicon, probabilities
from umtkit.phrase.omissions import without_counterpart
from umtkit.phrase.table import FEATURES, NO_WORD, PhraseTable, phrase_rows
from umtkit.text.vocabulary import Vocabulary

CANDIDATES = 8
MIN_PROB = 1e-4
DROPPABLE_WORDS = 30
INSERTABLE_WORDS = 12
DROP_LOG_PROB = -3.0
INSERT_LOG_PROB = -2.0


def lexicon_matrix(lexicon: Lexicon, src: Vocabulary, tgt: Vocabulary) -> sparse.csr_array:
    """p(target word | source word), for the likely candidates that the vocabularies have."""
    entries = [
        (prob, src.index[word], tgt.index[translation])
        for word, candidates in probabilities(lexicon).items()
        if word in src.index
        for translation, prob in candidates[:CANDIDATES]
        if translation in tgt.index and prob >= MIN_PROB
    ]
    probs, rows, columns = np.array(entries).reshape(-1, 3).T
    places = rows.astype(np.int32), columns.astype(np.int32)
    return sparse.csr_array((probs, places), shape=(len(src), len(tgt)))


def word_table(lexicon: sparse.csr_array, counts: tuple[np.ndarray, ...] = ()) -> PhraseTable:
    """Both vocabularies are in order of frequency. Zipf's law stands in for missing `counts`."""
    counts = counts or tuple(1 / np.arange(1, size + 1) for size in lexicon.shape)
    entries = lexicon.tocoo()
    words, translations, log_probs = entries.row, entries.col, np.log(entries.data)
    likely = np.flatnonzero(entries.data > 0.1)
    inserted = np.arange(min(INSERTABLE_WORDS, lexicon.shape[1]))
    inserted, before = np.tile(inserted, len(likely)), np.repeat(likely, len(inserted))
    dropped = np.unique(words[words < DROPPABLE_WORDS])
    dropped = dropped[without_counterpart(lexicon, counts)[dropped]] if len(dropped) else dropped
    sources = phrase_rows(np.concatenate([words, words[before], dropped]))
    targets = [
        phrase_rows(translations),
        phrase_rows(inserted, translations[before]),
        phrase_rows(np.full(len(dropped), NO_WORD)),
    ]
    scores = [log_probs, log_probs[before] + INSERT_LOG_PROB, np.full(len(dropped), DROP_LOG_PROB)]
    features = np.zeros((len(sources), len(FEATURES)), np.float32)
    features[:, :4] = np.concatenate(scores)[:, None]
    return PhraseTable(sources, np.concatenate(targets), features).sorted()


def matrix_lexicon(probs: sparse.csr_array, src: Vocabulary, tgt: Vocabulary) -> Lexicon:
    entries = probs.tocoo()
    order = np.lexsort([-entries.data, entries.row])
    lexicon: Lexicon = {}
    columns = (column[order].tolist() for column in (entries.row, entries.col, entries.data))
    for word, translation, prob in zip(*columns, strict=True):
        lexicon.setdefault(src.words[word], []).append((tgt.words[translation], prob))
    return lexicon
