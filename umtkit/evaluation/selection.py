"""Keeping the model that the unsupervised criterion ranks best."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from umtkit.data.texts import Texts
from umtkit.decoding.model import MANIFEST, Model
from umtkit.evaluation.criterion import Figures, Remembering, contested
from umtkit.evaluation.judge import Judge
from umtkit.files import plain_tokens, write_json
from umtkit.lexicon.verdict import Verdict
from umtkit.runtime.progress import log
from umtkit.runtime.staging import check_apart, check_replaceable, staged_folder
from umtkit.text.preprocessing import Preprocessing

SELECTION = "selection.json"  # in the chosen model's folder


def _steps_of(texts: Texts, models: Sequence[Model]) -> dict[str, Preprocessing]:
    """Find the way from raw text to the tokens of `texts`, by language.

    It is that of the model which gives the most of their held-out sentences back as they are.
    """

    def kept(steps: dict[str, Preprocessing]) -> int:
        return sum(
            plain_tokens(steps[language].token_line(steps[language].raw_line(" ".join(own)))) == own
            for language, held_out in zip(texts.languages, texts.held_out, strict=True)
            for own in held_out
        )

    found = (
        dict(zip(m.languages, m.preprocessing, strict=True)) for m in models if m.preprocessing
    )
    return max(found, key=kept, default={})


def _figures_of(
    folders: Sequence[Path], texts: Texts, device: str
) -> tuple[dict[Path, Figures], Judge]:
    models = {folder: Model.load(folder, device).between(*texts.languages) for folder in folders}
    steps = _steps_of(texts, list(models.values()))
    judge = Judge(texts, steps)

    def judged(model: Model) -> tuple[list[Remembering], Figures]:
        # An encoder's beam reads translations back, which would flatter its round trips.
        translators = judge.translators(
            model, 1 if model.system.kind == "pretrained" else model.beam
        )
        return translators, judge.criterion(translators)

    encoders = [folder for folder in models if models[folder].system.kind == "pretrained"]
    figures, rival = {}, None
    for folder in [own for own in models if own not in encoders]:
        found = judged(models.pop(folder))
        figures[folder] = found[1]
        rival = found if not rival or found[1]["criterion"] >= rival[1]["criterion"] else rival
    writers = [steps[own].raw_line if steps else str for own in texts.languages]
    for folder in encoders:
        found = judged(models.pop(folder))
        figures[folder] = contested(found, rival, texts.held_out, writers) if rival else found[1]
    return {folder: figures[folder] for folder in folders}, judge


def select_model(
    folders: Sequence[Path],
    texts: Texts,
    output: Path,
    device: str = "auto",
    verdict: Path | None = None,
    improve: Callable[[Model], Model] = lambda model: model,
) -> Path:
    """Copy the model with the best criterion to `output`, and give the folder that it came from.

    Every model's figures are written with it, and of equals the last wins. Its card gets its own
    verdict, unless `verdict` is a file from `umt verdict` to take that place. `improve` may change
    the best model before it is written.
    """
    check_apart(folders, output)
    check_replaceable(output, MANIFEST)
    figures, judge = _figures_of(folders, texts, device)
    for folder in folders:
        summary = ", ".join(f"{name} {value:.3g}" for name, value in figures[folder].items())
        log.info("%s: %s", folder, summary)
    best = max(reversed(folders), key=lambda folder: figures[folder]["criterion"])
    log.info("selected %s", best)
    with staged_folder(output, MANIFEST) as staged:
        model = Model.load(best, device)
        card = model.card.with_text(texts)
        if verdict:
            card = card.with_verdict(Verdict.read(verdict))
        elif not card.verdict:
            criterion = figures[best].get("own_criterion", figures[best]["criterion"])
            card = card.with_verdict(judge.verdict(model, criterion))
        improve(replace(model, card=card)).write_files(staged)
        by_name = {str(folder): values for folder, values in figures.items()}
        write_json(staged / SELECTION, {"selected": str(best), "models": by_name})
    return best
