"""`umt evaluate`."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.encoding import encoding_of
from umtkit.cli.repeats import RefusingRepeats
from umtkit.evaluation.table import shown
from umtkit.files import write_json, write_lines


@click.command("evaluate", cls=RefusingRepeats)
@options.path_option("--hyp", help="Translations, as raw text.")
@options.path_option(
    "--ref", multiple=True, help="References, as raw text or SGML. Repeat for several."
)
@options.path_option("--baseline", help="Other translations, to compare by paired bootstrap.")
@options.path_option(
    "--other-language",
    "others",
    multiple=True,
    help="Text of a language that --hyp must not be in, such as its source: adds wrong_language.",
)
@click.option("--lang", help="Their language: adds the papers' BLEU on Moses tokens.")
@click.option("--cased", is_flag=True, help="Do not lower-case those tokens.")
@options.path_option("--lexicon", help="A lexicon to score, in place of translations.")
@options.path_option("--dictionary", help="The right word pairs.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON.")
@encoding_of("the references or the dictionary", "ref dictionary")
@options.seed
@options.text_output
def command(
    hyp: Path | None,
    ref: tuple[Path, ...],
    baseline: Path | None,
    others: tuple[Path, ...],
    lang: str | None,
    cased: bool,
    lexicon: Path | None,
    dictionary: Path | None,
    as_json: bool,
    seed: int,
    output: Path,
) -> None:
    """Score translations, or a lexicon.

    Example: umt evaluate --hyp output.en --ref test.en --lang en
    """
    if hyp and ref and not (lexicon or dictionary):
        from umtkit.evaluation.bleu import score_files

        scores = score_files(hyp, ref, lang, cased, baseline, seed, others)
    elif lexicon and dictionary and not (hyp or ref or baseline or others):
        from umtkit.alignment.files.lexicon import read_lexicon
        from umtkit.evaluation.precision import word_precision

        scores = word_precision(read_lexicon(lexicon), read_lexicon(dictionary))
    else:
        raise click.UsageError("give --hyp and --ref, or --lexicon and --dictionary")
    if as_json:
        write_json(output, scores)
    else:
        write_lines(output, (f"{name:<24} {shown(name, value)}" for name, value in scores.items()))
