"""The command `umt run`, which trains a model from raw text through all the stages."""

import shlex
from pathlib import Path
from typing import Any

import click

from umtkit.cli import options
from umtkit.cli.options import RefusingRepeats
from umtkit.pipeline.variables import FILE, FOLDER, TEXTS, VARIABLES, option_of

_FIRST = ("src", "tgt", "src_lang", "tgt_lang")
_TAKING_SEVERAL = ("--src", "--tgt", "--pairs", "--rules")


def _option(key: str) -> options.Decorator:
    kind, meaning, default = VARIABLES[key]
    if not kind:
        return click.option(option_of(key), is_flag=True, help=meaning)
    taking: dict[str, Any] = {"metavar": kind, "type": str, "default": default or None}
    if kind in (TEXTS, FILE, FOLDER):
        taking |= {"type": options.PATH, "multiple": kind == TEXTS}
    return click.option(option_of(key), help=meaning, **taking)


def _print_rules(context: click.Context, _option: click.Parameter, words: tuple[str, ...]) -> None:
    if words and not context.resilient_parsing:
        from umtkit.pipeline.makefile import print_rules

        print_rules(words[0], dict(word.partition("=")[::2] for word in words[1:]))
        context.exit()


class _TakingSeveral(RefusingRepeats):
    """A command that reads `--src a b`, as a shell's `*` gives it, as `--src a --src b`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled: list[str] = []
        for word in args:
            follows = len(spelled) > 1 and spelled[-2] in _TAKING_SEVERAL and word[:1] != "-"
            spelled += [spelled[-2], word] if follows else [word]
        return super().parse_args(ctx, spelled)


@click.command("run", cls=_TakingSeveral)
@options.stacked(*map(_option, _FIRST))
@options.path_option(
    "-o", "--output", "work", required=True, folder=True, help="Folder to work in."
)
@click.option("-v", "--verbose", is_flag=True, help="Show each command, and all that it logs.")
@options.stacked(*(_option(key) for key in VARIABLES if key not in _FIRST))
@click.option(
    "--rules",
    metavar="RECIPE NAME=VALUE...",
    multiple=True,
    is_eager=True,
    expose_value=False,
    callback=_print_rules,
    help="Only print a recipe's stale stages, as rules for Make.",
)
def run_command(work: Path, verbose: bool, **variables: Any) -> None:
    """Train a model on two raw texts, from start to end.

    With sentence pairs, either text may be left out. It leaves the model in DIR/model, and
    DIR/report.html. Run again, it goes on from where it stopped, and redoes only what has changed.

    Example: umt run --src english.txt --tgt swahili.txt --src-lang en --tgt-lang sw -o work
    """
    from umtkit.decoding.card import CARD
    from umtkit.files import read_lines
    from umtkit.pipeline.runner import run_stages

    run_stages(work, variables, verbose)
    call = ["umt", "translate", "--model", str(work / "model")]
    call += ["--from", variables["src_lang"], "--to", variables["tgt_lang"]]
    click.echo("\n".join(read_lines(work / "model" / CARD)))
    click.echo(f"\nThe report is {work / 'report.html'}. To translate a file, or what you type:")
    click.echo(f"  {shlex.join(call)} [FILE]")
