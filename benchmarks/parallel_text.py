"""How little parallel text is enough? The phrase system on Multi30k's English and French.

    python benchmarks/parallel_text.py DATA WORK [--plot FILE.svg] [-- THREADS=1]

The monolingual halves are the recipe's, and the pairs are random lines of the whole training set.
A point that has been run is not run again. The plot needs matplotlib.
"""

import argparse
import json
import random
import subprocess
from pathlib import Path

from umtkit.data.splits import half
from umtkit.files import read_lines, write_lines

RECIPE = Path(__file__).parents[1] / "recipes/custom"
LANGUAGES, WAYS = ("en", "fr"), ("en-fr", "fr-en")
BOTH, ALONE = "with monolingual text", "pairs alone"
Scores = dict[str, dict[int, list[float]]]  # by kind and number of pairs, one for each way


def write_texts(data: Path, work: Path, sizes: list[int]) -> None:
    sides = [data / f"train.{language}.gz" for language in LANGUAGES]
    for side, language in enumerate(LANGUAGES):
        lines = list(read_lines(sides[side]))
        random.Random(0).shuffle(lines)
        texts = {f"pairs-{size}": lines[:size] for size in sizes if size}
        texts["mono"] = half(sides[side], sides[1 - side], bool(side), seed=1)
        for name, text in texts.items():
            if not (work / f"{name}.{language}").exists():
                write_lines(work / f"{name}.{language}", text)


def run(kind: str, size: int, work: Path, test: Path, variables: list[str]) -> list[float]:
    folder, pairs = work / f"{kind.split()[0]}-{size}", work / f"pairs-{size}"
    files = {"TEXT": work / "mono" if kind == BOTH else pairs}
    files |= {"PARALLEL": pairs} if size else {}
    command = ["make", "-C", str(RECIPE), f"WORK={folder}", "SYSTEM=phrase", *variables]
    command += ["SENTENCES=lines"]
    for side, language in zip(("SRC", "TGT"), LANGUAGES, strict=True):
        command += [f"{side}_LANG={language}", f"{side}_TEST={test}.{language}.gz"]
        command += [f"{side}_{name}={path}.{language}" for name, path in files.items()]
    command += ["PHRASE_OPTIONS=--set round_tokens=0"] if kind == ALONE else []
    goals = [folder / f"test/phrase/{way}.json" for way in WAYS]
    subprocess.run([*command, *map(str, goals)], stdout=subprocess.DEVNULL, check=True)
    return [json.loads(goal.read_text())["tokenized_bleu"] for goal in goals]


def plot(scores: Scores, path: Path) -> None:
    import matplotlib.pyplot as plt

    plt.rcParams["svg.fonttype"] = "none"
    figure, panels = plt.subplots(1, 2, sharey=True, figsize=(8, 3.2), layout="constrained")
    sizes = list(scores[BOTH])
    for way, panel in enumerate(panels):
        for kind, points in scores.items():
            heights = [found[way] for found in points.values()]
            panel.plot(list(map(sizes.index, points)), heights, "o-", label=kind)
        panel.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
        panel.set(title=WAYS[way], xlabel="sentence pairs")
        panel.grid(alpha=0.3)
    panels[0].set(ylabel="tokenised BLEU", ylim=(0, None))
    panels[1].legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[0, 100, 1000, 10_000])
    parser.add_argument("--test-set", default="test_2016_flickr")
    parser.add_argument("--plot", type=Path)
    parser.add_argument("variables", nargs="*", help="for make")
    given = parser.parse_intermixed_args()
    data, work = given.data.resolve(), given.work.resolve()
    write_texts(data, work, given.sizes)
    scores: Scores = {BOTH: {}, ALONE: {}}
    for size in given.sizes:
        for kind in (BOTH, ALONE) if size else (BOTH,):
            found = run(kind, size, work, data / given.test_set, given.variables)
            scores[kind][size] = found
            print(f"{size} pairs, {kind}:", *(f"{score:.2f}" for score in found), flush=True)
    if given.plot:
        plot(scores, given.plot)


if __name__ == "__main__":
    main()
