"""`SYSTEM=phrase` on languages that are inflected, distant or closely related.

    python benchmarks/languages.py DATA WORK [table|starts|verdicts|swahili] [--texts en-fi …]

table     scores beside copying and the supervised ceiling, the verdict, time and memory
starts    how many frequent words the first lexicon gets right, over five 80% samples of the text
verdicts  the verdict beside the scores, on a half and a quarter of the text
swahili   words that are copied into the English though the reference lacks them, and negations

DATA/languages/PAIR has `mono`, `dev` and `test` in both languages, and `ceiling`, the translation
of the first one's `mono`. WORK is as for cost.py, and a run that it has is not made again.
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean
from typing import Any

from cost import CHECKOUT, mean_chrf, recipe_for, run

from umtkit.alignment.counts import CountSettings, induce_lexicon
from umtkit.alignment.words import AlignerSettings, align_words
from umtkit.data.corpus import Corpus
from umtkit.decoding.model import Model
from umtkit.files import plain_tokens, read_lines, read_tokens, write_lines
from umtkit.lexicon.contexts import pair_counts
from umtkit.phrase.terms import aligned_words, packed_pairs
from umtkit.threads import set_thread_count

PAIRS = ["dsb-hsb", "de-hsb", "en-hi", "en-sw", "en-zh", "en-ru", "en-fi", "en-ja"]
SAMPLES, SAMPLE_SHARE, JUDGED_WORDS = 5, 0.8, 500
LEAST_LINKS = 0.1  # of a word's links in the true pairs, that a right translation has
FRACTIONS = (2, 4)
# For scoring alone: a negative subject prefix before a tense, and the negative infinitive.
SWAHILI_NEGATION = re.compile(
    r"\b(?:ha(?:wa|tu|i|zi|u|ya|ki|vi|li)?(?:ku|ja|ta)\w{3,}|kuto(?!k|a)\w{4,})"
)
ENGLISH_NEGATION = re.compile(
    r"\b(?:not|no|never|none|nothing|nobody|neither|nor|cannot|without)\b|n['’]t"
)


class Runs:
    def __init__(self, given: argparse.Namespace) -> None:
        self._given = given
        self.work = given.work.resolve() / given.name

    def file(self, pair: str, name: str, side: int) -> Path:
        return (
            self._given.data.resolve() / "languages" / pair / f"{name}.{pair.split('-')[side]}.gz"
        )

    def figures(self, pair: str, name: str = "", *variables: str) -> dict[str, Any]:
        given, folder = self._given, self.work / f"{pair}{name}"
        recipe = [*recipe_for(pair, given.data.resolve(), given.part), "THREADS=1", *variables]
        figures = run(given.checkout.resolve(), recipe, folder)
        copying = (json.loads(path.read_text()) for path in (folder / "copying").glob("*.json"))
        verdict = json.loads((folder / "verdicts/phrase.json").read_text())
        return figures | verdict | {"copying": fmean(scores["chrf"] for scores in copying)}


def bleu(figures: dict[str, Any]) -> str:
    return ", ".join(f"{scores['bleu']:.1f}" for scores in figures["scores"].values())


def table(runs: Runs, pair: str) -> Iterator[dict[str, str]]:
    own = runs.figures(pair)
    src, tgt = runs.file(pair, "mono", 0), runs.file(pair, "ceiling", 1)
    pairs = f"TGT_TEXT={tgt}", f"SRC_PARALLEL={src}", f"TGT_PARALLEL={tgt}"
    ceiling = mean_chrf(
        runs.figures(pair, "-ceiling", *pairs, "PHRASE_OPTIONS=--set round_tokens=0")
    )
    yield {
        "sacreBLEU": bleu(own),
        "mean chrF": f"{mean_chrf(own):.1f}",
        "copying": f"{own['copying']:.1f}",
        "ceiling": f"{ceiling:.1f}",
        "of the way": f"{(mean_chrf(own) - own['copying']) / (ceiling - own['copying']):.0%}",
        "verdict": own["verdict"],
        "processor minutes": f"{own['processor_minutes']:.1f}",
        "peak GB": f"{own['gigabytes']:.1f}",
        "model MB": f"{own['model_megabytes']:.0f}",
    }


def right_translations(runs: Runs, pair: str, corpora: list[Corpus]) -> dict[str, set[str]]:
    """For the first language's frequent words, by aligning the true pairs."""
    steps = Model.load(runs.work / pair / "model", "cpu").preprocessing
    sides = [
        [plain_tokens(own.token_line(line))[:100] for line in read_lines(runs.file(pair, name, n))]
        for n, (own, name) in enumerate(zip(steps, ("mono", "ceiling"), strict=True))
    ]
    src, tgt = words = [corpus.vocabulary for corpus in corpora]
    pairs = packed_pairs(sides, words)
    links = pair_counts(aligned_words(*pairs, align_words(*pairs, AlignerSettings())), words)
    rows = zip(src.words, links[:JUDGED_WORDS].toarray(), strict=False)
    return {
        word: {tgt.words[n] for n in (row > LEAST_LINKS * row.sum()).nonzero()[0]}
        for word, row in rows
    }


