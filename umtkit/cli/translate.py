"""The commands that translate, with a model or word by word."""

from collections.abc import Iterable
from functools import partial
from itertools import chain, islice
from pathlib import Path

import click

from umtkit.cli import options
from umtkit.documents.formats import TEXT, TRANSLATED, format_at, plain_lines
from umtkit.errors import SettingError


def _lines(text: Path, shard: tuple[int, int] | None, is_unsure: bool) -> tuple[Iterable[str], int]:
    """Give the lines to translate, all or one shard, and the number of the first."""
    from umtkit.data.splits import shard_of
    from umtkit.files import read_lines, rereader
    from umtkit.text.sgml import text_in

    def read(path: Path) -> Iterable[str]:
        lines = read_lines(path, allow_empty=True)
        return text_in(plain_lines(lines, path) if is_unsure else lines, path)

    if not shard:
        return read(text), 0
    again = rereader(read, text)
    numbered = shard_of(lambda: enumerate(again()), *shard)
    first = list(islice(numbered, 1))
    return (line for _, line in chain(first, numbered)), first[0][0] if first else 0


@click.command("translate")
@options.text_input
@options.path_option(
    "--model", "folders", required=True, multiple=True, folder=True, help="Several form a chain."
)
@click.option("--from", "source", required=True, help="Language of the input.")
@click.option("--to", "target", required=True, help="Language to write.")
@click.option("--via", multiple=True, help="Language to pass through on the way.")
@click.option("--beam", type=options.BEAM, help="Beam size; 1 is greedy.  [default: the model's]")
@click.option("--sample", is_flag=True, help="Draw a network's words by their probabilities.")
@options.seed
@click.option("--tokens", is_flag=True, help="Read and write the model's own tokens.")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["auto", TEXT, *TRANSLATED]),
    default="auto",
    help="Of the input; auto goes by its suffix, or by how it starts.",
)
@options.path_option("--glossary", help="Terms, each with the translation that it must get.")
@click.option("--n-best", type=click.IntRange(1, 200), help="Scored translations of each line.")
@click.option("--json", "as_json", is_flag=True, help="A JSON line for each, with confidences.")
@click.option(
    "--shard",
    type=(options.POSITIVE, options.POSITIVE),
    metavar="K N",
    help="Only the Kth of N runs of lines. The outputs, joined in order, are the whole.",
)
@options.threads
@options.device
@options.text_output
def translate_command(
    text: Path,
    folders: tuple[Path, ...],
    source: str,
    target: str,
    via: tuple[str, ...],
    beam: int | None,
    sample: bool,
    seed: int,
    tokens: bool,
    kind: str,
    glossary: Path | None,
    n_best: int | None,
    as_json: bool,
    shard: tuple[int, int] | None,
    device: str,
    output: Path,
) -> None:
    """Translate raw text, one line for each line, or a document.

    Names, numbers, symbols, URLs, placeholders and tags are carried across. In a pipe or at a
    prompt, each line is answered at once. To pivot, give --model for each step in order, or one
    multilingual model and --via. Without --json, --n-best writes Moses' format.

    Example: echo "Un chien court." | umt translate --model model --from fr --to en
    """
    from umtkit.decoding.documents.formats import for_documents
    from umtkit.decoding.doubts.doubter import Doubter
    from umtkit.decoding.model import Model
    from umtkit.decoding.pivot import route, translator_along
    from umtkit.documents.document import Document
    from umtkit.files import write_bytes, write_lines
    from umtkit.lexicon.dictionary import read_glossary
    from umtkit.runtime.progress import in_a_recipe, log
    from umtkit.runtime.streams import answered

    is_unsure = kind == "auto" and not tokens
    kind = format_at(text, (source, target)) if is_unsure else kind.replace("auto", TEXT)
    doubts = "--json" if as_json else "--n-best" if n_best else ""
    if sample and beam:
        raise SettingError("--sample has no beam; give one of --sample and --beam")
    if tokens and len(folders) > 1:
        raise SettingError("each model has its own tokens; leave --tokens out of a chain")
    if doubts and (sample or via or len(folders) > 1):
        raise SettingError(f"{doubts} is for one model's search; leave out --sample or the pivot")
    if kind != TEXT and (option := doubts or (shard and "--shard") or (tokens and "--tokens")):
        raise SettingError(f"{option} is for lines, not {kind}; leave it out, or add --format text")
    document = Document.read(text, kind) if kind != TEXT else None
    lines, first = _lines(text, shard, is_unsure)
    models = [Model.load(folder, device) for folder in folders]
    hops = route([models[0].for_tokens()] if tokens else models, source, target, via)
    words = [hops[0].model.words(source), hops[-1].model.words(target)]
    terms = read_glossary(glossary, (source, target), words) if glossary else {}
    for folder, model in dict(zip(folders, models, strict=True)).items():
        if model.card.warning and not in_a_recipe():  # a recipe gives its own verdict at its end
            log.warning("umt: warning: %s: %s", folder, model.card.warning)
    if doubts:
        doubter = partial(Doubter(*hops[0], beam, terms), n_best=n_best or 1)
        found = enumerate(answered(doubter, lines, text), first)
        results = (line for n, own in found for line in own.lines(n, as_json))
        write_lines(output, results, promptly=True)
    else:
        translate = translator_along(hops, beam, seed if sample else None, terms)
        if document:
            write_bytes(output, document.translated(for_documents(translate), target))
        else:
            write_lines(output, answered(translate, lines, text, repeatable=sample), promptly=True)
    if not (tokens or models[0].preprocessing):
        log.warning("%s read and wrote tokens: for raw text, run 'umt bundle' on it", folders[0])


