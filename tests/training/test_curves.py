import shutil
from statistics import fmean

import pytest

from umtkit.report.page import page_of
from umtkit.training.curves import EVENTS, METRICS, STEPS, StepLog, entries_in


def test_steps_that_are_taken_again_after_a_kill_are_logged_once(tmp_path):
    StepLog().add(tmp_path, [[(1, "a", 3.0), (2, "a", 2.5)], [(1, "b", 4.0)]])
    StepLog().add(tmp_path, [[(2, "a", 2.0), (3, "a", 1.0)], []])
    assert [own["loss"] for own in entries_in(tmp_path / STEPS)] == [3, 4, 2, 1]


def test_a_trainers_folder_has_its_losses_by_step_and_a_report(lexical_model, tmp_path):
    steps = [own for own in entries_in(lexical_model / STEPS) if own["network"] == 0]
    assert [own["step"] for own in steps] == list(range(1, len(steps) + 1))
    assert fmean(own["loss"] for own in steps[:5]) > fmean(own["loss"] for own in steps[-5:])
    assert "Training has ended" in page_of(lexical_model)
    for name in (METRICS, STEPS):
        shutil.copy(lexical_model / name, tmp_path)
    page = page_of(tmp_path)
    assert all(text in page for text in ("It has not finished", ">step<", ">round<"))


def test_tensorboard_reads_the_losses(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    StepLog().add(tmp_path, [[(1, "loss", 3.0), (2, "loss", 2.5)]])
    found = events.EventAccumulator(str(tmp_path / EVENTS)).Reload().Tensors("by step/loss")
    assert [own.step for own in found] == [1, 2]
