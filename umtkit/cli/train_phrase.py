"""`umt train-phrase`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of

if TYPE_CHECKING:
    from umtkit.data.texts import Texts


@click.command("train-phrase")
@options.texts
@options.path_option("--lexicon", folder=True, help="Alignment folder to start from.")
@options.parallel_files
@options.dictionary
@options.encoder_vectors
@options.language_models
@options.presets
@settings_of("training.phrase_rounds:PhraseSettings")
@options.keep_going
@options.seed
@options.threads
@options.folder_output
def command(
    texts: "Texts",
    lexicon: Path | None,
    src_lm: Path | None,
    tgt_lm: Path | None,
    preset: str | None,
    plan: Path | None,
    src_subwords: Path | None,
    tgt_subwords: Path | None,
    src_vectors: Path | None,
    tgt_vectors: Path | None,
    overrides: tuple[str, ...],
    keep_going: bool,
    output: Path,
    **choices: Any,
) -> None:
    """Train a phrase-based system, with or without parallel text.

    Given parallel text, it needs no --lexicon.
    If the verdict is "failed", the folder is still written, and the exit status is 3.

    Example: umt train-phrase --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    --lexicon induced -o phrase
    """
    from umtkit.alignment.verdict.verdict import Verdict
    from umtkit.training.phrase_rounds import PhraseSettings, train_phrase

    settings = options.settled(PhraseSettings(), preset, plan, overrides)
    # Once more, so that a value which the user gave wins even if it is the default.
    settings = options.settled(settings.for_texts(texts), preset, plan, overrides)
    vectors = options.both("-vectors", src_vectors, tgt_vectors)
    train_phrase(
        texts,
        lexicon,
        settings,
        output,
        language_models=(src_lm, tgt_lm),
        subwords=(src_subwords, tgt_subwords),
        vectors=vectors,
        **choices,
    )
    Verdict.read(output).announce(output, keep_going)
