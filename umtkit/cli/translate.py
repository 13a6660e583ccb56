"""`umt translate`."""

from pathlib import Path

import click

from umtkit.cli import options


@click.command("translate")
@options.text_input
@options.path_option("--model", required=True, folder=True, help="Model folder.")
@click.option("--from", "source", required=True, help="Language of the input.")
@click.option("--to", "target", required=True, help="Language to write.")
@click.option("--beam", type=options.BEAM, help="Beam size; 1 is greedy.  [default: the model's]")
@click.option("--sample", is_flag=True, help="Draw a network's words by their probabilities.")
@options.seed
@click.option("--tokens", is_flag=True, help="Read and write the model's own tokens.")
@options.threads
@options.device
@options.text_output
def command(
    text: Path,
    model: Path,
    source: str,
    target: str,
    beam: int | None,
    sample: bool,
    seed: int,
    tokens: bool,
    device: str,
    output: Path,
) -> None:
    """Translate raw text, one line for each line.

    Example: echo "Un chien court." | umt translate --model model --from fr --to en
    """
    from umtkit.decoding.model import Model
    from umtkit.errors import SettingError
    from umtkit.files import write_lines
    from umtkit.progress import log, progress
    from umtkit.text.sgml import read_text

    if sample and beam:
        raise SettingError("--sample has no beam; give one of --sample and --beam")
    loaded = Model.load(model, device)
    loaded = loaded.for_tokens() if tokens else loaded
    job = progress(read_text(text), "lines"), source, target
    write_lines(output, loaded.sample(*job, seed) if sample else loaded.translate(*job, beam))
    if not (tokens or loaded.preprocessing):
        log.warning("%s read and wrote tokens: for raw text, run 'umt bundle' on it", model)
