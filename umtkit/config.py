"""Settings: dataclasses that check themselves, filled from presets, TOML files and overrides."""

import dataclasses
import math
import tomllib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from numbers import Integral, Real
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, get_args

from umtkit.errors import InputError, SettingError
from umtkit.files import read_lines

PRESETS = Path(__file__).parent / "presets"
AUTO = math.nan  # the default of a number that the stage chooses, unless one is given
_LARGEST = 10**15
_KINDS: dict[Any, tuple[type, str]] = {
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    bool: (bool, "true or false"),
    str: (str, "a name"),
}


@dataclasses.dataclass(frozen=True)
class Settings:
    """The base of every group of settings, which checks its values when it is made.

    Each field is a `setting`, a `choice` or a `group`.
    """

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = _checked(field.name, getattr(self, field.name), field)
            object.__setattr__(self, field.name, value)


Some = TypeVar("Some", bound=Settings)


def setting(default: Any, meaning: str, low: float = 0, high: float = math.inf) -> Any:
    """Declare a field for a switch, a number within a range, or a tuple of such numbers."""
    return dataclasses.field(default=default, metadata={"meaning": meaning, "range": (low, high)})


def choice(meaning: str, *names: str) -> Any:
    """Declare a field for one of a few names, of which the first is the default."""
    meaning = f"{meaning}: {', '.join(names)}"
    return dataclasses.field(default=names[0], metadata={"meaning": meaning, "names": names})


def group(defaults: Settings) -> Any:
    """Declare a field that nests a component's own settings."""
    return dataclasses.field(default=defaults)


class Listed(NamedTuple):
    """One setting, as `--set` takes it."""

    key: str
    value: str
    meaning: str


def listed(settings: Settings, prefix: str = "") -> Iterator[Listed]:
    """Give every setting of a tree under its dotted key: its own first, and then each group's."""

    def written(value: Any) -> str:
        if isinstance(value, tuple):
            return ",".join(map(written, value))
        return "auto" if value is AUTO else str(value).lower()

    values = {field: getattr(settings, field.name) for field in dataclasses.fields(settings)}
    for field, value in values.items():
        if not isinstance(value, Settings):
            yield Listed(prefix + field.name, written(value), field.metadata["meaning"])
    for field, value in values.items():
        if isinstance(value, Settings):
            yield from listed(value, f"{prefix}{field.name}.")


def updated(settings: Some, values: Mapping[str, Any], prefix: str = "") -> Some:
    """Give a copy of `settings` with nested `values` in place, each checked."""
    fields = {field.name: field for field in dataclasses.fields(settings)}
    changes = {}
    for key, value in values.items():
        name = prefix + key
        if key not in fields:
            known = ", ".join(prefix + field for field in fields)
            raise SettingError(f"unknown setting '{name}'; choose from {known}")
        current = getattr(settings, key)
        if isinstance(current, Settings) and isinstance(value, Mapping):
            changes[key] = updated(current, value, f"{name}.")
        else:
            changes[key] = _checked(name, value, fields[key])
    return dataclasses.replace(settings, **changes)


def _checked(name: str, value: Any, field: dataclasses.Field[Any]) -> Any:
    kind: Any = field.type
    if isinstance(field.default, Settings):
        if not isinstance(value, kind):
            raise SettingError(f"'{name}' is a group of settings; set one, as {name}.KEY=VALUE")
        return value
    if field.default is AUTO and (value is AUTO or value == "auto"):
        return AUTO
    if not isinstance(field.default, tuple):
        return _checked_one(name, value, kind, field.metadata)
    several = value if isinstance(value, tuple | list) and value else [value]
    return tuple(_checked_one(name, one, get_args(kind)[0], field.metadata) for one in several)


def _checked_one(name: str, value: Any, kind: type, limits: Mapping[str, Any]) -> Any:
    family, wanted = _KINDS[kind]
    if not isinstance(value, family) or isinstance(value, bool) != (kind is bool):
        raise SettingError(f"'{name}' takes {wanted}, not {value!r}")
    if kind is str:
        if value not in limits["names"]:
            raise SettingError(f"'{name}' is one of {', '.join(limits['names'])}")
        return value
    return kind(_within(name, value, *limits["range"]))


def _within(name: str, value: Any, low: float, high: float) -> Any:
    if not low <= value <= high:
        bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise SettingError(f"'{name}' must be {bounds}, not {value}")
    if value > _LARGEST:
        raise SettingError(f"'{name}' must be at most {_LARGEST:.0e}")
    return value


def read_toml(path: Path) -> dict[str, Any]:
    """Parse a TOML file, and raise `InputError` if it is malformed."""
    try:
        return tomllib.loads("\n".join(read_lines(path)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not TOML ({error}); correct it there", path) from error


def with_preset(settings: Some, preset: str | None, small: bool = False) -> Some:
    """Apply a preset: the name of a built-in one, or the path of a TOML file.

    With `small`, its table `[small]` follows, if it has one.
    """
    if preset is None:
        return settings
    values = preset_values(preset)
    smaller = values.pop("small") if isinstance(values.get("small"), dict) else {}
    return updated(updated(settings, values), smaller if small else {})


def preset_values(preset: str) -> dict[str, Any]:
    """Read a preset: the name of a built-in one, or the path of a TOML file."""
    built_in = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    if preset not in built_in and not preset.endswith(".toml"):
        raise SettingError(f"unknown preset '{preset}'; use {', '.join(built_in)} or a .toml file")
    return read_toml(built_in.get(preset, Path(preset)))


def known(values: Mapping[str, Any], settings: Settings) -> dict[str, Any]:
    """Give those of some nested values that `settings` has a field for.

    A stored model may have others.
    """
    return {
        key: known(value, own) if isinstance(own := getattr(settings, key), Settings) else value
        for key, value in values.items()
        if key in vars(settings)
    }


def changed(settings: Settings, defaults: Settings) -> dict[str, Any]:
    """Give the nested values in which `settings` differs from `defaults`."""
    return {
        key: changed(own, usual) if isinstance(own, Settings) else own
        for key, own in vars(settings).items()
        if own is not (usual := getattr(defaults, key)) and own != usual
    }


def with_plan(settings: Some, plan: Path | None, command: str) -> Some:
    """Apply the table that a TOML file has for a command, if it has one."""
    table = read_toml(plan).get(command, {}) if plan else {}
    if not isinstance(table, dict):
        raise InputError(f"expected a table [{command}]; make it again with 'umt plan'", plan)
    return updated(settings, table)


def with_overrides(settings: Some, overrides: Iterable[str]) -> Some:
    """Apply overrides such as `noise.drop=0.2`."""
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise SettingError(f"'{override}' has no value; write KEY=VALUE")
        value = _parsed(text.strip())
        for part in reversed(key.strip().split(".")):
            value = {part: value}
        settings = updated(settings, value)
    return settings


def _parsed(text: str) -> Any:
    if "," in text:
        return [_parsed(part.strip()) for part in text.split(",")]
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)
