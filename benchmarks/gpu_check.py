"""Every neural stage, briefly, on a GPU and on the CPU. It needs no network and no data.

    python benchmarks/gpu_check.py [--device cuda] [--threads 2] [--stages NAME ...]

Each stage trains on synthetic text on both devices. Dropout differs between them, so the two
models' scores need only be close. The GPU's model then translates on both, which must agree.
"""

import argparse
import contextlib
import shlex
import subprocess
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from scipy.linalg import expm

from umtkit.cli.main import umt
from umtkit.decoding.language_model import read_language_model
from umtkit.decoding.model import Model
from umtkit.decoding.neural import NeuralTranslator
from umtkit.embeddings.vectors import Vectors, read_vectors, write_vectors
from umtkit.evaluation.bleu import tokenized_bleu
from umtkit.files import read_lines, read_tokens
from umtkit.lexicon.csls import unit_length
from umtkit.lexicon.files import read_lexicon

LEAST_SCORE = 0.75  # of the GPU's model, as a share of the CPU's
LEAST_AGREEMENT = 0.95
TURN = 0.3  # refinement alone does not find a rotation that is this far
LABELS = "--src-lang xa --tgt-lang xb"
TEXTS = f"--src train.xa --tgt train.xb {LABELS}"
PAIRS = f"--src pairs.xa --tgt pairs.xb {LABELS} --set rounds=8 --set network.dim=64"
PAPER = f"backtranslate {TEXTS} --size small --vectors aligned --set network.dim=64"
ROTATED = "align --src planted.vec --tgt rotated.vec --keep-going"

# {0} is the folder of the device's models.
STAGES = {
    "residual-lstm": f"train {PAIRS}",
    "transformer": f"train {PAIRS} --set network.architecture=transformer",
    "denoising": f"train-dae {TEXTS} --set epochs=8 --set network.dim=64",
    "lample": f"{PAPER} --preset lample --teacher induced --set optimizer.learning_rate=0.006",
    "artetxe": f"{PAPER} --preset artetxe --set rounds=4 --set network.hidden=64",
    "lexical": f"backtranslate {TEXTS} --preset lexical --teacher phrase --set rounds=2"
    " --set epochs=1 --set network.dim=48",
    "reranker": f"train-reranker {TEXTS} --phrase phrase --neural {{0}}/lexical",
    "language-model": "train-lm train.xb --neural --set rounds=2 --set network.dim=64",
    "dual": f"train-dual {TEXTS} --model {{0}}/residual-lstm --src-lm xa.arpa"
    " --tgt-lm {0}/language-model --set rounds=1 --set round_tokens=5000",
    "self-learning": f"{ROTATED} --method self-learning",
    "adversarial": f"{ROTATED} --method adversarial --set epochs=8 --set epoch_steps=1000"
    " --set hidden=64",
    "encoder": "embed train.xa --pretrained encoder --set layer=2",
}


def call(command: str) -> None:
    umt.main(["--quiet", *shlex.split(command)], standalone_mode=False)


def plant_rotation(words: int = 400, dim: int = 8) -> None:
    """Vectors in clusters of unequal size, and the same ones turned.

    An adversarial game often misses a rotation that is far away, whatever the device.
    """
    rng = np.random.default_rng(1)
    clusters = np.sqrt(np.arange(words) % 144).astype(int)
    matrix = rng.normal(size=(words, dim)) + 1.5 * rng.normal(size=(12, dim))[clusters]
    turn = TURN * rng.normal(size=(dim, dim))
    rotated = matrix @ expm(turn - turn.T)
    write_vectors(Path("planted.vec"), Vectors([f"w{n}" for n in range(words)], matrix))
    write_vectors(Path("rotated.vec"), Vectors([f"w{n}'" for n in range(words)], rotated))


def make_encoder() -> None:
    """A BERT with random weights, which knows the words of one text."""
    from transformers import BertConfig, BertModel, BertTokenizer, logging

    logging.disable_progress_bar()

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *read_vectors(Path("xa.vec")).words]
    BertTokenizer({word: n for n, word in enumerate(words)}).save_pretrained("encoder")
    BertModel(BertConfig(vocab_size=len(words), num_hidden_layers=2)).save_pretrained("encoder")


def prepare(threads: int) -> None:
    """The stages that never use a GPU."""
    call("synthesize --lines 3000 --test-lines 2200 -o raw")
    for label in ("xa", "xb"):
        for part in ("train", "test"):
            call(f"tokenize --lang {label} --lowercase raw/{part}.{label} -o {part}.{label}")
        lines = [f"{line}\n" for line in read_lines(Path(f"test.{label}"))]
        Path(f"test.{label}").write_text("".join(lines[:200]))
        Path(f"pairs.{label}").write_text("".join(lines[200:]))
        call(f"embed train.{label} --dim 64 -o {label}.vec")
    call("train-lm train.xa -o xa.arpa")
    call(f"induce --src train.xa --tgt train.xb --threads {threads} -o induced")
    call("align --src xa.vec --tgt xb.vec --dictionary induced/src-tgt.tsv -o aligned")
    plant_rotation()
    make_encoder()
    call(f"train-phrase {TEXTS} --lexicon induced --set rounds=2 --set classes=30 -o phrase")


def translations(folder: Path, device: str) -> list[list[str]]:
    """Greedy ones, then those of a beam."""
    model, lines = Model.load(folder, device), list(read_lines(Path("test.xa")))
    return [line.split() for beam in (1, 5) for line in model.translate(lines, "xa", "xb", beam)]


