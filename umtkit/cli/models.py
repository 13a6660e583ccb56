"""The commands that make and describe model folders."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from umtkit.cli import options

if TYPE_CHECKING:
    from umtkit.data.texts import Texts
    from umtkit.decoding.model import Model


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
def bundle_command(model: Path, lowercase: bool, beam: int, output: Path, **sides: Any) -> None:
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


@click.command("select")
@click.argument("models", type=options.PATH, nargs=-1, required=True, metavar="DIR...")
@options.texts
@options.path_option("--verdict", help="From 'umt verdict', to stand for the model's own.")
@options.path_option("--answers", help="WORK/answers.tsv: teach the best model those.")
@options.neural_run
def select_command(
    models: tuple[Path, ...],
    texts: "Texts",
    verdict: Path | None,
    answers: Path | None,
    seed: int,
    device: str,
    output: Path,
) -> None:
    """Keep the best model, judged without parallel text.

    Example: umt select phrase neural --src en.tok --tgt fr.tok --src-lang en --tgt-lang fr
    -o model
    """
    from umtkit.evaluation.selection import select_model
    from umtkit.speaker.teaching import taught

    def improve(model: "Model") -> "Model":
        return taught(model, answers.parent, device) if answers else model

    select_model(models, texts, output, device, verdict, improve)


@click.command("card")
@click.argument("model", type=options.PATH, metavar="DIR")
@options.path_option("--scores", multiple=True, help="DIRECTION.json from 'umt evaluate'.")
@options.path_option("--copying", multiple=True, help="The same for the untranslated source.")
@options.path_option("--check", help="From 'umt check': the leaks that go with those scores.")
@click.option("--json", "as_json", is_flag=True, help="Write JSON, as for DIR/card.json.")
@options.text_output
def card_command(
    model: Path,
    scores: tuple[Path, ...],
    copying: tuple[Path, ...],
    check: Path | None,
    as_json: bool,
    output: Path,
) -> None:
    """Say what a model was trained on, and how good it is.

    With no --scores or --check, it shows the scores in DIR/card.json.

    Example: umt card model --scores test/final/fr-en.json
    """
    from umtkit.files import write_json, write_lines
    from umtkit.report.model_card import Described

    described = Described.read(model)
    if scores or check:
        described = described.tested(scores, copying, check)
    if as_json:
        write_json(output, described.record())
    else:
        write_lines(output, described.lines())


@click.command("export")
@options.path_option("--model", "folder", required=True, folder=True, help="Model folder.")
@click.option("--from", "source", required=True, help="Language of the input.")
@click.option("--to", "target", required=True, help="Language to write.")
@click.option("--moses", is_flag=True, help="Write a phrase table in Moses' text format.")
@options.output_option(required=True, help="Folder to write; with --moses, a file.")
def export_command(folder: Path, source: str, target: str, moses: bool, output: Path) -> None:
    """Write a Transformer for CTranslate2, or a phrase table for Moses.

    Example: umt export --model model --from fr --to en --moses -o fr-en.phrases.gz
    """
    from umtkit.decoding.model import Model

    model = Model.load(folder, "cpu")
    if moses:
        model.write_phrase_table(source, target, output)
    else:
        from umtkit.decoding.export import export_ctranslate2

        export_ctranslate2(model, source, target, output)
