"""Run `umt align` beside checkouts of VecMap and MUSE, on the same vectors and threads.

    python benchmarks/align_peers.py es.vec en.vec es-en.txt --vecmap DIR --muse DIR

The peers read uncompressed text vectors only. Run nothing else meanwhile.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from statistics import median

from umtkit.threads import set_thread_count

UMT = Path(sys.executable).with_name("umt")
FEWEST_VECMAP_STEPS = 250  # it waits at least 50 at each of its five dropout rates


def seconds_of(*command: object) -> float:
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True)
    return time.perf_counter() - started


def logged(pattern: str, count: int, *command: object) -> list[float]:
    """The first numbers that a command logs. It is stopped then."""
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as process:
        lines: Iterator[str] = iter(process.stderr or ())
        found = filter(None, (re.search(pattern, line) for line in lines))
        numbers = [float(match[1]) for match in islice(found, count)]
        process.terminate()
    if len(numbers) < count:
        sys.exit(f"this stopped early: {' '.join(map(str, command))}")
    return numbers


def precision(folder: Path, dictionary: Path) -> float:
    from gold import answerable

    from umtkit.alignment.folder import read_shared_space
    from umtkit.evaluation.precision import word_precision
    from umtkit.lexicon.csls import match_vectors, unit_length
    from umtkit.lexicon.files import entries_of

    src, tgt = read_shared_space(folder)
    matches = match_vectors(unit_length(src.matrix), unit_length(tgt.matrix), 1)[0]
    lexicon = dict(entries_of(matches, src.words, tgt.words))
    return word_precision(lexicon, answerable(dictionary, tgt))["p@1"]


def beside_vecmap(given: argparse.Namespace, work: Path) -> None:
    files = "--src", given.src, "--tgt", given.tgt, "-o", work / "umtkit"
    ours = seconds_of(UMT, "align", *files, "--threads", given.threads)
    print(f"umtkit: {ours:.1f} s")
    script = given.vecmap / "map_embeddings.py"
    outputs = work / "src.vec", work / "tgt.vec"
    vecmap = sys.executable, script, "--unsupervised", "-v", given.src, given.tgt, *outputs
    if given.vecmap_steps:
        step = median(logged(r"ITERATION \d+ \(([\d.]+)s", given.vecmap_steps, *vecmap))
        theirs = FEWEST_VECMAP_STEPS * step
        print(f"VecMap: {step:.1f} s a step, so {theirs:.0f} s for its fewest steps")
    else:
        theirs = seconds_of(*vecmap)
        print(f"VecMap: {theirs:.1f} s")
        scores = [precision(folder, given.dictionary) for folder in (work / "umtkit", work)]
        print(f"P@1: umtkit {scores[0]:.1f}, VecMap {scores[1]:.1f}")
    print(f"umtkit is {theirs / ours:.1f} times as fast")


def beside_muse(given: argparse.Namespace, work: Path) -> None:
    """Both at the paper's size, at which a whole run takes hours."""
    from umtkit.alignment.adversarial import Game
    from umtkit.alignment.mapping import AdversarialSettings
    from umtkit.config import with_preset
    from umtkit.embeddings.vectors import read_vector_pair

    settings = with_preset(AdversarialSettings(), "conneau")
    src, tgt = read_vector_pair(given.src, given.tgt)
    muse = [sys.executable, given.muse / "unsupervised.py", "--cuda", "0", "--exp_path", work]
    muse += ["--src_emb", given.src, "--tgt_emb", given.tgt, "--emb_dim", src.dimension]
    muse += ["--dis_most_frequent", min(settings.words, len(src), len(tgt))]
    # It logs after its first step, and then after every 125.
    theirs = 2 * settings.batch / logged(r"(\d+) samples/s", 2, *muse)[1]
    game, steps = Game(src.matrix, tgt.matrix, settings, 1, "cpu"), 60
    started = time.perf_counter()
    for _ in range(steps):
        game.step(settings.learning_rate)
    ours = (time.perf_counter() - started) / steps
    print(f"an adversarial step: umtkit {1000 * ours:.0f} ms, MUSE {1000 * theirs:.0f} ms")
    print(f"umtkit is {theirs / ours:.2f} times as fast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("src", "tgt", "dictionary", "--vecmap", "--muse"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--vecmap-steps", type=int, help="time only so many, not a whole run")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    given = parser.parse_args()
    set_thread_count(given.threads)  # the peers inherit it
    with tempfile.TemporaryDirectory() as work:
        if given.vecmap:
            beside_vecmap(given, Path(work))
        if given.muse:
            beside_muse(given, Path(work))


if __name__ == "__main__":
    main()
