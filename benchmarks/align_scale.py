"""Align large generated vectors; print the peak memory, and CSLS's share of the machine's speed.

python benchmarks/align_scale.py WORK --words 200000
"""

import argparse
import os
import subprocess
import sys
import time
import timeit
from multiprocessing import Process
from pathlib import Path

import numpy as np

from umtkit.alignment.folder import CANDIDATES
from umtkit.files import read_lines
from umtkit.lexicon.csls import match_vectors, unit_length

DIMENSION = 300
SHARED = 50  # one word in so many is spelt the same in both languages


def generate(work: Path, words: int) -> None:
    """Two noisy views of one space, in word2vec's binary format. Word n translates word n."""
    rng = np.random.default_rng(0)
    meanings = rng.standard_normal((words, DIMENSION), np.float32)
    for side in ("s", "t"):
        rotation = np.linalg.qr(rng.standard_normal((DIMENSION, DIMENSION), np.float32))[0]
        matrix = (meanings + rng.standard_normal(meanings.shape, np.float32)) @ rotation
        with (work / f"{side}.bin").open("wb") as stream:
            stream.write(f"{words} {DIMENSION}\n".encode())
            for number, vector in enumerate(matrix):
                stream.write(f"{side if number % SHARED else 'w'}{number} ".encode())
                stream.write(vector.astype("<f4").tobytes())


def whole_run(work: Path, words: int) -> None:
    work.mkdir(parents=True, exist_ok=True)
    generating = Process(target=generate, args=(work, words))  # its memory must not count
    generating.start()
    generating.join()
    command = ["align", "--src", work / "s.bin", "--tgt", work / "t.bin", "-o", work / "aligned"]
    started = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("umt"), *command])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("umt align failed")
    seconds = time.perf_counter() - started
    gigabytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9
    best = [line.split("\t") for line in read_lines(work / "aligned/src-tgt.tsv")][::CANDIDATES]
    right = sum(word[1:] == translation[1:] for word, translation, _ in best)
    print(f"{right} of {words} words right; {gigabytes:.2f} GB")
    print(f"{seconds:.0f} s, and {usage.ru_utime + usage.ru_stime:.0f} s of processor time")


def retrieval_rate(words: int, device: str) -> None:
    rng = np.random.default_rng(0)
    x, y = (unit_length(rng.standard_normal((words, DIMENSION), np.float32)) for _ in range(2))
    square = rng.standard_normal((4096, 4096), np.float32)
    peak = 2 * 4096**3 / min(timeit.repeat(lambda: square @ square, number=1, repeat=3))
    match_vectors(x[:9], y[:9], CANDIDATES, device=device)  # loads the kernels
    seconds = timeit.timeit(lambda: match_vectors(x, y, CANDIDATES, device=device), number=1)
    rate = 2 * 2 * words**2 * DIMENSION / seconds  # it makes the cosines twice
    print(f"CSLS: {rate / 1e9:.0f} GFLOPS, {rate / peak:.0%} of the CPU's square matrix product")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, nargs="?", help="without it, only CSLS is timed")
    parser.add_argument("--words", type=int, default=200_000)
    parser.add_argument("--device", default="cpu", help="for the timing of CSLS")
    given = parser.parse_args()
    if given.work:
        whole_run(given.work, given.words)
    else:
        retrieval_rate(given.words, given.device)


if __name__ == "__main__":
    main()
