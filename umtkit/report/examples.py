"""The report's sections that show sample translations, attention, word vectors and the lexicon."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, cast

import numpy as np

from umtkit.alignment.confirmation import AnchorContexts
from umtkit.alignment.folder import LEXICONS
from umtkit.data.corpus import Corpus, Sentence
from umtkit.decoding.model import Model
from umtkit.decoding.retokenized import converted
from umtkit.embeddings.vectors import Vectors, read_vectors
from umtkit.files import read_lines, read_tokens
from umtkit.lexicon.csls import match_vectors, mutual_pairs, principal_axes, unit_length
from umtkit.lexicon.files import probabilities
from umtkit.lexicon.verdict import REPORT
from umtkit.report.markup import (
    Markup,
    figure,
    grid,
    heat_map,
    legend,
    note,
    scatter,
    table,
    tag,
    text,
)
from umtkit.report.work import Work
from umtkit.text.preprocessing import Preprocessing

if TYPE_CHECKING:
    from umtkit.decoding.neural import NeuralSystem


# Sentences: each stage's translations, and where a network attends.

SENTENCES = 3  # each way
LENGTH = 13  # tokens: long enough to show word order, and short enough for a heat map


def _held_out(work: Work, language: str) -> list[Sentence]:
    """Choose a few held-out sentences by their length alone, and not for being translated well."""
    name = f"text/held-out.{language}"
    lines = read_tokens(work.folder / name) if work.has(name) else ()
    return sorted(lines, key=lambda tokens: abs(len(tokens) - LENGTH))[:SENTENCES]


def _steps(work: Work, language: str) -> Preprocessing:
    """Give the preprocessing that made the work folder's tokens of a language.

    It is the first stage's, as a pretrained encoder has other tokens.
    """
    first = Model.load(next(iter(work.stages.values())), "cpu")
    return first.preprocessing[first.languages.index(language)]


def translations(work: Work) -> Iterator[Markup]:
    """Show a few held-out sentences of each language, as every stage translates them."""
    sources = [_held_out(work, language) for language in work.languages]
    rows: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    if not (work.stages and all(sources)):
        return
    readers = [_steps(work, language) for language in work.languages]
    for stage, folder in work.stages.items():
        model = Model.load(folder, "cpu")
        for src, (source, target) in enumerate((work.languages, work.languages[::-1])):
            lines = [readers[src].raw_line(" ".join(tokens)) for tokens in sources[src]]
            for n, output in enumerate(model.line_translator(source, target)(lines)):
                rows[n, src] |= {source: lines[n], stage: output}
    shown = ([[name, text(line)] for name, line in rows[key].items()] for key in sorted(rows))
    yield grid(*(table((), lines, "sample") for lines in shown))
    yield note("No stage was trained on these sentences.")


def _by_lexicon(model: Model, src: int, source: Sentence, target: Sentence) -> np.ndarray:
    lexicon = (model.system.lexicons or ({}, {}))[src]
    probs = probabilities({word: lexicon.get(word, [(word, 1.0)]) for word in source})
    return np.array([[dict(probs[word]).get(other, 0.0) for word in source] for other in target])


def attention(work: Work) -> Iterator[Markup]:
    """Show a network's attention over one sentence each way, as heat maps.

    If no stage is a network, the lexicon's probabilities stand in for it.
    """
    sources = [_held_out(work, language) for language in work.languages]
    if not (work.stages and all(sources)):
        return
    networks = [
        name
        for name in work.stages
        if work.record(f"stages/{name}/model.json")["kind"] in ("neural", "pretrained")
    ]
    stage = work.selected if work.selected in networks else (networks or list(work.stages))[-1]
    model = Model.load(work.stages[stage], "cpu").for_texts(work.languages)
    figures = []
    for src, (source, *_) in enumerate(sources):
        if model.system.kind == "pretrained":
            source = converted(source, _steps(work, work.languages[src]), model.preprocessing[src])
        (target,) = model.system.translator(src, model.beam).translate([source])
        if networks:
            weights = (
                cast("NeuralSystem", model.system).translator(src, 1).attention(source, target)
            )
        else:
            weights = _by_lexicon(model, src, source, target)
        way = f"{work.languages[src]}-{work.languages[1 - src]}"
        figures.append(figure(f"{stage}, {way}", heat_map(source, target, weights)))
    yield grid(*figures)
    if networks:
        yield note(
            "How much one of the network's upper layers attends to each source word, as it writes."
        )
    else:
        yield note("No stage is a network, so the lexicon's probabilities stand in for attention.")


# Words: the two vocabularies in the plane, and the lexicon.

PLOTTED_WORDS, JOINED_PAIRS = 400, 14
COUNTED_LINES = 50_000
LISTED_WORDS, LISTED_CANDIDATES = 20_000, 3


def _before(work: Work, folder: Path) -> list[Vectors]:
    """Give each language's vectors before alignment: its own, or else ones made of its counts."""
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
    """Plot the frequent words of both languages in the plane, before and after alignment."""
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
    """Read a lexicon as rows of a word, and its best translations with their scores."""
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
    """Show the lexicon of each direction as a table that the reader can search."""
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
    # Only a "<" could end the script element early, so nothing else is escaped.
    yield tag(
        "script", Markup(entries.replace("<", "\\u003c")), id="words", type="application/json"
    )
