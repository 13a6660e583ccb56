"""Generating text in two invented languages, for the demo and for tests.

The languages share no word, and differ in order. Both describe one random world, in which each noun
has its own article, adjectives and verbs. That is all there is to learn from: no sentence is in
both training texts.
"""

import random
from collections.abc import Iterator
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple

from umtkit.files import write_lines
from umtkit.runtime.staging import staged_folder

LANGUAGES = ("xa", "xb")
NOTICE = "SYNTHETIC.txt"
SIZES = {"article": 3, "preposition": 5, "adjective": 30, "noun": 70, "verb": 35, "place": 25}
LETTERS = (("ptkmns", "aiu"), ("bdglrvz", "eoy"))

Concept = tuple[str, int]


class _Phrase(NamedTuple):
    article: Concept
    adjective: Concept | None
    noun: Concept


class _Scene(NamedTuple):
    subject: _Phrase
    verb: Concept
    object: _Phrase
    where: tuple[Concept, _Phrase] | None


class World:
    """A random set of concepts that go together, with a word for each in both languages."""

    def __init__(self, seed: int) -> None:
        self._rng = random.Random(seed)
        self._likings: dict[tuple[Concept | None, str], list[int]] = {}
        concepts = [(kind, number) for kind, size in SIZES.items() for number in range(size)]
        self.words: list[dict[Concept, str]] = []
        for consonants, vowels in LETTERS:
            forms = list(map("".join, product(consonants, vowels, consonants, vowels)))
            chosen = self._rng.sample(forms, len(concepts))
            self.words.append(dict(zip(concepts, chosen, strict=True)))

    def _draw(self, kind: str, given: Concept | None = None) -> Concept:
        """Draw a concept by Zipf's law, from the few that go with `given`."""
        if (given, kind) not in self._likings:
            everything = list(range(SIZES[kind]))
            few = self._rng.sample(everything, min(6, len(everything)))
            self._likings[given, kind] = few if given else everything
        liked = self._likings[given, kind]
        return kind, self._rng.choices(liked, [1 / (rank + 1) for rank in range(len(liked))])[0]

    def _phrase(self, noun: Concept) -> _Phrase:
        adjective = self._draw("adjective", noun) if self._rng.random() < 0.6 else None
        return _Phrase(("article", noun[1] % SIZES["article"]), adjective, noun)

    def _scene(self) -> _Scene:
        subject = self._draw("noun")
        verb = self._draw("verb", subject)
        place = self._draw("place", verb)
        where = self._draw("preposition", place), self._phrase(place)
        things = self._phrase(subject), self._phrase(self._draw("noun", verb))
        return _Scene(things[0], verb, things[1], where if self._rng.random() < 0.6 else None)

    def _sentence(self, scene: _Scene, language: int) -> str:
        """Describe a scene in one of the two languages.

        xa has prepositions and `article adjective noun`; xb, postpositions and the reverse.
        """
        order = -1 if language else 1
        concepts = [*scene.subject[::order], scene.verb, *scene.object[::order]]
        if scene.where:
            concepts += [scene.where[0], *scene.where[1]][::order]
        return " ".join(self.words[language][c] for c in concepts if c).capitalize() + "."

    def sentence_pairs(self) -> Iterator[tuple[str, str]]:
        """Give sentences with their translations endlessly, never the same pair twice."""
        seen = set()
        while True:
            scene = self._scene()
            if scene not in seen:
                seen.add(scene)
                yield self._sentence(scene, 0), self._sentence(scene, 1)


def write_synthetic(folder: Path, lines: int, test_lines: int, seed: int) -> None:
    """Write two training texts that are not parallel, a parallel test set and a dictionary."""
    world = World(seed)
    pairs = world.sentence_pairs()
    test = list(islice(pairs, test_lines))
    with staged_folder(folder, NOTICE) as staged:
        for side, language in enumerate(LANGUAGES):
            write_lines(staged / f"train.{language}", (p[side] for p in islice(pairs, lines)))
            write_lines(staged / f"test.{language}", (pair[side] for pair in test))
        entries = (f"{word}\t{world.words[1][concept]}" for concept, word in world.words[0].items())
        write_lines(staged / "dictionary.tsv", entries)
        write_lines(staged / NOTICE, [f"Synthetic text in two invented languages, seed {seed}."])
