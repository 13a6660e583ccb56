"""The sections about sentences: each stage's translations, and where a network looks."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

import numpy as np

from umtkit.alignment.files.lexicon import probabilities
from umtkit.data.corpus import Sentence
from umtkit.decoding.model import Model
from umtkit.decoding.retokenized import converted
from umtkit.files import read_tokens
from umtkit.report.charts import heat_map
from umtkit.report.markup import Markup, figure, grid, note, table, text
from umtkit.report.work import Work
from umtkit.text.preprocessing import Preprocessing

if TYPE_CHECKING:
    from umtkit.decoding.neural import NeuralSystem

SENTENCES = 3  # each way
LENGTH = 13  # tokens: long enough to show word order, and short enough for a map


def _held_out(work: Work, language: str) -> list[Sentence]:
    """Chosen by length alone, and not for being translated well."""
    name = f"text/held-out.{language}"
    lines = read_tokens(work.folder / name) if work.has(name) else ()
    return sorted(lines, key=lambda tokens: abs(len(tokens) - LENGTH))[:SENTENCES]


def _steps(work: Work, language: str) -> Preprocessing:
    """Give the way to the tokens on file. They are the first stage's; an encoder has others."""
    first = Model.load(next(iter(work.stages.values())), "cpu")
    return first.preprocessing[first.languages.index(language)]


def translations(work: Work) -> Iterator[Markup]:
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
