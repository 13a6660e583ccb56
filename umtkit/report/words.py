"""The sections about words: the two vocabularies in the plane, and the lexicon."""

import json
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from umtkit.alignment.folder import LEXICONS
from umtkit.alignment.induction.anchor_contexts import AnchorContexts
from umtkit.alignment.retrieval.csls import match_vectors, mutual_pairs, principal_axes, unit_length
from umtkit.alignment.verdict.verdict import REPORT
from umtkit.data.corpus import Corpus
from umtkit.embeddings.vectors import Vectors, read_vectors
from umtkit.files import read_lines, read_tokens
from umtkit.report.charts import legend, scatter
from umtkit.report.markup import Markup, figure, grid, note, table, tag
from umtkit.report.work import Work

PLOTTED_WORDS, JOINED_PAIRS = 400, 14
COUNTED_LINES = 50_000
LISTED_WORDS, LISTED_CANDIDATES = 20_000, 3


def _before(work: Work, folder: Path) -> list[Vectors]:
    """What the aligner started from: each language's own vectors, or else its own counts."""
    paths = [work.folder / f"vectors/{language}.vec" for language in work.languages]
    if folder.name == "aligned" and all(map(Path.is_file, paths)):
        return [read_vectors(path, PLOTTED_WORDS) for path in paths]
    paths = [work.folder / f"text/train.{language}" for language in work.languages]
    if not all(map(Path.is_file, paths)):
        return []
    corpora = [Corpus.of(islice(read_tokens(path), COUNTED_LINES)) for path in paths]
    size = min(PLOTTED_WORDS, *(len(corpus.vocabulary) for corpus in corpora))
    rows = AnchorContexts(corpora).vectors(size, np.repeat(np.arange(size)[:, None], 2, axis=1))
    return [Vectors(c.vocabulary.words[:size], own) for c, own in zip(corpora, rows, strict=True)]


def _plot(spaces: Sequence[Vectors], pairs: Sequence[tuple[str, str]]) -> Markup:
    rows = [unit_length(vectors.matrix) for vectors in spaces]
    centre = np.vstack(rows).mean(axis=0)
    axes = principal_axes([own - centre for own in rows], 2)
    src, tgt = (vectors.index for vectors in spaces)
    joined = [(src[word], tgt[other]) for word, other in pairs if word in src and other in tgt]
    return scatter([vectors.words for vectors in spaces], [own @ axes for own in rows], joined)


def vocabularies(work: Work) -> Iterator[Markup]:
    if not (folder := work.first_with(REPORT, ("aligned", "induced"))):
        return
    after = src, tgt = [
        read_vectors(folder / name, PLOTTED_WORDS) for name in ("src.vec", "tgt.vec")
    ]
    matches = mutual_pairs(*match_vectors(unit_length(src.matrix), unit_length(tgt.matrix), 1))
    pairs = [(src.words[a], tgt.words[b]) for a, b in matches if src.words[a][0].isalpha()]
    pairs = pairs[:: max(1, len(pairs) // JOINED_PAIRS)][:JOINED_PAIRS]
    plots = {"before alignment": _before(work, folder), f"after it, in {folder.name}": after}
    key = legend(work.languages)
    yield grid(
        *(figure(name, _plot(spaces, pairs), key) for name, spaces in plots.items() if spaces)
    )
    yield note(
        "The most frequent words, on the two axes along which they differ most. Lines join the "
        "same few matches in both. Point at a dot for its word."
    )


def _entries(path: Path) -> list[list[str]]:
    """A word, and its best translations with their scores."""
    rows = groupby((line.split("\t") for line in read_lines(path)), key=lambda row: row[0])
    return [
        [
            word,
            *(
                cell
                for _, other, score in islice(best, LISTED_CANDIDATES)
                for cell in (other, f"{float(score):.2f}")
            ),
        ]
        for word, best in islice(rows, LISTED_WORDS)
    ]


def lexicon(work: Work) -> Iterator[Markup]:
    if not (folder := work.lexicon_folder):
        return
    ways = ["-".join(work.languages), "-".join(work.languages[::-1])]
    choice = tag("select", *(tag("option", way) for way in ways), id="way", aria_label="direction")
    search = tag("input", id="search", type="search", placeholder="Search", aria_label="search")
    yield tag("div", search, choice, class_="controls")
    yield tag("div", table(["word", "best translation", "second", "third"], []), id="entries")
    yield tag("p", id="found", class_="note", aria_live="polite")
    yield note(f"The first {LISTED_WORDS:,} words each way in {folder.relative_to(work.folder)}.")
    entries = json.dumps(
        [_entries(folder / name) for name in LEXICONS], ensure_ascii=False, separators=(",", ":")
    )
    # Only a "<" could end the element.
    yield tag(
        "script", Markup(entries.replace("<", "\\u003c")), id="words", type="application/json"
    )
