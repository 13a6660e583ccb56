"""Dual learning and back-translation from a network that saw few pairs: Multi30k's en and fr.

    python benchmarks/few_pairs.py DATA WORK [--sizes 500 2000 10000] [--threads 1]

The pairs come from 10,000 random lines. Each language has another 9,500 lines of its own.
A model that has been trained is not trained again.
"""

import argparse
import json
import random
import subprocess
import sys
import time
from pathlib import Path

from umtkit.files import read_lines, write_lines

UMT = Path(sys.executable).with_name("umt")
LANGUAGES = ("en", "fr")
MOST_PAIRS, MONOLINGUAL = 10_000, 9500
LABELS = "--src-lang en --tgt-lang fr"


def umt(folder: Path, call: str, *more: object) -> str:
    command = [str(word) for word in (UMT, *call.split(), *more)]
    return subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, text=True, check=True).stdout


def write_texts(data: Path, folder: Path, size: int) -> None:
    for side, language in enumerate(LANGUAGES):
        lines = list(read_lines(data / f"train.{language}.gz"))
        random.Random(0).shuffle(lines)
        own = lines[MOST_PAIRS + side * MONOLINGUAL :][:MONOLINGUAL]
        write_lines(folder / f"raw.{language}", lines[:size] + own)
        umt(folder, f"tokenize --lang {language} --lowercase raw.{language} -o tokens.{language}")
    umt(folder, "bpe learn --size 3000 tokens.en tokens.fr -o codes")
    for language in LANGUAGES:
        lines = umt(folder, f"bpe apply --model codes tokens.{language}").split("\n")[:-1]
        write_lines(folder / f"pairs.{language}", lines[:size])
        write_lines(folder / f"text.{language}", lines[size:])
        umt(folder, f"train-lm text.{language} -o lm.{language}")


def stages() -> dict[str, str]:
    pairs = (
        f"--src pairs.en --tgt pairs.fr {LABELS} --vocabulary en text.en --vocabulary fr text.fr"
    )
    texts = f"--src text.en --tgt text.fr {LABELS} --src-parallel pairs.en --tgt-parallel pairs.fr"
    start = "--model supervised --set rounds=2"
    return {
        "supervised": f"train {pairs} --preset few-pairs",
        "dual": f"train-dual {texts} {start} --src-lm lm.en --tgt-lm lm.fr",
        "back-translation": f"backtranslate {texts} {start} --preset refine",
    }


def scores(folder: Path, name: str, test: Path, threads: str) -> list[str]:
    codes = "--src-subwords codes --tgt-subwords codes"
    umt(folder, f"bundle {name} {LABELS} --lowercase {codes} -o {name}.model")
    cells = []
    for src, tgt in (LANGUAGES, LANGUAGES[::-1]):
        way = f"--from {src} --to {tgt} {threads}"
        umt(folder, f"translate --model {name}.model {way} -o {name}.{tgt}", f"{test}.{src}.gz")
        call = f"evaluate --hyp {name}.{tgt} --baseline supervised.{tgt} --lang {tgt} --json --ref"
        found = json.loads(umt(folder, call, f"{test}.{tgt}.gz"))
        cells += [
            f"{src}-{tgt} {found['tokenized_bleu']:.2f} (p {found['tokenized_bleu_p_value']})"
        ]
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 2000, MOST_PAIRS])
    parser.add_argument("--test-set", default="test_2016_flickr")
    parser.add_argument("--threads", type=int)
    given = parser.parse_args()
    threads = f"--threads {given.threads}" if given.threads else ""
    for size in given.sizes:
        folder = given.work / str(size)
        write_texts(given.data, folder, size)
        for name, call in stages().items():
            started = time.monotonic()
            if not (folder / name).exists():
                umt(folder, f"{call} {threads} -o {name}")
            minutes = (time.monotonic() - started) / 60
            cells = scores(folder, name, given.data.resolve() / given.test_set, threads)
            print(f"{size} pairs, {name}, {minutes:.1f} minutes:", *cells, flush=True)


if __name__ == "__main__":
    main()
