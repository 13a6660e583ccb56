"""The command `umt completion`, which prints a shell's completion script."""

import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion_command(context: click.Context, shell: str) -> None:
    """Print a script that completes commands and options.

    Example: umt completion bash >> ~/.bashrc
    """
    if completion := get_completion_class(shell):
        click.echo(completion(context.find_root().command, {}, "umt", "_UMT_COMPLETE").source())
