"""An encoder against a model whose mistakes cancel out on a round trip."""

import pytest

from umtkit.evaluation.criterion import Remembering, contested

HELD_OUT = [[["red", "house"], ["green", "tree"]], [["rouge", "maison"], ["vert", "arbre"]]]
RIGHT = {"red": "rouge", "house": "maison", "green": "vert", "tree": "arbre"}
SWAPPED = RIGHT | {"house": "arbre", "tree": "maison"}
FLUENT = {"criterion": 50.0, "fluency": 1.0, "copy_rate": 0.0}


class Looking:
    def __init__(self, words):
        self.words, self.asked = words, 0

    def translate(self, sentences):
        self.asked += len(sentences)
        return [[self.words.get(word, word) for word in sentence] for sentence in sentences]


def both_ways(words):
    return [Looking(words), Looking({other: word for word, other in words.items()})]


def criterion(own, rival, **figures):
    ours, theirs = (
        (both_ways(own), FLUENT | figures),
        (both_ways(rival), FLUENT | {"criterion": 100}),
    )
    return contested(ours, theirs, HELD_OUT, [str, str])["criterion"]


def test_a_rival_with_a_perfect_round_trip_loses_if_it_is_wrong():
    assert criterion(RIGHT, SWAPPED) > 100


def test_a_rival_that_does_as_well_stays():
    assert criterion(RIGHT, RIGHT) == pytest.approx(98.5)


@pytest.mark.parametrize("figures", [{"criterion": 20.0}, {"copy_rate": 0.6}, {"fluency": 0.4}])
def test_an_encoder_that_copies_or_babbles_gets_no_contest(figures):
    assert criterion(RIGHT, SWAPPED, **figures) == (FLUENT | figures)["criterion"]


def test_no_sentence_is_translated_twice():
    inner = Looking(RIGHT)
    translator = Remembering(inner)
    assert translator.translate(HELD_OUT[0][:1]) == HELD_OUT[1][:1]
    assert translator.translate(HELD_OUT[0]) == HELD_OUT[1]
    assert inner.asked == 2
