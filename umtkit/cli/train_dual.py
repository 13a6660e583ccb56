"""`umt train-dual`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of

if TYPE_CHECKING:
    from umtkit.data.texts import Texts


@click.command("train-dual")
@options.texts
@options.parallel_files
@options.path_option("--model", required=True, folder=True, help="Network to go on from.")
@options.path_option("--src-lm", required=True, help="First language's ARPA file or neural model.")
@options.path_option("--tgt-lm", required=True, help="The same of the second language.")
@options.preset
@settings_of("training.dual:DualSettings")
@options.neural_run
def command(
    texts: "Texts",
    src_lm: Path,
    tgt_lm: Path,
    preset: str | None,
    overrides: tuple[str, ...],
    output: Path,
    **choices: Any,
) -> None:
    """Improve a network on monolingual text, by dual learning.

    A sampled translation is rewarded if it is fluent, and if its source can be recovered from it.

    Example: umt train-dual --src fr.tok --tgt de.tok --src-lang fr --tgt-lang de
    --model zero-shot --src-lm fr.arpa --tgt-lm de.arpa -o dual
    """
    from umtkit.training.dual import DualSettings, train_dual

    settings = options.settled(DualSettings(), preset, None, overrides)
    train_dual(texts, settings, output, language_models=(src_lm, tgt_lm), **choices)
