"""A Transformer's training beside JoeyNMT's, and its decoding beside CTranslate2's in float32.

    python benchmarks/network_peers.py fr.tok en.tok [--joeynmt DIR] [--device cuda] [--threads 1]

The two files are parallel tokens. DIR holds the package `joeynmt` and what it imports. On a GPU,
this also trains in both precisions. Run nothing else meanwhile.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import torch

from umtkit.data.corpus import Corpus, Sentence
from umtkit.data.texts import Parallel
from umtkit.decoding.export import export_ctranslate2
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem
from umtkit.decoding.search import length_limit
from umtkit.files import write_tokens
from umtkit.networks.layers import NetworkSettings
from umtkit.networks.networks import DIRECTIONS, Networks
from umtkit.networks.transformer import FEED_FORWARD_WIDTH
from umtkit.runtime.devices import pick_device
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.tokenizer import Tokenizer
from umtkit.threads import set_thread_count
from umtkit.training.objectives import cross_entropy
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import OptimizerSettings, Trainer, Update

Result = TypeVar("Result")
SHAPE = NetworkSettings("transformer", dim=256, encoder_layers=2, decoder_layers=2, dropout=0.1)
OPTIMIZER = OptimizerSettings(learning_rate=0.002, batch_tokens=1024, averaging=0)
TEST_LINES = 1000
LANGUAGES = "fr", "en"


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def train(pairs: Parallel, device: str, precision: str, epochs: int) -> tuple[Networks, float]:
    """Also gives the seconds of the last epoch."""
    networks = Networks.new(SHAPE, list(map(Corpus.of, pairs)), None, 1).to(pick_device(device))
    network = networks.distinct[0]
    trainer = Trainer(network, network, replace(OPTIMIZER, precision=precision))
    update = Update("loss", NoisyPairs(*pairs, DIRECTIONS[0]), cross_entropy, 1)
    for epoch in range(epochs):
        steps = trainer.train([update], (epoch / epochs, (epoch + 1) / epochs), epoch)
        seconds = timed(partial(list, steps))[1]
    print(f"{device}, {precision}: loss {trainer.mean_losses()['loss']}, {seconds:.1f} s an epoch")
    return networks, seconds


def time_joeynmt(package: Path, pairs: Parallel, device: str, threads: int, folder: Path) -> float:
    """The seconds of one epoch, by its own log."""
    for language, side in zip("ab", pairs, strict=True):
        write_tokens(folder / f"pairs.{language}", side)
    stack = {"type": "transformer", "num_layers": SHAPE.encoder_layers, "layer_norm": "pre"}
    stack |= {"num_heads": SHAPE.heads, "hidden_size": SHAPE.dim, "dropout": SHAPE.dropout}
    stack |= {"ff_size": FEED_FORWARD_WIDTH * SHAPE.dim}
    stack |= {"embeddings": {"embedding_dim": SHAPE.dim, "scale": True}}
    words = {"level": "word", "voc_min_freq": SHAPE.min_count}
    training = {"batch_type": "token", "batch_size": OPTIMIZER.batch_tokens, "epochs": 1}
    training |= {"optimizer": "adamw", "learning_rate": 0.0005, "clip_grad_norm": 1}
    config = {"name": "peer", "model_dir": "joey", "use_cuda": device != "cpu", "testing": {}}
    config["data"] = {"train": "pairs", "dev": "pairs"}
    config["data"] |= {"src": words | {"lang": "a"}, "trg": words | {"lang": "b"}}
    config["training"] = training | {"validation_freq": 10**9, "scheduling": "exponential"}
    config["model"] = {"tied_softmax": True, "encoder": stack, "decoder": stack}
    (folder / "joey.yaml").write_text(json.dumps(config))
    command = [sys.executable, "-m", "joeynmt", "train", "joey.yaml", "--skip-test"]
    environment = os.environ | {"PYTHONPATH": str(package), "OMP_NUM_THREADS": str(threads)}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if not (found := re.search(r"num\. of tokens: \d+, ([\d.]+)\[sec\]", done.stderr)):
        sys.exit(f"JoeyNMT failed:\n{done.stderr[-2000:]}")
    return float(found[1])


def compare_decoding(
    networks: Networks, sources: list[Sentence], device: str, threads: int, folder: Path
) -> None:
    """Ours is from raw text to raw text, and CTranslate2's from tokens to tokens."""
    from ctranslate2 import Translator

    steps = [Preprocessing(Tokenizer(language), True) for language in LANGUAGES]
    Model(LANGUAGES, NeuralSystem(networks), steps).save(folder / "model")
    export_ctranslate2(Model.load(folder / "model", "cpu"), *LANGUAGES, folder / "exported")
    model = Model.load(folder / "model", device)
    lines = [steps[0].raw_line(" ".join(tokens)) for tokens in sources]
    peer = Translator(
        str(folder / "exported"),
        device,
        compute_type="float32",
        inter_threads=threads,
        intra_threads=1,
    )
    longest = length_limit(max(map(len, sources)))
    for beam in (1, 5):
        bare = partial(peer.translate_batch, sources, beam_size=beam, max_decoding_length=longest)
        ways = [partial(model.line_translator(*LANGUAGES, beam), lines)]
        ways += [partial(bare, max_batch_size=size) for size in (64, 256)]
        rounds = [[timed(way)[1] for way in ways] for _ in range(3)]
        ours, *theirs = map(min, zip(*rounds, strict=True))
        print(
            f"beam {beam}, sentences a second: umtkit {len(sources) / ours:.0f}, CTranslate2 "
            f"{len(sources) / min(theirs):.0f}, ratio {min(theirs) / ours:.2f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", type=Path, nargs=2)
    parser.add_argument("--joeynmt", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()
    set_thread_count(given.threads)
    torch.set_num_threads(given.threads)
    everything = Parallel.read(given.tokens)
    pairs = Parallel(*(side[TEST_LINES:] for side in everything))
    tokens = sum(len(target) + 1 for target in pairs.tgt)
    if given.device != "cpu":
        train(pairs, given.device, "float32", given.epochs)
    networks, seconds = train(pairs, given.device, "auto", given.epochs)
    print(f"umtkit: {tokens / seconds:.0f} target tokens a second")
    with tempfile.TemporaryDirectory() as name:
        hardware = given.device, given.threads, Path(name)
        compare_decoding(networks, list(everything.src[:TEST_LINES]), *hardware)
        if given.joeynmt:
            theirs = time_joeynmt(given.joeynmt.resolve(), pairs, *hardware)
            print(f"JoeyNMT: {tokens / theirs:.0f} a second, ratio {theirs / seconds:.2f}")


if __name__ == "__main__":
    main()
