"""A model's card in words: whether it worked, its scores, what to do next, what it was given."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from umtkit.decoding.card import IN_PLAIN_WORDS, Card
from umtkit.decoding.model import MANIFEST
from umtkit.errors import InputError
from umtkit.evaluation.table import Scores, collect_scores
from umtkit.files import read_json

_MEASURES = {"bleu": "BLEU", "chrf": "chrF"}
_GIVEN = ("text", "sentence_pairs", "dictionary", "answers", "unused_answers", "encoders")


class Described(NamedTuple):
    """A model folder's card and manifest, read without loading the model."""

    card: Card
    manifest: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> Self:
        """Read a model folder's card and manifest, and refuse them if they are damaged."""
        if not (folder / MANIFEST).is_file():
            raise InputError(f"is not a model folder: it has no {MANIFEST}; give one", folder)
        manifest = read_json(folder / MANIFEST)
        try:
            described = cls(Card.read(folder, manifest), manifest)
            described.lines()
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise InputError("is damaged; copy the model again", folder / MANIFEST) from error
        return described

    def tested(self, scores: Sequence[Path], copying: Sequence[Path], check: Path | None) -> Self:
        """Give a copy with the scores in files of `umt evaluate`, and the leaks of `umt check`."""
        own, copied = (_by_direction(collect_scores(paths)) for paths in (scores, copying))
        figures = {
            way: {name: found[name] for name in _MEASURES}
            | {f"copying_{name}": copied[way][name] for name in _MEASURES if way in copied}
            for way, found in own.items()
        }
        try:
            leaks = read_json(check) if check else {}
            leaked, left_out = (int(leaks.get(name, 0)) for name in ("leaked", "left_out"))
        except (AttributeError, TypeError, ValueError) as error:
            raise InputError("is not from 'umt check'; give such a file", check) from error
        card = replace(self.card, scores=figures, leaked=leaked, left_out=left_out)
        return self._replace(card=card)

    def record(self) -> dict[str, Any]:
        """Give the card as it is kept in JSON, with the identity of its model."""
        return self.card.record(self.manifest)

    def lines(self) -> list[str]:
        """Put the card into words: what the model was given, its verdict, scores and leaks."""
        manifest, card = self.manifest, self.card
        languages = " and ".join(manifest["languages"])
        title = f"A {manifest['kind']} model for {languages}, from umtkit {manifest['umtkit']}."
        return [title, *given(card), "", *_verdict(card), "", *scored(card), *leaks(card)]


def with_record(scores: Scores, card: Card) -> dict[str, Any]:
    """Add a card's record to the scores of the stage `final`, and any leak to every score."""

    def marked(stage: str, way: str) -> dict[str, Any]:
        found: dict[str, Any] = scores[stage][way] | (
            {"leaked": card.leaked} if card.leaked else {}
        )
        if stage != "final":
            return found
        found |= card.scores.get(way, {}) | {"verdict": card.verdict, "left_out": card.left_out}
        return found | {"given": {name: getattr(card, name) for name in _GIVEN}}

    return {stage: {way: marked(stage, way) for way in ways} for stage, ways in scores.items()}


def given(card: Card) -> Iterator[str]:
    """Say what the model learned from: text, pairs, a dictionary, answers and encoders."""
    for language, amount in card.text.items():
        yield f"Text in {language}: {amount['sentences']:,} sentences, {amount['tokens']:,} tokens."
    if card.sentence_pairs:
        yield f"Parallel text: {card.sentence_pairs:,} sentence pairs."
    if entries := card.dictionary:
        yield f"Dictionary: {entries['used']:,} entries used, and {entries['unused']:,} unused."
    if card.answers or card.unused_answers:
        unused = f", and {card.unused_answers:,} unused" if card.unused_answers else ""
        yield f"Answers of a speaker: {card.answers:,}{unused}."
    for encoder in card.encoders:
        yield "Pretrained encoder: {name}, layer {layer}, at revision {revision}.".format(**encoder)


def _verdict(card: Card) -> Iterator[str]:
    if not card.verdict:
        yield "Verdict: none was given."
        return
    yield f"Verdict: {card.verdict}; {IN_PLAIN_WORDS[card.verdict]}."
    yield f"Cross-validation confirmed {card.confirmed:.0%} of frequent words' translations."
    if card.advice:
        yield f"To do better: {card.advice}."


def scored(card: Card) -> Iterator[str]:
    """Say each direction's BLEU and chrF, beside those of merely copying the source."""
    if not card.scores:
        yield "Scores: none, as no test set was given."
    for way, found in card.scores.items():
        line = f"{way}: {_figures(found)}{' (too high: the test set leaked)' * bool(card.leaked)}"
        if "copying_chrf" in found:
            line += f"; merely copying the source gets {_figures(found, 'copying_')}"
            line += "" if found["chrf"] > found["copying_chrf"] else ", so the model adds nothing"
        yield f"{line}."


def leaks(card: Card) -> Iterator[str]:
    """Say how many test lines leaked into training, and how many were left out of it."""
    if card.leaked:
        yield f"Leak: the model learned from {card.leaked:,} lines of the test set."
    if card.left_out:
        yield f"Leaked into the text, and left out of training: {card.left_out:,} test lines."


def _by_direction(scores: Scores) -> dict[str, dict[str, float]]:
    return {direction: found for stage in scores.values() for direction, found in stage.items()}


def _figures(scores: dict[str, float], prefix: str = "") -> str:
    return " and ".join(f"{title} {scores[prefix + name]:.1f}" for name, title in _MEASURES.items())
