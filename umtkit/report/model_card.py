"""A model's card for people to read: its languages, its text, its verdict and its scores."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from umtkit.decoding.card import IN_PLAIN_WORDS, Card
from umtkit.decoding.model import MANIFEST
from umtkit.errors import InputError
from umtkit.evaluation.table import Scores, collect_scores
from umtkit.files import read_json

_MEASURES = {"bleu": "BLEU", "chrf": "chrF"}


def model_card(
    folder: Path, scores: Sequence[Path] = (), copying: Sequence[Path] = ()
) -> list[str]:
    """`scores` are files from `umt evaluate`, and `copying` those of the source itself."""
    if not (folder / MANIFEST).is_file():
        raise InputError(f"is not a model folder: it has no {MANIFEST}; give one", folder)
    manifest = read_json(folder / MANIFEST)
    try:
        card = Card(**manifest.get("card", {})).with_verdict_in(folder)
        languages = " and ".join(manifest["languages"])
        title = f"A {manifest['kind']} model for {languages}, from umtkit {manifest['umtkit']}."
        facts = [title, *_training(card), "", *_verdict(card)]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError("is damaged; copy the model again", folder / MANIFEST) from error
    return [*facts, "", *_table(*map(_by_direction, map(collect_scores, (scores, copying))))]


def _training(card: Card) -> Iterator[str]:
    for language, amount in card.text.items():
        yield f"Text in {language}: {amount['sentences']:,} sentences, {amount['tokens']:,} tokens."
    if card.sentence_pairs:
        yield f"Parallel text: {card.sentence_pairs:,} sentence pairs."
    if card.answers:
        yield f"Answers of a speaker: {card.answers:,}."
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


def _by_direction(scores: Scores) -> dict[str, dict[str, float]]:
    return {direction: found for stage in scores.values() for direction, found in stage.items()}


def _table(own: dict[str, dict[str, float]], copied: dict[str, dict[str, float]]) -> Iterator[str]:
    if not own:
        yield "Scores: none, as no test set was given."
    for direction, found in own.items():
        line = f"{direction}: {_figures(found)}"
        if direction in copied:
            is_better = found["chrf"] > copied[direction]["chrf"]
            line += f"; merely copying the source gets {_figures(copied[direction])}"
            line += "" if is_better else ", so the model adds nothing"
        yield f"{line}."


def _figures(scores: dict[str, float]) -> str:
    return " and ".join(f"{title} {scores[name]:.1f}" for name, title in _MEASURES.items())
