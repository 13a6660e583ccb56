"""`umt translate`."""

from functools import partial
from pathlib import Path

import click

from umtkit.cli import options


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
    "--shard",
    type=(options.POSITIVE, options.POSITIVE),
    metavar="K N",
    help="Only the Kth of N runs of lines. The outputs, joined in order, are the whole.",
)
@options.threads
@options.device
@options.text_output
def command(
    text: Path,
    folders: tuple[Path, ...],
    source: str,
    target: str,
    via: tuple[str, ...],
    beam: int | None,
    sample: bool,
    seed: int,
    tokens: bool,
    shard: tuple[int, int] | None,
    device: str,
    output: Path,
) -> None:
    """Translate raw text, one line for each line.

    Names, numbers, symbols, URLs, placeholders and tags are carried across. In a pipe or at a
    prompt, each line is answered at once. To pivot, give --model for each step in order, or one
    multilingual model and --via.

    Example: echo "Un chien court." | umt translate --model model --from fr --to en
    """
    from umtkit.data.splits import shard_of
    from umtkit.decoding.model import Model
    from umtkit.decoding.pivot import route, translator_along
    from umtkit.errors import SettingError
    from umtkit.files import rereader, write_lines
    from umtkit.runtime.progress import log
    from umtkit.runtime.streams import answered
    from umtkit.text.sgml import read_text

    if sample and beam:
        raise SettingError("--sample has no beam; give one of --sample and --beam")
    if tokens and len(folders) > 1:
        raise SettingError("each model has its own tokens; leave --tokens out of a chain")
    read = partial(read_text, allow_empty=True)
    lines = shard_of(rereader(read, text), *shard) if shard else read(text)
    models = [Model.load(folder, device) for folder in folders]
    hops = route([models[0].for_tokens()] if tokens else models, source, target, via)
    translate = translator_along(hops, beam, seed if sample else None)
    for folder, model in dict(zip(folders, models, strict=True)).items():
        if model.card.warning:
            log.warning("umt: warning: %s: %s", folder, model.card.warning)
    write_lines(output, answered(translate, lines, text, repeatable=sample), promptly=True)
    if not (tokens or models[0].preprocessing):
        log.warning("%s read and wrote tokens: for raw text, run 'umt bundle' on it", folders[0])