def judge_translator(cpu: Path, gpu: Path, device: str) -> tuple[float, float, float]:
    """BLEU of both models, and the share of lines that one model writes alike on both devices."""
    references = 2 * list(read_tokens(Path("test.xb")))
    there, here = translations(gpu, device), translations(gpu, "cpu")
    scores = [tokenized_bleu(made, references) for made in (translations(cpu, "cpu"), there)]
    return scores[0], scores[1], fmean(a == b for a, b in zip(there, here, strict=True))


def judge_language_model(cpu: Path, gpu: Path, device: str) -> tuple[float, float, float]:
    """The same, by the mean probability of a token, in percent."""
    text = list(read_tokens(Path("test.xb")))
    tokens = sum(len(sentence) + 1 for sentence in text)
    own, there, here = (
        torch.as_tensor(read_language_model(folder, place).score(text))
        for folder, place in ((cpu, "cpu"), (gpu, device), (gpu, "cpu"))
    )
    scores = [100 * float((scored.sum() / tokens).exp()) for scored in (own, there)]
    return scores[0], scores[1], float(((there - here).abs() < 0.05).float().mean())


def judge_denoiser(cpu: Path, gpu: Path, device: str) -> tuple[float, float, float]:
    """As for a translator, from a language into itself."""
    text = list(read_tokens(Path("test.xa")))

    def restored(folder: Path, place: str) -> list[list[str]]:
        network = Model.load(folder, place).system.networks.serving((0, 0))
        return NeuralTranslator(network, (0, 0), beam=1).translate(text)

    there, here = restored(gpu, device), restored(gpu, "cpu")
    scores = [tokenized_bleu(made, text) for made in (restored(cpu, "cpu"), there)]
    return scores[0], scores[1], fmean(a == b for a, b in zip(there, here, strict=True))


def judge_alignment(cpu: Path, gpu: Path, device: str) -> tuple[float, float, None]:
    """The share of words whose rotated twin is found, in percent."""

    def precision(folder: Path) -> float:
        found = read_lexicon(folder / "src-tgt.tsv")
        return 100 * fmean(found[word][0][0] == f"{word}'" for word in found)

    return precision(cpu), precision(gpu), None


def judge_encoder(cpu: Path, gpu: Path, device: str) -> tuple[float, float, float]:
    """Mean cosines with the CPU's vectors, in percent, and the share of words above 0.99."""
    here, there = (unit_length(read_vectors(path).matrix) for path in (cpu, gpu))
    cosines = (here * there).sum(axis=1)
    return 100.0, 100 * float(cosines.mean()), float((cosines > 0.99).mean())


JUDGES: dict[str, Callable[[Path, Path, str], tuple[float, float, float | None]]] = {
    "denoising": judge_denoiser,
    "language-model": judge_language_model,
    "self-learning": judge_alignment,
    "adversarial": judge_alignment,
    "encoder": judge_encoder,
}


def check(stage: str, device: str, threads: int) -> bool:
    seconds = []
    for folder, place in (("cpu", "cpu"), ("gpu", device)):
        started = time.perf_counter()
        command = STAGES[stage].format(folder)
        call(f"{command} --device {place} --threads {threads} -o {folder}/{stage}")
        seconds.append(time.perf_counter() - started)
    judge = JUDGES.get(stage, judge_translator)
    on_cpu, on_gpu, alike = judge(Path("cpu", stage), Path("gpu", stage), device)
    passed = on_gpu > LEAST_SCORE * on_cpu and (alike is None or alike >= LEAST_AGREEMENT)
    cells = [f"{figure:.1f}" for figure in (*seconds, on_cpu, on_gpu)]
    cells += ["" if alike is None else f"{alike:.1%}", "ok" if passed else "FAILED"]
    print(f"| {stage} | {' | '.join(cells)} |", flush=True)
    return passed


def check_launcher(device: str) -> bool:
    """A rank under torchrun sets its device and its process group up in another way."""
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=1"]
    command = f"-m umtkit --quiet {STAGES['transformer']} --set rounds=1 --device {device} -o rank"
    passed = subprocess.run([*launcher, *command.split()], timeout=120).returncode == 0
    print(f"| torchrun | | | | | | {'ok' if passed else 'FAILED'} |", flush=True)
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--stages", nargs="+", choices=list(STAGES), default=list(STAGES))
    given = parser.parse_args()
    on_cuda = given.device.startswith("cuda")
    if on_cuda and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU here; install its CUDA build, on a machine that has one")
    name = torch.cuda.get_device_name(given.device) if on_cuda else given.device
    print(f"{name} beside {given.threads} cores, PyTorch {torch.__version__}\n")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        prepare(given.threads)
        Path("cpu").mkdir()
        Path("gpu").mkdir()
        print("| stage | seconds, CPU | GPU | score, CPU | GPU | alike on both | |")
        print("| --- " * 7 + "|", flush=True)
        passed = []
        for stage in given.stages:
            try:
                passed.append(check(stage, given.device, given.threads))
            except (Exception, SystemExit) as error:  # the other stages still tell something
                if isinstance(error, SystemExit) and error.code != 1:  # a signal
                    raise
                traceback.print_exc()
                print(f"| {stage} | | | | | | FAILED |", flush=True)
                passed.append(False)
        if "transformer" in given.stages:
            passed.append(check_launcher(given.device))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
