"""The options `--set` and `--list-settings`."""

import textwrap
from collections.abc import Iterator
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
        given = context.params
        other = next((name for name in others if given.get(name)), "")
        found = resolve_name(f"umtkit.{others.get(other, place)}")
        small = "size" in given and options.is_small(given["size"], given["device"])
        changes = given.get("preset"), given.get("plan"), given["overrides"]
        is_plain = not any(changes) and not other
        if isinstance(found, dict):
            names = found if is_plain else [given["method"]]
            tables = {f"# --method {name}": found[name].defaults for name in names}
        else:
            tables = {"": found if isinstance(found, Settings) else found()}
        for option in others if is_plain else ():
            tables[f"# --{option}"] = resolve_name(f"umtkit.{others[option]}")()
        settled = (options.settled(own, *changes, small, other) for own in tables.values())
        texts = ([title, *_table(own)] for title, own in zip(tables, settled, strict=True))
        click.echo("\n\n".join("\n".join(filter(None, lines)) for lines in texts))
        context.exit()

    return options.stacked(
        click.option(
            "--set",
            "overrides",
            multiple=True,
            is_eager=True,
            metavar="KEY=VALUE",
            help="Change one setting.",
        ),
        click.option(
            "--list-settings",
            is_flag=True,
            # Click reads it after the eager options, and before it misses a required one.
            expose_value=False,
            callback=show,
            help="List the settings, as the other options make them.",
        ),
    )
