"""The `umt` group, which finds each command and reports its errors.

It turns every error that a user can act on into one line and an exit status.
"""

import gc
import logging
import os
import re
import signal
import sys
import textwrap
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from umtkit.cli.guard import guarded
from umtkit.errors import UmtError, is_out_of_memory
from umtkit.runtime.progress import WATCHED, Telling, tell
from umtkit.runtime.stopping import on_sigterm
from umtkit.version import __version__

# The command `a-b` is the function `a_b_command` of its module.
_MODULES = {
    "run": "run",
    "translate": "translate word-translate",
    "corpora": "download synthesize tidy pairs clean split leaks check",
    "tokens": "tokenize bpe sift train-truecaser hold-out",
    "words": "embed align induce map-vectors verdict",
    "training": "train-lm plan train-phrase train-reranker",
    "networks": "train-dae backtranslate train train-dual",
    "models": "bundle select card export",
    "scores": "evaluate scores samples report",
    "speaker": "ask teach serve",
    "completion": "completion",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}
_SECTIONS = {
    "Main commands": "run translate",
    "The eight stages, in their order": (
        "tokenize bpe embed align word-translate train-dae backtranslate evaluate"
    ),
    "With a speaker": "ask teach serve",
    "Text": "download synthesize tidy pairs clean split sift train-truecaser hold-out leaks check",
    "Words": "induce map-vectors verdict",
    "Training": "train-lm plan train-phrase train train-dual train-reranker",
    "Models and scores": "card report bundle select export scores samples",
    "For shells": "completion",
}
SECTIONS = {title: names.split() for title, names in _SECTIONS.items()}
COMMANDS = tuple(name for names in SECTIONS.values() for name in names)


def _with_example(command: click.Command) -> click.Command:
    """Move a help text's example to the end, wrapped so that it can be pasted into a shell."""
    command.help, found, example = (command.help or "").partition("Example:")
    if found:
        words = re.sub(r" (?!-)", "\0", " ".join(example.split()))  # lines break before options
        lines = textwrap.wrap(
            words, 72, subsequent_indent="  ", break_on_hyphens=False, break_long_words=False
        )
        command.epilog = "\b\nExample:\n  " + " \\\n  ".join(lines).replace("\0", " ")
    for subcommand in getattr(command, "commands", {}).values():
        _with_example(subcommand)
    return command


@cache
def _command(name: str) -> click.Command:
    module = import_module(f"umtkit.cli.{_HOMES[name]}")
    return guarded(_with_example(getattr(module, f"{name.replace('-', '_')}_command")))


class Group(click.Group):
    """A Click group that imports a command only when it is needed, and reports errors briefly."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        """Give the commands' names in the order of the help's sections."""
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        """Import a command and put its guards around it, or give None for an unknown name."""
        return _command(name) if name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands in sections, and wrap the descriptions that Click would cut short."""
        width = max(map(len, COMMANDS))
        for title, names in SECTIONS.items():
            firsts = ((_command(name).help or "").strip().partition("\n")[0] for name in names)
            with formatter.section(title):
                formatter.write_dl(
                    [(n.ljust(width), f) for n, f in zip(names, firsts, strict=True)]
                )

    def invoke(self, ctx: click.Context) -> Any:
        """Run a command, and turn an error that a user can act on into one line and a status."""
        try:
            return super().invoke(ctx)
        except UmtError as error:
            message, status = str(error), error.exit_status
        except click.UsageError as error:
            tell(error=error.format_message())
            raise
        except BrokenPipeError:
            raise  # Click leaves quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, status = f"{place}{error.strerror or error}; check the path and the disk", 1
        except (MemoryError, RuntimeError) as error:
            if not is_out_of_memory(error):
                raise
            remedy = "free some, or use less text, fewer words or a smaller network"
            message, status = f"out of memory; {remedy}", 1
        except KeyboardInterrupt:
            message, status = "interrupted", 128 + signal.SIGINT
        message = " ".join(message.splitlines())
        if os.environ.get(WATCHED):
            tell(error=message)
        else:
            click.echo(f"umt: error: {message}", err=True)
        sys.exit(status)


@click.group(
    cls=Group, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="umt")
@click.option("-q", "--quiet", is_flag=True, help="Log only warnings and errors.")
@click.option(
    "--journal",
    envvar="UMT_JOURNAL",
    show_envvar=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add the command, its versions and its cost to this file.",
)
@click.pass_context
def umt(context: click.Context, quiet: bool, journal: Path | None) -> None:
    """Learn to translate between two languages from monolingual text alone.

    Exit status: 0 done, 1 bad input, 2 bad usage, 3 the method failed on this data.

    Example: umt run --src english.txt --tgt swahili.txt --src-lang en --tgt-lang sw -o work
    """
    context.meta["journal"] = journal
    log = logging.getLogger("umtkit")
    log.handlers = [Telling() if os.environ.get(WATCHED) else logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    signal.signal(signal.SIGTERM, on_sigterm)
    # Stages hold millions of sentences and entries, which the collector would walk again and again.
    gc.set_threshold(200_000, 20, 100)


_with_example(umt)
