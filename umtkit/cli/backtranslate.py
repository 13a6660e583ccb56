"""`umt backtranslate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of

if TYPE_CHECKING:
    from umtkit.data.texts import Texts


@click.command("backtranslate")
@options.texts
@options.parallel_files
@options.path_option(
    "--teacher", folder=True, help="Model or alignment that makes the first pairs."
)
@click.option("--via", help="Language through which a multilingual teacher translates.")
@options.path_option("--model", folder=True, help="Network to go on from, such as train-dae's.")
@options.path_option("--vectors", folder=True, help="Alignment folder to start embeddings from.")
@options.translating_encoder
@options.encoder_vectors
@options.presets
@settings_of("training.neural_rounds:NeuralSettings", pretrained=options.PRETRAINED_SETTINGS)
@options.size
@options.neural_run
def command(
    texts: "Texts",
    pretrained: str | None,
    src_vectors: Path | None,
    tgt_vectors: Path | None,
    preset: str | None,
    plan: Path | None,
    overrides: tuple[str, ...],
    size: str,
    output: Path,
    **starts: Any,
) -> None:
    """Train a network on back-translations, both ways.

    The presets lample and artetxe are those papers' systems. Pairs that are made for a whole
    round are kept in the folder's pairs/. With --pretrained, that encoder itself becomes the
    translator; give it whole words in their usual case, and a teacher for raw text.

    Example: umt backtranslate --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    --preset lample --size small --vectors aligned --teacher aligned -o lample
    """
    if pretrained:
        from umtkit.training.pretrained_rounds import train_pretrained
        from umtkit.training.pretrained_settings import PretrainedSettings

        unused = {name: starts.pop(name) for name in ("via", "model", "vectors")}
        options.refuse_with_encoder(**unused, src_vectors=src_vectors, tgt_vectors=tgt_vectors)
        own = options.settled(PretrainedSettings(), preset, plan, overrides, table="pretrained")
        train_pretrained(texts, pretrained, own, output, **starts)
        return
    from umtkit.training.neural_rounds import NeuralSettings, train_networks

    small = options.is_small(size, starts["device"])
    settings = options.settled(NeuralSettings(), preset, plan, overrides, small)
    encoded = options.both("-vectors", src_vectors, tgt_vectors)
    train_networks(texts, settings, output, encoded=encoded, **starts)
