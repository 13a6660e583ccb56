"""The commands that plan training, and train language models, phrase systems and rerankers."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from umtkit.cli import options
from umtkit.cli.options import settings_of
from umtkit.runtime.staging import STANDARD_STREAM

if TYPE_CHECKING:
    from umtkit.data.texts import Texts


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
def train_lm_command(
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


@click.command("plan")
@options.texts
@click.option(
    "--minutes", type=click.FloatRange(0, 1e6, min_open=True), help="Time for a whole recipe."
)
@click.option("--network/--no-network", default=True, help="Whether a network is to be trained.")
@click.option("--pretrained", metavar="NAME|DIR", help="The encoder that the recipe uses.")
@options.threads
@options.device
@options.text_output
def plan_command(
    texts: "Texts",
    minutes: float | None,
    network: bool,
    pretrained: str | None,
    device: str,
    output: Path,
) -> None:
    """Turn a corpus and a time budget into step counts.

    With --minutes it times this machine. Keep the plan, and the run can be repeated anywhere.

    Example: umt plan --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr --minutes 10
    """
    from umtkit.training.plan import make_plan, write_plan

    write_plan(output, make_plan(texts, network, minutes, device, pretrained))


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
def train_phrase_command(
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
    from umtkit.lexicon.verdict import Verdict
    from umtkit.training.phrase_rounds import PhraseSettings, train_phrase

    settings = options.settled(PhraseSettings(), preset, plan, overrides)
    # The texts change some defaults. Settle again, so that a value which the user gave wins even if
    # it equals the first default.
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


@click.command("train-reranker")
@options.texts
@options.path_option("--phrase", required=True, folder=True, help="Model from train-phrase.")
@options.path_option("--neural", required=True, folder=True, help="Model from backtranslate.")
@settings_of("decoding.reranked:RerankWeights")
@options.neural_run
def train_reranker_command(
    texts: "Texts",
    phrase: Path,
    neural: Path,
    overrides: tuple[str, ...],
    seed: int,
    device: str,
    output: Path,
) -> None:
    """Join a phrase system and a network into one model.

    Example: umt train-reranker --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    --phrase phrase --neural neural -o reranked
    """
    from umtkit.config import with_overrides
    from umtkit.decoding.card import Card
    from umtkit.decoding.model import Model, load_system
    from umtkit.decoding.reranked import RerankWeights
    from umtkit.training.reranking import train_reranker

    weights = with_overrides(RerankWeights(), overrides)
    systems = [load_system(folder, texts.languages, device) for folder in (phrase, neural)]
    system = train_reranker(systems[0], systems[1], texts, weights)
    card = Card.of(texts).with_verdict_in(phrase).with_inputs_of(phrase, neural)
    Model(texts.languages, system, card=card).save(output)
