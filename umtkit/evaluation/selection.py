"""Keeping the model that the unsupervised criterion ranks best."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from umtkit.alignment.verdict.verdict import Verdict
from umtkit.data.texts import Texts
from umtkit.decoding.model import MANIFEST, Model
from umtkit.evaluation.criterion import Criterion
from umtkit.files import write_json
from umtkit.runtime.overlap import check_apart
from umtkit.runtime.progress import log
from umtkit.runtime.staging import check_replaceable, staged_folder


def select_model(
    folders: Sequence[Path],
    texts: Texts,
    output: Path,
    device: str = "auto",
    verdict: Path | None = None,
    improve: Callable[[Model], Model] = lambda model: model,
) -> Path:
    """Copy the best model to `output`, with every model's figures. Of equals the last wins.

    `verdict` is a file from `umt verdict`, for the model's card. `improve` gets the best one.
    """
    check_apart(folders, output)
    check_replaceable(output, MANIFEST)
    criterion = Criterion(texts.corpora, texts.held_out)
    figures = {}
    for folder in folders:
        model = Model.load(folder, device).between(*texts.languages)
        first = model.languages.index(texts.languages[0])
        translators = [model.system.translator(src, model.beam) for src in (first, 1 - first)]
        figures[folder] = criterion(translators)
        summary = ", ".join(f"{name} {value:.3g}" for name, value in figures[folder].items())
        log.info("%s: %s", folder, summary)
    best = max(reversed(folders), key=lambda folder: figures[folder]["criterion"])
    log.info("selected %s", best)
    with staged_folder(output, MANIFEST) as staged:
        model = Model.load(best, "cpu")
        card = model.card.with_text(texts)
        card = card.with_verdict(Verdict.read(verdict)) if verdict else card
        improve(replace(model, card=card)).write_files(staged)
        by_name = {str(folder): values for folder, values in figures.items()}
        write_json(staged / "selection.json", {"selected": str(best), "models": by_name})
    return best