@click.command("word-translate")
@options.text_input
@options.path_option("--lexicon", help="Rows of word, translation and perhaps score.")
@click.option(
    "--vectors", type=options.PATH, nargs=2, metavar="FROM TO", help="Vectors in one space."
)
@options.path_option("--phrases", help="A phrase table in Moses' format; it needs --lm.")
@options.retrieval
@options.path_option("--lm", help="ARPA model: choose words in context, and reorder them.")
@options.beam
@options.threads
@options.text_output
def word_translate_command(
    text: Path,
    lexicon: Path | None,
    vectors: tuple[Path, Path] | None,
    phrases: Path | None,
    retrieval: str,
    lm: Path | None,
    beam: int,
    output: Path,
) -> None:
    """Translate tokens word by word, or by a phrase table.

    Unknown words are copied.

    Example: umt word-translate --lexicon aligned/src-tgt.tsv en.tok
    """
    from umtkit.alignment.folder import lexicon_from_vectors
    from umtkit.decoding.systems import Translator
    from umtkit.decoding.word import word_translator
    from umtkit.files import plain_tokens, read_lines, write_lines
    from umtkit.lexicon.files import read_lexicon
    from umtkit.phrase.system import PhraseTranslator
    from umtkit.phrase.table import read_moses
    from umtkit.runtime.streams import answered
    from umtkit.statistical.arpa import read_arpa

    if sum(map(bool, (lexicon, vectors, phrases))) != 1 or (phrases and not lm):
        raise click.UsageError("give one of --lexicon, --vectors, and --phrases with --lm")
    model = read_arpa(lm) if lm else None
    translator: Translator
    if phrases and model:
        translator = PhraseTranslator.by_table(
            *read_moses(phrases, model.by_frequency()), model, beam
        )
    elif vectors:
        translator = word_translator(lexicon_from_vectors(*vectors, retrieval), model, beam)
    elif lexicon:
        translator = word_translator(read_lexicon(lexicon), model, beam)
    outputs = answered(
        translator.translate, map(plain_tokens, read_lines(text, allow_empty=True)), text
    )
    write_lines(output, map(" ".join, outputs), promptly=True)
