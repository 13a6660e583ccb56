"""The commands that train a network to translate."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from umtkit.cli import options
from umtkit.cli.options import settings_of
from umtkit.errors import SettingError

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
def backtranslate_command(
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


@click.command("train-dae")
@options.texts
@options.path_option("--vectors", folder=True, help="Alignment folder to start embeddings from.")
@options.presets
@settings_of("training.neural_rounds:DENOISING_ALONE")
@options.neural_run
def train_dae_command(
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


@click.command("train")
@options.path_option("--src", required=True, multiple=True, help="Tokens of a corpus's first side.")
@options.path_option("--tgt", required=True, multiple=True, help="Its other side, line for line.")
@click.option("--src-lang", required=True, multiple=True, help="Label of the first side.")
@click.option("--tgt-lang", required=True, multiple=True, help="Label of the other side.")
@click.option(
    "--synthetic",
    type=(str, options.PATH, str, options.PATH),
    multiple=True,
    metavar="LANG FILE LANG FILE",
    help="Machine output, then the real text that it translates. Teaches only that direction.",
)
@options.path_option(
    "--src-held-out", multiple=True, help="Other pairs, to choose by.  [default: a few of --src]"
)
@options.path_option("--tgt-held-out", multiple=True, help="Their other side.")
@options.files_by_language(
    "--vocabulary", help="More tokens to know, such as the monolingual text of a later stage."
)
@options.path_option("--model", folder=True, help="Network to go on from.")
@options.translating_encoder
@options.preset
@settings_of("training.supervised:SupervisedSettings", pretrained=options.PRETRAINED_SETTINGS)
@options.neural_run
def train_command(
    src: tuple[Path, ...],
    tgt: tuple[Path, ...],
    src_lang: tuple[str, ...],
    tgt_lang: tuple[str, ...],
    synthetic: tuple[tuple[str, Path, str, Path], ...],
    src_held_out: tuple[Path, ...],
    tgt_held_out: tuple[Path, ...],
    pretrained: str | None,
    preset: str | None,
    overrides: tuple[str, ...],
    output: Path,
    **choices: Any,
) -> None:
    """Train a network on parallel text, both ways.

    Give --src, --tgt and their labels once for each corpus. Three languages or more share one
    vocabulary, and the network also translates between those that have no pairs.

    Example: umt train --src pairs.en --tgt pairs.fr --src-lang en --tgt-lang fr
    --synthetic en made.en fr mono.fr --set synthetic_ratio=2 -o model
    """
    from umtkit.data.texts import Bitexts
    from umtkit.training.pretrained_rounds import fine_tune
    from umtkit.training.pretrained_settings import PretrainedSettings
    from umtkit.training.supervised import SupervisedSettings, train_supervised

    settings = options.settled(
        PretrainedSettings() if pretrained else SupervisedSettings(), preset, None, overrides
    )
    if {len(tgt), len(src_lang), len(tgt_lang)} != {len(src)}:
        raise SettingError("give --src, --tgt, --src-lang and --tgt-lang once for each corpus")
    if {len(src_held_out), len(tgt_held_out)} not in ({0}, {len(src)}):
        raise SettingError("give --src-held-out and --tgt-held-out once for each corpus, or never")
    real = list(zip(src_lang, src, tgt_lang, tgt, strict=True))
    held_out = list(zip(src_lang, src_held_out, tgt_lang, tgt_held_out, strict=False))
    pairs = Bitexts.read(real, held_out, synthetic, choices["seed"])
    if isinstance(settings, SupervisedSettings):
        train_supervised(pairs, settings, output, **choices)
    elif pretrained and isinstance(settings, PretrainedSettings):
        unused = {name: choices.pop(name) for name in ("vocabulary", "model")}
        options.refuse_with_encoder(**unused, synthetic=synthetic)
        fine_tune(pairs, pretrained, settings, output, **choices)


@click.command("train-dual")
@options.texts
@options.parallel_files
@options.path_option("--model", required=True, folder=True, help="Network to go on from.")
@options.path_option("--src-lm", required=True, help="First language's ARPA file or neural model.")
@options.path_option("--tgt-lm", required=True, help="The same of the second language.")
@options.preset
@settings_of("training.dual:DualSettings")
@options.neural_run
def train_dual_command(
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
