"""What each special case of the phrase system gains, in chrF on the `dev` sets of small pairs.

    python benchmarks/heuristics.py DATA WORK [--texts en-hi …] [--only NAME …]

DATA is as for languages.py. Each row switches one case off, and trains for a fixed number of
rounds. A cell that WORK already has is not computed again.
"""

import argparse
import shutil
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from sacrebleu import corpus_chrf

import umtkit
from umtkit.config import with_overrides
from umtkit.data.texts import Texts
from umtkit.files import read_lines
from umtkit.threads import set_thread_count
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase

PAIRS = ["en-hi", "en-fi", "en-sw", "dsb-hsb"]
ROUNDS = "rounds=3 patience=0 tolerance=1"
BASELINE = "nothing"
IN_TRAINING = {
    BASELINE: "",
    "first drops": "first_table.droppable_words=0",
    "first insertions": "first_table.insertable_words=0",
    "model 1": "word_alignment.model1_iterations=0",
    "fading spelling": "induction.orthography.floor=1 induction.spelling=0.75",
    "respelled likeness": "induction.orthography.respelled=0",
    "near window": "induction.near_weight=0 induction.wide_weight=0.6 "
    "induction.neighbour_weight=0.4",
    "synthetic weight": "table.synthetic_weight=1",
    "distortion by word": "reordering.slope=0 reordering.unknown=1",
    "class order": "weights.order=0",
    "free word order": "weights.distortion=0.27 weights.distortion_limit=5",
    "trust in relatives": "weights.language_model=0.4 weights.class_model=0.2",
    "lexicon feature": "weights.lexicon=0",
    "balancing": "induction.balance=0",
}
# These act on the trained baseline.
IN_TRANSLATING = {
    "respelling": "guesses.spelling=-100",
    "respelling rare words": "guesses.rare=0",
    "kinship": "guesses.kinship=0",
    "other forms": "guesses.form=-100",
}


def chrf(data: Path, work: Path, pair: str, name: str) -> float:
    src, tgt = languages = tuple(pair.split("-"))
    folder, cell = work / pair, work / f"{pair}, without {name}"
    if cell.exists():
        return float(cell.read_text())
    files = {x: data / "languages" / pair / f"dev.{x}.gz" for x in languages}
    if not (folder / "model").exists():
        raw = [path.with_name(f"mono.{x}.gz") for x, path in files.items()]
        options = {"src_test": files[src], "tgt_test": files[tgt], "sentences": "lines"}
        umtkit.run(*raw, src, tgt, folder, system="word", keep_going=True, threads=1, **options)
    trained = folder / f"without {name if name in IN_TRAINING else BASELINE}"
    if not trained.exists():
        parts = ([folder / f"text/{part}.{x}" for x in languages] for part in ("train", "held-out"))
        changes = f"{ROUNDS} {IN_TRAINING.get(name, '')}".split()
        settings = with_overrides(PhraseSettings(), changes)
        train_phrase(Texts.read(languages, *parts), folder / "induced", settings, trained)
    system = umtkit.Model.load(trained).system
    settings = with_overrides(system.settings, IN_TRANSLATING.get(name, "").split())
    model = umtkit.Model.load(folder / "model")
    model = replace(model, system=replace(system, settings=settings), beam=20)
    scores = [
        corpus_chrf(list(model.translate(read_lines(files[a]), a, b)), [[*read_lines(files[b])]])
        for a, b in (languages, languages[::-1])
    ]
    cell.write_text(str(fmean(found.score for found in scores)))
    if name in IN_TRAINING and name != BASELINE:
        shutil.rmtree(trained)
    return float(cell.read_text())


def print_row(name: str, cells: list[float]) -> None:
    print(f"| {name} | {' | '.join(f'{own:.2f}' for own in [*cells, fmean(cells)])} |", flush=True)


def main() -> None:
    names = [*IN_TRAINING, *IN_TRANSLATING][1:]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--texts", nargs="+", default=PAIRS)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    given = parser.parse_args()
    set_thread_count(1)
    usual = {pair: chrf(given.data, given.work, pair, BASELINE) for pair in given.texts}
    print(f"| gain from | {' | '.join(usual)} | mean |")
    print_row("(chrF with all)", list(usual.values()))
    for name in given.only:
        print_row(name, [usual[pair] - chrf(given.data, given.work, pair, name) for pair in usual])


if __name__ == "__main__":
    main()
