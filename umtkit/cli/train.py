"""`umt train`."""

from pathlib import Path
from typing import Any

import click

from umtkit.cli import options


@click.command("train")
@options.token_files
@options.languages
@click.option(
    "--synthetic",
    type=(str, options.PATH, str, options.PATH),
    multiple=True,
    metavar="LANG FILE LANG FILE",
    help="Machine output, then the real text that it translates. Teaches only that direction.",
)
@options.path_option("--src-held-out", help="Other pairs, to choose by.  [default: a few of --src]")
@options.path_option("--tgt-held-out", help="Their other side.")
@options.path_option("--model", folder=True, help="Network to go on from.")
@options.preset
@options.overrides
@options.seed
@options.threads
@options.device
@options.folder_output
def command(
    src: Path,
    tgt: Path,
    src_lang: str,
    tgt_lang: str,
    synthetic: tuple[tuple[str, Path, str, Path], ...],
    src_held_out: Path | None,
    tgt_held_out: Path | None,
    preset: str | None,
    overrides: tuple[str, ...],
    output: Path,
    **choices: Any,
) -> None:
    """Train a network on parallel text, both ways.

    --src and --tgt match line for line.

    Example: umt train --src pairs.en --tgt pairs.fr --src-lang en --tgt-lang fr
    --synthetic en made.en fr mono.fr --set synthetic_ratio=2 -o model
    """
    from umtkit.data.parallel import Bitexts
    from umtkit.training.supervised import SupervisedSettings, train_supervised

    settings = options.settled(SupervisedSettings(), preset, None, overrides)
    held_out = options.read_parallel(src_held_out, tgt_held_out, "held-out")
    pairs = Bitexts.read((src_lang, tgt_lang), (src, tgt), held_out, synthetic, choices["seed"])
    train_supervised(pairs, settings, output, **choices)
