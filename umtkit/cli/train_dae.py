"""`umt train-dae`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of

if TYPE_CHECKING:
    from umtkit.data.texts import Texts


@click.command("train-dae")
@options.texts
@options.path_option("--vectors", folder=True, help="Alignment folder to start embeddings from.")
@options.presets
@settings_of("training.neural_rounds:DENOISING_ALONE")
@options.neural_run
def command(
    texts: "Texts",
    vectors: Path | None,
    preset: str | None,
    plan: Path | None,
    overrides: tuple[str, ...],
    seed: int,
    device: str,
    output: Path,
) -> None:
    """Train a denoising auto-encoder on both languages.

    Example: umt train-dae --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    --vectors aligned -o dae
    """
    from umtkit.training.neural_rounds import DENOISING_ALONE, train_networks

    settings = options.settled(DENOISING_ALONE, preset, plan, overrides)
    train_networks(texts, settings, output, vectors=vectors, seed=seed, device=device)
