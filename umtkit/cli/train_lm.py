"""`umt train-lm`."""

from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.settings import settings_of
from umtkit.runtime.staging import STANDARD_STREAM


@click.command("train-lm")
@options.text_input
@click.option("--order", type=click.IntRange(1, 10), default=4, help="Length of the n-grams.")
@click.option(
    "--max-ngrams", type=options.POSITIVE, help="Keep the most frequent.  [default: 5000000]"
)
@click.option("--classes", type=click.IntRange(2, 1000), help="Learn this many word classes.")
@options.path_option("--classes-output", help="Where to write each word's class.")
@click.option("--neural", is_flag=True, help="Train a network, and write it to the folder -o.")
@settings_of("training.language_model:LanguageModelSettings")
@options.seed
@options.threads
@options.device
@options.text_output
def command(
    text: Path,
    order: int,
    max_ngrams: int | None,
    classes: int | None,
    classes_output: Path | None,
    neural: bool,
    overrides: tuple[str, ...],
    output: Path,
    **choices: Any,
) -> None:
    """Estimate a Kneser-Ney n-gram model, as ARPA, or train a neural one.

    With --classes, the n-grams are of the classes in place of the words. Only train-dual takes a
    neural model.

    Example: umt train-lm fr.tok -o fr.arpa
    """
    if neural:
        from umtkit.training.language_model import LanguageModelSettings, train_language_model

        if classes or classes_output or output == STANDARD_STREAM:
            raise click.UsageError("--neural needs -o DIR, and takes no classes")
        settings = options.settled(LanguageModelSettings(), None, None, overrides)
        train_language_model(text, settings, output, **choices)
    elif overrides:
        raise click.UsageError("--set needs --neural")
    else:
        _write_ngrams(text, order, max_ngrams, classes, classes_output, output)


def _write_ngrams(
    text: Path,
    order: int,
    max_ngrams: int | None,
    classes: int | None,
    classes_output: Path | None,
    output: Path,
) -> None:
    from umtkit.data.corpus import Corpus
    from umtkit.files import write_lines
    from umtkit.statistical.arpa import write_arpa
    from umtkit.statistical.classes import class_model
    from umtkit.statistical.kneser_ney import MAX_NGRAMS, estimate

    if (classes is None) != (classes_output is None):
        raise click.UsageError("--classes and --classes-output go together")
    corpus = Corpus.read(text)
    words = corpus.vocabulary.words
    if classes and classes_output:
        class_of, model = class_model(corpus, classes, order, max_ngrams or MAX_NGRAMS)
        write_lines(classes_output, map("{}\t{}".format, words, class_of))
    else:
        model = estimate(corpus.packed, words, order, max_ngrams or MAX_NGRAMS)
    write_arpa(output, model)
