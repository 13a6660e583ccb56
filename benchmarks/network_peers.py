"""A Transformer's training beside JoeyNMT's, and its decoding beside CTranslate2's in float32.

    python benchmarks/network_peers.py fr.tok en.tok [--joeynmt DIR] [--device cuda] [--threads 1]

The two files are parallel tokens. DIR holds the package `joeynmt` and what it imports. On a GPU,
this also trains in both precisions, and checks that the CPU translates alike. Run nothing else
meanwhile.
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
from umtkit.data.parallel import Parallel
from umtkit.decoding.export import export_ctranslate2
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralSystem, length_limits
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import write_tokens
from umtkit.models.layers import NetworkSettings
from umtkit.models.networks import DIRECTIONS, Networks
from umtkit.models.transformer import FEED_FORWARD_WIDTH
from umtkit.runtime.devices import pick_device
from umtkit.training.objectives import cross_entropy
from umtkit.training.sources import NoisyPairs
from umtkit.training.trainer import OptimizerSettings, Trainer, Update

Result = TypeVar("Result")
SHAPE = NetworkSettings("transformer", dim=256, encoder_layers=2, decoder_layers=2, dropout=0.1)
OPTIMIZER = OptimizerSettings(learning_rate=0.002, batch_tokens=1024, averaging=0)
TEST_LINES = 500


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


def share_of_peak(networks: Networks, pairs: Parallel, seconds: float) -> float:
    """The weights' products alone, forward and back, beside one large product in float32."""
    network = networks.distinct[0]
    sources, targets = (sum(len(tokens) + 1 for tokens in side) for side in pairs)
    products = targets * network.tables[1].rows.numel()
    for name, weights in network.named_parameters():
        if weights.ndim == 2 and not name.startswith("words"):
            reads_source = name.startswith("encoder") or "source.key_value" in name
            products += (sources if reads_source else targets) * weights.numel()
    square = torch.randn(2048, 2048, device=network.device)
    fastest = min(timed(lambda: (square @ square)[0, 0].item())[1] for _ in range(5))
    return 3 * products / seconds / (2048**3 / fastest)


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
    from ctranslate2 import Translator

    system = NeuralSystem(networks)
    own = {beam: timed(partial(system.translator(0, beam).translate, sources)) for beam in (1, 5)}
    on_cpu = NeuralSystem(networks.cpu())
    if device != "cpu":
        agreement = tokenized_bleu(on_cpu.translator(0, 1).translate(sources), own[1][0])
        print(f"BLEU of the CPU's translations against those of {device}: {agreement:.1f}")
    export_ctranslate2(Model("ab", on_cpu), "a", "b", folder / "exported")
    peer = Translator(
        str(folder / "exported"), device, compute_type="float32", intra_threads=threads
    )
    limits = length_limits(sources, torch.device("cpu")).tolist()
    for beam, (ours, seconds) in own.items():
        options = {"beam_size": beam, "max_batch_size": 64, "max_decoding_length": max(limits)}
        found, theirs = timed(partial(peer.translate_batch, sources, **options))
        outputs = (f.hypotheses[0][:limit] for f, limit in zip(found, limits, strict=True))
        alike = [a == b for a, b in zip(ours, outputs, strict=True) if "<unk>" not in b]
        print(
            f"beam {beam}, sentences a second: umtkit {len(sources) / seconds:.0f}, CTranslate2 "
            f"{len(sources) / theirs:.0f}, ratio {theirs / seconds:.2f}; "
            f"{sum(alike)} of {len(alike)} with no unknown word are the same"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tokens", type=Path, nargs=2)
    parser.add_argument("--joeynmt", type=Path)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--epochs", type=int, default=5)
    given = parser.parse_args()
    torch.set_num_threads(given.threads)
    everything = Parallel.read(given.tokens)
    pairs = Parallel(*(side[TEST_LINES:] for side in everything))
    tokens = sum(len(target) + 1 for target in pairs.tgt)
    if given.device != "cpu":
        train(pairs, given.device, "float32", given.epochs)
    networks, seconds = train(pairs, given.device, "auto", given.epochs)
    share = share_of_peak(networks, pairs, seconds)
    print(f"umtkit: {tokens / seconds:.0f} target tokens a second, {share:.0%} of a product's rate")
    with tempfile.TemporaryDirectory() as name:
        hardware = given.device, given.threads, Path(name)
        compare_decoding(networks, list(everything.src[:TEST_LINES]), *hardware)
        if given.joeynmt:
            theirs = time_joeynmt(given.joeynmt.resolve(), pairs, *hardware)
            print(f"JoeyNMT: {tokens / theirs:.0f} a second, ratio {theirs / seconds:.2f}")


if __name__ == "__main__":
    main()
