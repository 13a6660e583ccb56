"""The commands that score translations and show the results."""

from pathlib import Path

import click

from umtkit.cli import options
from umtkit.cli.options import RefusingRepeats, encoding_of
from umtkit.evaluation.table import collect_scores, score_table, shown, with_means
from umtkit.files import write_json, write_lines
from umtkit.runtime.staging import STANDARD_STREAM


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
def evaluate_command(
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
        from umtkit.evaluation.precision import word_precision
        from umtkit.lexicon.files import read_lexicon

        scores = word_precision(read_lexicon(lexicon), read_lexicon(dictionary))
    else:
        raise click.UsageError("give --hyp and --ref, or --lexicon and --dictionary")
    if as_json:
        write_json(output, scores)
    else:
        write_lines(output, (f"{name:<24} {shown(name, value)}" for name, value in scores.items()))


@click.command("scores")
@click.argument(
    "files", type=options.PATH, nargs=-1, required=True, metavar="STAGE/DIRECTION.json..."
)
@click.option("--mean", is_flag=True, help="Take all the runs for seeds of one system.")
@options.path_option("--card", help="DIR/card.json of the stage 'final': adds that record.")
@options.output_option(help="Also write them to one JSON file.")
def scores_command(
    files: tuple[Path, ...], mean: bool, card: Path | None, output: Path | None
) -> None:
    """Print the scores of several stages or runs as a table.

    Runs in folders such as seed1 and seed2 also get their mean and standard deviation.

    Example: umt scores test/word/fr-en.json test/phrase/fr-en.json -o scores.json
    """
    scores = with_means(collect_scores(files), mean)
    if card:
        from umtkit.report.model_card import Described, with_record

        scores = with_record(scores, Described.read(card.parent).card)
    write_lines(STANDARD_STREAM, score_table(scores))
    if output:
        write_json(output, scores)


@click.command("samples")
@click.argument("files", type=options.PATH, nargs=-1, required=True, metavar="STAGE/FILE...")
@options.path_option("--source", required=True, help="The text that was translated.")
@options.path_option("--ref", help="Its references.")
@click.option("--lines", type=options.POSITIVE, default=3, help="How many, from the top.")
@encoding_of("the source and the references", "source ref")
@options.text_output
def samples_command(
    files: tuple[Path, ...], source: Path, ref: Path | None, lines: int, output: Path
) -> None:
    """Print the same sentences as each stage translated them.

    Example: umt samples --source test.fr test/word/fr-en.txt test/phrase/fr-en.txt
    """
    from umtkit.evaluation.table import sample_table

    write_lines(output, sample_table(source, files, ref, lines))


@click.command("report")
@click.argument("work", type=options.PATH)
@options.threads
@options.text_output
def report_command(work: Path, output: Path) -> None:
    """Show a recipe's work folder, or a trainer's, as one HTML page.

    The recipe or the trainer may still be running.

    Example: umt report work/en-fr -o report.html
    """
    from umtkit.report.page import page_of

    write_lines(output, [page_of(work)])
