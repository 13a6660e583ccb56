"""Lample et al.'s first iteration on Multi30k, with one part left out at a time.

    python benchmarks/ablation.py WORK [--only NAME...] -- DATA=folder

A row that has been run is not run again.
"""

import argparse
import json
import shutil
import subprocess
from pathlib import Path

RECIPE = Path(__file__).parents[1] / "recipes/multi30k"
ABLATIONS = {
    "nothing": [],
    "noise": [
        f"{noise}_noise.{kind}=0"
        for noise in ("denoising", "translation")
        for kind in ("drop", "shuffle")
    ],
    "denoising": ["denoising=0"],
    "adversary": ["adversarial=0"],
    "back-translation": ["translation=0"],
    "embeddings": ["use_vectors=false"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(ABLATIONS), default=list(ABLATIONS))
    parser.add_argument("variables", nargs="*", help="for make")
    given = parser.parse_intermixed_args()
    work = given.work.resolve()
    for name in given.only:
        record = work / f"without-{name}.json"
        if not record.exists():
            options = " ".join(f"--set {setting}" for setting in ["rounds=1", *ABLATIONS[name]])
            variables = [f"WORK={work}", "SYSTEM=lample", f"BACKTRANSLATE_OPTIONS={options}"]
            command = ["make", "-C", str(RECIPE), *variables, *given.variables]
            subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
            shutil.copyfile(work / "scores.json", record)
        scores = json.loads(record.read_text())["iteration-1"]
        cells = (f"{way} {found['tokenized_bleu']:.2f}" for way, found in scores.items())
        print(f"without {name}:", *cells, flush=True)


if __name__ == "__main__":
    main()
