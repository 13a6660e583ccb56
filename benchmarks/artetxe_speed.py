"""Time Artetxe et al.'s system at the paper's size, beside a checkout of UNdreaMT.

    python benchmarks/artetxe_speed.py en.tok fr.tok --undreamt DIR [--threads 1]

Both get the same vocabulary, random vectors, and sentences of the texts' median length, in batches
of 50. An iteration is four batches: each language is denoised, and back-translated on the fly.
The first iteration is not timed. Run nothing else meanwhile.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from umtkit.config import with_preset
from umtkit.data.corpus import Corpus, take
from umtkit.data.texts import Texts
from umtkit.embeddings.vectors import Vectors, write_vectors
from umtkit.files import write_tokens
from umtkit.networks.networks import Networks
from umtkit.threads import set_thread_count
from umtkit.training.neural_rounds import NeuralLearner, NeuralSettings

SETTINGS = with_preset(NeuralSettings(), "artetxe")
BATCH = SETTINGS.optimizer.batch_sentences


def of_median_length(corpus: Corpus, count: int) -> Corpus:
    """With the whole text's vocabulary."""
    lengths = corpus.packed.lengths
    chosen = np.resize(np.flatnonzero(lengths == np.sort(lengths)[len(lengths) // 2]), count)
    return Corpus(corpus.vocabulary, take(corpus.packed, chosen))


def time_umtkit(texts: Texts, networks: Networks, iterations: int, folder: Path) -> float:
    first = Texts(texts.languages, [of_median_length(c, BATCH) for c in texts.corpora], [[], []])
    NeuralLearner(networks, None, first, SETTINGS, seed=1).train_round(1, folder)
    learner = NeuralLearner(networks, None, texts, SETTINGS, seed=1)
    started = time.perf_counter()
    learner.train_round(1, folder)
    return (time.perf_counter() - started) / iterations


def time_peer(checkout: Path, iterations: int, folder: Path) -> float:
    options = (
        "--src 0.txt --trg 1.txt --src_embeddings 0.vec --trg_embeddings 1.vec --cache 1000 "
        f"--log_interval 1 --iterations {iterations + 1}"
    )
    command = [sys.executable, "-W", "ignore", str(checkout / "train.py"), *options.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        ends = [time.perf_counter() for line in process.stdout or () if line.startswith("STEP")]
    if len(ends) <= iterations:
        sys.exit("UNdreaMT failed; docs/results.md says what it needs on today's PyTorch")
    return (ends[-1] - ends[0]) / iterations


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", type=Path, nargs=2)
    parser.add_argument("--undreamt", type=Path, required=True)
    parser.add_argument("--iterations", type=int, default=10)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    given = parser.parse_args()
    set_thread_count(given.threads)
    torch.set_num_threads(given.threads)
    corpora = [of_median_length(Corpus.read(p), BATCH * given.iterations) for p in given.tokens]
    networks = Networks.new(SETTINGS.network, corpora, None, seed=1)
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side, (corpus, words) in enumerate(zip(corpora, networks.vocabularies, strict=True)):
            write_tokens(folder / f"{side}.txt", corpus.sentences())
            matrix = rng.normal(0, 0.06, (len(words), SETTINGS.network.dim)).astype(np.float32)
            write_vectors(folder / f"{side}.vec", Vectors(words.words, matrix))
            print(f"side {side}: {len(words)} words, sentences of {corpus.mean_length:.0f} tokens")
        texts = Texts(("src", "tgt"), corpora, [[], []])
        ours = time_umtkit(texts, networks, given.iterations, folder)
        theirs = time_peer(given.undreamt.resolve(), given.iterations, folder)
    print(f"sentences a second: umtkit {4 * BATCH / ours:.1f}, UNdreaMT {4 * BATCH / theirs:.1f}")
    print(f"ratio: {theirs / ours:.2f}")


if __name__ == "__main__":
    main()
