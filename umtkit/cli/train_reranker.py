"""`umt train-reranker`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of

if TYPE_CHECKING:
    from umtkit.data.texts import Texts


@click.command("train-reranker")
@options.texts
@options.path_option("--phrase", required=True, folder=True, help="Model from train-phrase.")
@options.path_option("--neural", required=True, folder=True, help="Model from backtranslate.")
@settings_of("decoding.reranked:RerankWeights")
@options.neural_run
def command(
    texts: "Texts",
    phrase: Path,
    neural: Path,
    overrides: tuple[str, ...],
    seed: int,
    device: str,
    output: Path,
) -> None:
    """Join a phrase system and a network into one model.

    Example: umt train-reranker --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    --phrase phrase --neural neural -o reranked
    """
    from umtkit.config import with_overrides
    from umtkit.decoding.card import Card
    from umtkit.decoding.model import Model, load_system
    from umtkit.decoding.reranked import RerankWeights
    from umtkit.training.reranking import train_reranker

    weights = with_overrides(RerankWeights(), overrides)
    systems = [load_system(folder, texts.languages, device) for folder in (phrase, neural)]
    system = train_reranker(systems[0], systems[1], texts, weights)
    card = Card.of(texts).with_verdict_in(phrase).with_inputs_of(phrase, neural)
    Model(texts.languages, system, card=card).save(output)
