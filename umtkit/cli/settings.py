"""The options `--set` and `--list-settings`."""

import textwrap
from collections.abc import Callable, Iterator
from pkgutil import resolve_name

import click

from umtkit.cli import options
from umtkit.config import Settings, listed

_WIDTH = 100


def _table(settings: Settings) -> Iterator[str]:
    rows = {f"{key}={value}": meaning for key, value, meaning in listed(settings)}
    indent = min(40, max(map(len, rows)) + 2)
    for entry, meaning in rows.items():
        lines = textwrap.wrap(meaning, _WIDTH - indent)
        yield entry if len(entry) > indent - 2 else entry.ljust(indent) + lines.pop(0)
        yield from (" " * indent + line for line in lines)


def settings_of(place: str, **others: str) -> options.Decorator:
    """`place` is `module:name` of the defaults, their class, or a table of methods with defaults.

    It is imported only for the list, since it may need PyTorch. `others` has the settings that
    take its place when an option is given.
    """

    def show(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
        if not wanted or context.resilient_parsing:
            return
        found: Callable[[], Settings] | Settings | dict = resolve_name(f"umtkit.{place}")
        if isinstance(found, dict):
            for name, method in found.items():
                click.echo("\n".join([f"# --method {name}", *_table(method.defaults), ""]))
        else:
            click.echo("\n".join(_table(found if isinstance(found, Settings) else found())))
        for option, other in others.items():
            rows = _table(resolve_name(f"umtkit.{other}")())
            click.echo("\n".join(["", f"# --{option}", *rows]))
        context.exit()

    return options.stacked(
        click.option(
            "--set", "overrides", multiple=True, metavar="KEY=VALUE", help="Change one setting."
        ),
        click.option(
            "--list-settings",
            is_flag=True,
            is_eager=True,
            expose_value=False,
            callback=show,
            help="List the settings, with their defaults and meanings.",
        ),
    )
