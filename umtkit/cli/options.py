"""The options that several commands share, and the functions that read their values."""

import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from functools import wraps
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, TypeVar

import click

from umtkit.config import Settings, Some, listed, with_overrides, with_plan, with_preset
from umtkit.errors import SettingError
from umtkit.files import encoded
from umtkit.threads import Item, set_thread_count

if TYPE_CHECKING:
    from umtkit.data.texts import Parallel


# The option `--encoding`.


def _checked(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError) as error:
        remedy = "give one such as cp1252, utf-16 or gb18030"
        raise click.BadParameter(
            f"{name!r} is unknown; {remedy}", param_hint="--encoding"
        ) from error
    return name


def _paths(names: str, values: dict[str, Any]) -> list[Path]:
    given = (values[name] for name in names.split() if values[name])
    return [path for value in given for path in (value if isinstance(value, tuple) else [value])]


def encoding_of(what: str, *groups: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add `--encoding`, which names the encoding of a command's input files.

    Each of the `groups` lists parameters. An encoding with no file is for the first group that is
    given, and `what` says so in the help. It is never for all files, since those that umt wrote are
    UTF-8 and would be misread.
    """

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @click.option(
            "--encoding",
            "encodings",
            multiple=True,
            metavar="[FILE=]NAME",
            help=f"Of {what}, or of the file named.  [default: UTF-8]",
        )
        @wraps(command)
        def with_encodings(encodings: tuple[str, ...], **values: Any) -> None:
            usual = next(filter(None, (_paths(names, values) for names in groups)), [])
            files: dict[Path, str] = {}
            for file, _, name in sorted(given.rpartition("=") for given in encodings):
                files |= dict.fromkeys([Path(file)] if file else usual, _checked(name))
            with encoded(files):
                command(**values)

        return with_encodings

    return decorate


# Paths, texts, presets and other shared options.

Command = TypeVar("Command", bound=Callable[..., Any])
Decorator = Callable[[Command], Command]

# The library checks paths itself: a missing file is bad input, not bad usage.
PATH = click.Path(path_type=Path, readable=False)
POSITIVE = click.IntRange(min=1)
BEAM = click.IntRange(1, 1000)


def path_option(*names: str, help: str, folder: bool = False, **more: Any) -> Decorator:
    """Make an option that takes a path, shown in the help as FILE or DIR."""
    metavar = "DIR" if folder else "FILE"
    return click.option(*names, type=PATH, metavar=metavar, help=help, **more)


def output_option(**more: Any) -> Decorator:
    """Make the option `-o`, which names what a command writes.

    `cli/guard.py` knows an output by its name, and takes any other path for an input.
    """
    return path_option("-o", "--output", **more)


def files_by_language(name: str, help: str) -> Decorator:
    """Make an option that takes a language and a file, and may be repeated."""
    return click.option(name, type=(str, PATH), multiple=True, metavar="LANG FILE", help=help)


def stacked(*decorators: Decorator) -> Decorator:
    """Join decorators into one, as if they were written above each other in this order."""

    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


text_input = stacked(
    click.argument("text", type=PATH, default="-", metavar="[FILE]"), encoding_of("FILE", "text")
)
text_output = output_option(default="-", help="File to write; - is stdout.")
file_output = output_option(required=True, help="File to write.")
folder_output = output_option(required=True, folder=True, help="Folder to write.")
alignment_output = output_option(default="aligned", folder=True, help="Alignment folder to write.")
seed = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=1, help="Random seed.")
threads = click.option(
    "--threads",
    type=POSITIVE,
    expose_value=False,
    callback=lambda _context, _option, count: set_thread_count(count) if count else None,
    help="Cores to use.  [default: all that the process may use]",
)
keep_going = click.option("--keep-going", is_flag=True, help="Exit with 0 on a failed verdict too.")
retrieval = click.option(
    "--retrieval", type=click.Choice(["csls", "nearest"]), default="csls", help="For vectors."
)
# Options that change settings are eager, so that --list-settings has their values.
device = click.option(
    "--device", default="auto", is_eager=True, help="cpu, cuda, cuda:1 and so on."
)
neural_run = stacked(seed, threads, device, folder_output)
beam = click.option("--beam", type=BEAM, default=5, help="Beam size; 1 is greedy.")
preset = click.option(
    "--preset", metavar="NAME|FILE", is_eager=True, help="Built-in preset, or a TOML file."
)
presets = stacked(
    preset,
    path_option("--plan", is_eager=True, help="Sizes and step counts from 'umt plan'."),
)
size = click.option(
    "--size",
    type=click.Choice(["paper", "small", "auto"]),
    default="paper",
    is_eager=True,
    help="Of a paper's preset; auto is small on a CPU.",
)
token_files = stacked(
    path_option("--src", required=True, help="Tokens of the first language."),
    path_option("--tgt", required=True, help="Tokens of the second language."),
)
languages = stacked(
    click.option("--src-lang", required=True, help="Label of the first language."),
    click.option("--tgt-lang", required=True, help="Label of the second language."),
)
dictionary_languages = stacked(
    click.option("--src-lang", help="Label of the first language, for a dictionary's titles."),
    click.option("--tgt-lang", help="Label of the second language."),
)
language_models = stacked(
    path_option("--src-lm", help="ARPA model of the first language."),
    path_option("--tgt-lm", help="ARPA model of the second language."),
)
parallel_files = stacked(
    path_option("--src-parallel", help="Tokens of sentence pairs: the first language's side."),
    path_option("--tgt-parallel", help="Their other side, line for line."),
)
encoder_vectors = stacked(
    path_option("--src-vectors", help="The first language's, from 'umt embed --pretrained'."),
    path_option("--tgt-vectors", help="The second language's, from the same encoder."),
)
translating_encoder = click.option(
    "--pretrained",
    metavar="NAME|DIR",
    is_eager=True,
    help="Masked encoder to train, in place of a new network.",
)
PRETRAINED_SETTINGS = "training.pretrained_settings:PretrainedSettings"
dictionary = stacked(
    path_option("--dictionary", help="Word pairs that are known."),
    encoding_of("the dictionary", "dictionary"),
    path_option("--src-subwords", help="Model that cut --src, to cut the dictionary alike."),
    path_option("--tgt-subwords", help="The same for --tgt."),
)


def refuse_with_encoder(**given: object) -> None:
    """Refuse the options that are only for a network of our own, given beside `--pretrained`."""
    if names := [f"--{name.replace('_', '-')}" for name, value in given.items() if value]:
        raise SettingError(f"--pretrained is the whole network; leave out {', '.join(names)}")


def both(suffix: str, src: Item | None, tgt: Item | None) -> list[Item]:
    """Give the values of two options that go together, such as --src-lang and --tgt-lang."""
    if bool(src) != bool(tgt):
        raise SettingError(f"--src{suffix} and --tgt{suffix} go together; give both or neither")
    return [src, tgt] if src and tgt else []


def read_parallel(src: Path | None, tgt: Path | None) -> "Parallel":
    """Read the sentence pairs of `--src-parallel` and `--tgt-parallel`, if those are given."""
    from umtkit.data.texts import NO_PAIRS, Parallel

    sides = both("-parallel", src, tgt)
    return Parallel.read((sides[0], sides[1])) if sides else NO_PAIRS


def texts(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that name a trainer's two texts, and pass those on as `texts`.

    The texts include the pairs of `parallel_files`, if the command has those options.
    """

    @token_files
    @languages
    @path_option("--src-held-out", help="Other tokens, to choose by.  [default: a few of --src]")
    @path_option("--tgt-held-out", help="Other tokens, to choose by.  [default: a few of --tgt]")
    @wraps(command)
    def with_texts(**options: Any) -> None:
        from umtkit.data.texts import Texts

        def taken(suffix: str) -> tuple[Any, Any]:
            return options.pop(f"src{suffix}", None), options.pop(f"tgt{suffix}", None)

        seed, parallel = options.get("seed", 1), read_parallel(*taken("_parallel"))
        read = Texts.read(taken("_lang"), taken(""), taken("_held_out"), seed, parallel)
        command(texts=read, **options)

    return with_texts


def is_small(size: str, device: str) -> bool:
    """Say whether `--size` asks for a preset's small form, as `auto` does on a CPU."""
    from umtkit.runtime.devices import pick_device

    return pick_device(device).type == "cpu" if size == "auto" else size == "small"


def settled(
    defaults: Some,
    preset: str | None,
    plan: Path | None,
    overrides: tuple[str, ...],
    small: bool = False,
    table: str = "",
) -> Some:
    """Apply a preset, this command's `table` of a plan, and `--set` to defaults, in that order."""
    name = table or click.get_current_context().command.name or ""
    return with_overrides(with_plan(with_preset(defaults, preset, small), plan, name), overrides)


# The options `--set` and `--list-settings`.

_WIDTH = 100


def _table(settings: Settings) -> Iterator[str]:
    rows = {f"{key}={value}": meaning for key, value, meaning in listed(settings)}
    indent = min(40, max(map(len, rows)) + 2)
    for entry, meaning in rows.items():
        lines = textwrap.wrap(meaning, _WIDTH - indent)
        yield entry if len(entry) > indent - 2 else entry.ljust(indent) + lines.pop(0)
        yield from (" " * indent + line for line in lines)


def settings_of(place: str, **others: str) -> Decorator:
    """Add `--set` and `--list-settings` for the settings that `place` names.

    `place` is `module:name` of the defaults, their class, or a table of methods with defaults. It
    is imported only for the list, since it may need PyTorch. `others` has, by the name of an
    option, the settings that take its place when that option is given.
    """

    def show(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
        if not wanted or context.resilient_parsing:
            return
        given = context.params
        other = next((name for name in others if given.get(name)), "")
        found = resolve_name(f"umtkit.{others.get(other, place)}")
        small = "size" in given and is_small(given["size"], given["device"])
        changes = given.get("preset"), given.get("plan"), given["overrides"]
        is_plain = not any(changes) and not other
        if isinstance(found, dict):
            names = found if is_plain else [given["method"]]
            tables = {f"# --method {name}": found[name].defaults for name in names}
        else:
            tables = {"": found if isinstance(found, Settings) else found()}
        for option in others if is_plain else ():
            tables[f"# --{option}"] = resolve_name(f"umtkit.{others[option]}")()
        shown = ([t, *_table(settled(own, *changes, small, other))] for t, own in tables.items())
        click.echo("\n\n".join("\n".join(filter(None, lines)) for lines in shown))
        context.exit()

    return stacked(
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
            # Click reads it after the eager options, and before it checks for required ones.
            expose_value=False,
            callback=show,
            help="List the settings, as the other options make them.",
        ),
    )


# Refusing repeated options.


class RefusingRepeats(click.Command):
    """A command that refuses an option which takes one value and is given several.

    Click alone would keep the last.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Count how often each option is given, and refuse repeats before parsing as usual."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            single = isinstance(option, click.Option) and not (option.multiple or option.is_flag)
            if single and count > 1 and not ctx.resilient_parsing:
                cause = f"{option.opts[-1]} is given {count} times, but takes one value"
                raise click.UsageError(f"{cause}; run the command once for each", ctx)
        return super().parse_args(ctx, args)
