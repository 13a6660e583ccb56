"""`umt bundle`."""

from pathlib import Path
from typing import Any

import click

from umtkit.cli import options


@click.command("bundle")
@click.argument("model", type=options.PATH, metavar="DIR")
@options.languages
@click.option("--lowercase", is_flag=True, help="The model was trained on lower-cased tokens.")
@options.path_option("--src-truecaser", help="Truecaser of the first language.")
@options.path_option("--tgt-truecaser", help="Truecaser of the second language.")
@options.files_by_language(
    "--truecaser", help="Truecaser of a further language of a multilingual model."
)
@options.path_option("--src-subwords", help="Subword model of the first language.")
@options.path_option("--tgt-subwords", help="Subword model of the second language.")
@options.language_models
@options.beam
@options.folder_output
def command(model: Path, lowercase: bool, beam: int, output: Path, **sides: Any) -> None:
    """Make a model folder that translates raw text.

    DIR is a trained model, or an alignment folder for word-by-word translation. Only the latter
    takes language models.

    Example: umt bundle phrase --src-lang en --tgt-lang fr --lowercase -o model
    """
    from umtkit.decoding.bundle import bundle

    languages, truecasers, subwords, lms = (
        (sides[f"src_{name}"], sides[f"tgt_{name}"])
        for name in ("lang", "truecaser", "subwords", "lm")
    )
    more = dict(sides["truecaser"])
    bundle(model, languages, lowercase, truecasers, subwords, lms, beam, more).save(output)