def starts(runs: Runs, pair: str) -> Iterator[dict[str, str]]:
    runs.figures(pair)
    texts = [list(read_tokens(runs.work / pair / f"text/train.{x}")) for x in pair.split("-")]
    right, rng = right_translations(runs, pair, list(map(Corpus.of, texts))), random.Random(1)
    shares, views = [], []
    for _ in range(SAMPLES):
        corpora = (Corpus.of(rng.sample(text, int(SAMPLE_SHARE * len(text)))) for text in texts)
        found = induce_lexicon(*corpora, CountSettings(max_words=10 * JUDGED_WORDS))
        best = zip(found.src.words, found.forward.ids[:, 0], strict=True)
        shares.append(fmean(found.tgt.words[n] in right[w] for w, n in best if right.get(w)))
        views.append(found.report["view"])
    spread = {"least": min(shares), "mean": fmean(shares), "most": max(shares)}
    yield {name: f"{share:.0%}" for name, share in spread.items()} | {
        "starts on stems": str(views.count("stems"))
    }


def verdicts(runs: Runs, pair: str) -> Iterator[dict[str, str]]:
    for fraction in FRACTIONS:
        variables = []
        for side, name in enumerate(("SRC_TEXT", "TGT_TEXT")):
            path = runs.work / f"{pair}-{fraction}.{side}.txt"
            write_lines(path, list(read_lines(runs.file(pair, "mono", side)))[::fraction])
            variables.append(f"{name}={path}")
        own = runs.figures(pair, f"-{fraction}", *variables)
        yield {
            "text": f"1/{fraction}",
            "sacreBLEU": bleu(own),
            "mean chrF": f"{mean_chrf(own):.1f}",
            "copying": f"{own['copying']:.1f}",
            "confirmed": f"{own['confirmed']:.1%}",
            "verdict": own["verdict"],
        }


def swahili(runs: Runs, pair: str, part: str) -> Iterator[dict[str, str]]:
    files = (
        runs.file(pair, part, 1),
        runs.file(pair, part, 0),
        runs.work / pair / "test/final/sw-en.txt",
    )
    copied, negations = 0, []
    for source, reference, output in zip(*map(read_lines, files), strict=True):
        own, known = (set(re.findall(r"\w+", line)) for line in (source, reference.lower()))
        words = re.findall(r"\w+", output)
        copied += sum(w.isalpha() and w.islower() and w in own and w not in known for w in words)
        if SWAHILI_NEGATION.search(source.lower()) and ENGLISH_NEGATION.search(reference.lower()):
            negations.append(bool(ENGLISH_NEGATION.search(output.lower())))
    yield {"words copied": str(copied), "negations kept": f"{sum(negations)} of {len(negations)}"}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    kinds = {"table": table, "starts": starts, "verdicts": verdicts}
    parser.add_argument("kind", nargs="?", choices=[*kinds, "swahili"], default="table")
    parser.add_argument("--texts", nargs="+", default=PAIRS)
    parser.add_argument("--checkout", type=Path, default=CHECKOUT, help="in place of this one")
    parser.add_argument("--name", default="own", help="of this run's folder in WORK")
    parser.add_argument("--part", choices=["test", "dev"], default="test")
    given = parser.parse_intermixed_args()
    set_thread_count(1)
    runs = Runs(given)
    runs.work.mkdir(parents=True, exist_ok=True)
    if given.kind == "swahili":
        run(
            given.checkout.resolve(),
            recipe_for("en-sw", given.data.resolve(), given.part),
            runs.work / "en-sw",
        )
        rows = (("en-sw", row) for row in swahili(runs, "en-sw", given.part))
    else:
        rows = ((pair, row) for pair in given.texts for row in kinds[given.kind](runs, pair))
    for number, (pair, row) in enumerate(rows):
        if not number:
            print(f"| pair | {' | '.join(row)} |\n" + "| --- " * (len(row) + 1) + "|")
        print(f"| {pair} | {' | '.join(row.values())} |", flush=True)


if __name__ == "__main__":
    main()
