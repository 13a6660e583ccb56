from collections import Counter
from functools import partial
from itertools import count, islice

import pytest

from umtkit import threads
from umtkit.runtime import streams
from umtkit.runtime.streams import count_lines, map_lines
from umtkit.text.casing import Truecaser
from umtkit.text.preprocessing import Preprocessing
from umtkit.text.segmenters import learn_segmenter, segmented_line


@pytest.fixture(autouse=True)
def _two_workers(monkeypatch):
    monkeypatch.setattr(threads, "_count", 2)
    monkeypatch.setattr(streams, "LINES_ALONE", 3)
    monkeypatch.setattr(streams, "LINES_TO_A_WORKER", 4)


def test_workers_keep_the_order_and_read_only_a_little_ahead():
    numbers = count()
    done = islice(map_lines(str.upper, map("a{}".format, numbers)), 100)
    assert list(done) == [f"A{number}" for number in range(100)]
    assert next(numbers) < 130


def test_workers_count_in_the_order_of_first_appearance():
    lines = [f"{n % 7} {n // 5}" for n in range(60)]
    assert list(count_lines(str.split, lines).items()) == list(
        Counter(" ".join(lines).split()).items()
    )


def test_workers_tokenise_as_one_process_does():
    steps = Preprocessing.from_files("fr", False, None, None)
    steps = Preprocessing(steps.tokenizer, False, Truecaser({"l'": 1}))
    lines = ["L’été de M. Roy. L'eau", "", "किताब"] * 5
    assert list(map_lines(steps.sentence_lines, lines)) == list(map(steps.sentence_lines, lines))


@pytest.mark.parametrize("method", ["subword-nmt", "sentencepiece", "compounds", "unspaced"])
def test_workers_segment_as_one_process_does(method):
    segmenter = learn_segmenter(["haus boot haus 狗跑"] * 5, method, 16)
    segment, lines = partial(segmented_line, segmenter), ["hausboot boot", "", "@@"] * 5
    assert list(map_lines(segment, lines)) == list(map(segment, lines))
