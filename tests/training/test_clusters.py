"""Several ranks, signals, a full disk and rival jobs."""

import errno
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from umtkit.config import with_overrides, with_preset
from umtkit.errors import InputError
from umtkit.phrase.system import PhraseTranslator
from umtkit.runtime import stopping
from umtkit.runtime.arrays import read_arrays
from umtkit.runtime.staging import staged_folder
from umtkit.training import network_learner, phrase_rounds, trainer
from umtkit.training.neural_rounds import NeuralSettings, train_networks
from umtkit.training.phrase_rounds import PhraseSettings, train_phrase
from umtkit.training.trainer import Trainer

BIN = Path(sys.executable).parent
TINY = ["rounds=2", "epochs=2", "round_tokens=600", "network.dim=16", "give_up=0"]
TINY += ["optimizer.batch_tokens=150", "network.dropout=0.1"]


@pytest.fixture(params=["lexical", "lample", "artetxe"])
def run(request, world, induced, phrase_model):
    def train(output, *more):
        settings = with_preset(NeuralSettings(), request.param, small=True)
        settings = with_overrides(settings, [*TINY, *more])
        starts = {"teacher": phrase_model, "vectors": induced, "device": "cpu"}
        return train_networks(world.texts, settings, output, **starts)

    return train


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def count_steps(monkeypatch, at_each=lambda _: None):
    take, steps = Trainer._take, []

    def counting(self, *arguments):
        steps.append(None)
        at_each(len(steps))
        take(self, *arguments)

    monkeypatch.setattr(Trainer, "_take", counting)
    return steps


def test_after_sigterm_no_step_is_lost_or_taken_twice(run, tmp_path, monkeypatch):
    stops = set()
    steps = count_steps(monkeypatch, lambda step: step in stops and stopping.on_sigterm())
    whole = run(tmp_path / "whole")
    total = len(steps)
    steps.clear()
    stops |= {3, total // 2, total - 3}
    for _ in stops:
        monkeypatch.setattr(stopping, "_requested", False)
        with pytest.raises(SystemExit, match="143"):
            run(tmp_path / "resumed")
        assert not (tmp_path / "resumed").exists()
    stopping._requested = False
    assert run(tmp_path / "resumed") | {"seconds": 0} == whole | {"seconds": 0}
    assert len(steps) == total
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole")


def test_after_sigterm_a_phrase_round_keeps_its_translations(
    world, induced, phrase_model, tmp_path, monkeypatch, caplog
):
    settings, translate = PhraseSettings(rounds=2, classes=30), PhraseTranslator.translate

    def interrupted(self, sentences):
        stopping.on_sigterm()
        return translate(self, sentences)

    monkeypatch.setattr(phrase_rounds, "SENTENCES_AT_ONCE", 500)
    with monkeypatch.context() as stopped, pytest.raises(SystemExit, match="143"):
        stopped.setattr(stopping, "_requested", False)
        stopped.setattr(PhraseTranslator, "translate", interrupted)
        train_phrase(world.texts, induced, settings, tmp_path / "out")
    with caplog.at_level("INFO", "umtkit"):
        train_phrase(world.texts, induced, settings, tmp_path / "out")
    assert re.search("resuming after (500|1000) sentences", caplog.text)
    name = "src-tgt.phrases.safetensors"
    assert (tmp_path / "out" / name).read_bytes() == (phrase_model / name).read_bytes()


@pytest.mark.parametrize("run", ["lample"], indirect=True)
def test_after_a_full_disk_the_last_checkpoint_stands(run, tmp_path, monkeypatch):
    steps = count_steps(monkeypatch)
    run(tmp_path / "whole")
    total, write = len(steps), trainer.write_arrays
    steps.clear()

    def filling(path, arrays):
        if len(steps) > total // 4:
            path.write_bytes(b"torn")
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, arrays)

    with monkeypatch.context() as full, pytest.raises(OSError, match="No space"):
        full.setattr(network_learner, "SECONDS_BETWEEN_SAVES", 0)
        full.setattr(trainer, "write_arrays", filling)
        run(tmp_path / "resumed")
    run(tmp_path / "resumed")
    assert total < len(steps) < 1.1 * total
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole")


