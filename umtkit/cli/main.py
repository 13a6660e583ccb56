"""The `umt` group. It turns every error that a user can act on into one line and a status."""

import logging
import signal
import sys
from importlib import import_module
from typing import Any

import click

from umtkit import __version__
from umtkit.errors import UmtError
from umtkit.stopping import on_sigterm

# In the order of the pipeline. Each is the function `command` of the module of its name.
COMMANDS = (
    *("download", "synthesize", "clean", "split", "hold-out"),
    *("tokenize", "train-truecaser", "bpe"),
    *("embed", "align", "map-vectors", "induce", "verdict", "train-lm", "word-translate"),
    *("plan", "train-phrase", "train-dae", "backtranslate", "train", "train-dual"),
    "train-reranker",
    *("bundle", "select", "translate", "export", "evaluate", "scores", "samples"),
)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        return import_module(f"umtkit.cli.{name.replace('-', '_')}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UmtError as error:
            message, status = str(error), error.exit_status
        except BrokenPipeError:
            raise  # Click leaves quietly
        except OSError as error:
            place = f"{error.filename}: " if error.filename else ""
            message, status = f"{place}{error.strerror or error}; check the path and the disk", 1
        except MemoryError:
            message, status = "out of memory; use less text or fewer words", 1
        except KeyboardInterrupt:
            message, status = "interrupted", 128 + signal.SIGINT
        click.echo(f"umt: error: {' '.join(message.splitlines())}", err=True)
        sys.exit(status)


@click.group(
    cls=Group, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, prog_name="umt")
@click.option("-q", "--quiet", is_flag=True, help="Log only warnings and errors.")
def umt(quiet: bool) -> None:
    """Learn to translate between two languages from monolingual text alone.

    Exit status: 0 done, 1 bad input, 2 bad usage, 3 the method failed on this data.
    """
    log = logging.getLogger("umtkit")
    log.handlers = [logging.StreamHandler()]
    log.propagate = False
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    signal.signal(signal.SIGTERM, on_sigterm)
