"""Filling settings dataclasses from presets, TOML files and `key=value` overrides."""

import dataclasses
import math
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from umtkit.errors import InputError, SettingError
from umtkit.files import read_lines

PRESETS = Path(__file__).parent / "presets"
_LARGEST = 10**15
Settings = TypeVar("Settings")


def setting(default: Any, low: float = 0, high: float = math.inf) -> Any:
    """A dataclass field for a number with a range. Other numbers must not be negative."""
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def choice(*names: str) -> Any:
    """A dataclass field for one of a few names; the first is the default."""
    return dataclasses.field(default=names[0], metadata={"names": names})


def updated(settings: Settings, values: Mapping[str, Any], prefix: str = "") -> Settings:
    """A copy of `settings` with nested `values` in place, each checked."""
    fields = {field.name: field for field in dataclasses.fields(settings)}  # type: ignore[arg-type]
    changes = {}
    for key, value in values.items():
        name = prefix + key
        if key not in fields:
            known = ", ".join(prefix + field for field in fields)
            raise SettingError(f"unknown setting '{name}'; choose from {known}")
        current = getattr(settings, key)
        if not dataclasses.is_dataclass(current):
            changes[key] = _checked(name, value, fields[key])
        elif isinstance(value, Mapping):
            changes[key] = updated(current, value, f"{name}.")
        else:
            raise SettingError(f"'{name}' is a group of settings; set one, as {name}.KEY=VALUE")
    return dataclasses.replace(settings, **changes)  # type: ignore[type-var]


def _checked(name: str, value: Any, field: dataclasses.Field[Any]) -> Any:
    if type(value) is int and abs(value) > _LARGEST:
        raise SettingError(f"'{name}' must be at most {_LARGEST:.0e}")
    if field.type is float and type(value) is int:
        value = float(value)
    if type(value) is not field.type:
        kinds: dict[Any, str] = {int: "a whole number", float: "a number", bool: "true or false"}
        raise SettingError(f"'{name}' takes {kinds.get(field.type, 'a name')}, not {value!r}")
    if isinstance(value, str):
        if value not in field.metadata["names"]:
            raise SettingError(f"'{name}' is one of {', '.join(field.metadata['names'])}")
        return value
    low, high = field.metadata.get("range", (0, math.inf))
    if not (low <= value <= high and math.isfinite(value)):
        bounds = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise SettingError(f"'{name}' must be {bounds}, not {value}")
    return value


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads("\n".join(read_lines(path)))
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not TOML ({error}); correct it there", path) from error


def with_preset(settings: Settings, preset: str | None, small: bool = False) -> Settings:
    """Apply a preset: the name of a built-in one, or the path of a TOML file.

    With `small`, its table `[small]` follows, if it has one.
    """
    if preset is None:
        return settings
    built_in = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    if preset not in built_in and not preset.endswith(".toml"):
        raise SettingError(f"unknown preset '{preset}'; use {', '.join(built_in)} or a .toml file")
    values = read_toml(built_in.get(preset, Path(preset)))
    smaller = values.pop("small") if isinstance(values.get("small"), dict) else {}
    return updated(updated(settings, values), smaller if small else {})


def with_plan(settings: Settings, plan: Path | None, command: str) -> Settings:
    """Apply the table that a TOML file has for a command, if it has one."""
    table = read_toml(plan).get(command, {}) if plan else {}
    if not isinstance(table, dict):
        raise InputError(f"expected a table [{command}]; make it again with 'umt plan'", plan)
    return updated(settings, table)


def with_overrides(settings: Settings, overrides: Iterable[str]) -> Settings:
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
    for number in (int, float):
        with suppress(ValueError):
            return number(text)
    return {"true": True, "false": False}.get(text.lower(), text)