@pytest.mark.parametrize("run", ["lexical", "lample"], indirect=True)
def test_bfloat16_learns_as_float32_does(run, tmp_path):
    shape = "rounds=1", "network.architecture=transformer"
    whole, halved = (
        run(tmp_path / name, *shape, f"optimizer.precision={name}")
        for name in ("float32", "bfloat16")
    )
    assert weights(tmp_path / "bfloat16") != weights(tmp_path / "float32")
    assert halved["loss xa-xb"] == pytest.approx(whole["loss xa-xb"], rel=0.03)


def command(world, teacher, output, preset, *more):
    settings = [word for setting in [*TINY, *more] for word in ("--set", setting)]
    texts = ["--src", world.paths[0], "--tgt", world.paths[1], "--src-lang=xa", "--tgt-lang=xb"]
    options = ["--preset", preset, "--size=small", "--teacher", teacher, "--device=cpu"]
    return [BIN / "umt", "backtranslate", *texts, *options, *settings, "--threads=1", "-o", output]


def on_two_ranks(arguments):
    meeting = ["--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    launcher = [BIN / "torchrun", *meeting, "--local-addr=127.0.0.1", "--no-python"]
    return [*launcher, *arguments]


def until(process, text):
    assert any(text in line for line in process.stderr)


# The discriminator steps on each batch, so only without it can accumulating equal two ranks.
@pytest.mark.parametrize("preset", [["lexical"], ["lample", "adversarial=0"]], ids=" ".join)
def test_two_ranks_take_the_steps_that_one_takes(world, phrase_model, tmp_path, preset):
    one, two = (
        command(world, phrase_model, tmp_path / name, *preset, "optimizer.accumulate=3")
        for name in ("one", "two")
    )
    subprocess.run(one, check=True)
    done = subprocess.run(on_two_ranks(two), check=True, capture_output=True, text=True)
    assert done.stderr.count("round 2 of 2") == 1
    first, second = (read_arrays(tmp_path / n / "weights.safetensors") for n in ("one", "two"))
    assert max(np.abs(first[name] - second[name]).max() for name in first) < 1e-4
    assert sorted(path.name for path in tmp_path.iterdir()) == ["one", "two"]


THREADS_AT_EXIT = """
import atexit, pathlib, sys
from umtkit.cli.main import umt
names = lambda: [path.read_text() for path in pathlib.Path("/proc/self/task").glob("*/comm")]
atexit.register(lambda: print("threads:", names()))
umt(sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_no_thread_of_the_ranks_outlives_python(world, phrase_model, tmp_path):
    _, *arguments = command(world, phrase_model, tmp_path / "out", "lample", "rounds=1")
    watched = on_two_ranks([sys.executable, "-c", THREADS_AT_EXIT, *arguments])
    said = subprocess.run(watched, check=True, capture_output=True, text=True).stdout
    assert said.count("threads:") == 2 and "gloo" not in said


def test_two_ranks_with_an_adversary_stop_together_and_resume(world, phrase_model, tmp_path):
    whole, resumed = (
        on_two_ranks(command(world, phrase_model, tmp_path / name, "lample", "rounds=3"))
        for name in ("whole", "resumed")
    )
    subprocess.run(whole, check=True)
    with subprocess.Popen(resumed, stderr=subprocess.PIPE, text=True) as process:
        until(process, "round 1 of 3")
        process.terminate()
        process.communicate()
    assert not (tmp_path / "resumed").exists()
    assert "resuming" in subprocess.run(resumed, check=True, capture_output=True, text=True).stderr
    assert weights(tmp_path / "resumed") == weights(tmp_path / "whole")


def test_a_job_keeps_others_out_until_it_is_killed(world, phrase_model, tmp_path):
    whole, killed = (
        command(world, phrase_model, tmp_path / name, "lample", "rounds=3")
        for name in ("whole", "killed")
    )
    subprocess.run(whole, check=True)
    with subprocess.Popen(killed, stderr=subprocess.PIPE, text=True) as process:
        try:
            until(process, "round 1 of 3")
            os.kill(process.pid, signal.SIGSTOP)
            with pytest.raises(InputError, match="another job"):
                staged_folder(tmp_path / "killed", "model.json").__enter__()
        finally:
            process.kill()
    (tmp_path / "killed.partial/.partial-1-weights.safetensors").write_text("torn")
    assert "resuming" in subprocess.run(killed, check=True, capture_output=True, text=True).stderr
    assert weights(tmp_path / "killed") == weights(tmp_path / "whole")
    assert sorted(os.listdir(tmp_path / "killed")) == sorted(os.listdir(tmp_path / "whole"))
