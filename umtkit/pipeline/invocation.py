"""The call of Make that runs the custom recipe, whatever characters the paths hold.

Make runs within the work folder. A path that it would take apart reaches it as a link there.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from umtkit.errors import InputError, SettingError, UmtError
from umtkit.pipeline.variables import (
    ENCODER,
    FILE,
    FIRST,
    FOLDER,
    IN_CHECKOUT,
    OPTIONS,
    RECIPES,
    REQUIRED,
    TEXTS,
    VARIABLES,
    option_of,
)
from umtkit.runtime.overlap import check_outside
from umtkit.runtime.progress import WATCHED
from umtkit.runtime.staging import is_stream
from umtkit.workfolder.contents import STATE

_UNPLAIN = re.compile(r"[^\w./+@-]")
_UNPLAIN_IN_OPTIONS = re.compile(r"[^\w./+@=,:-]")
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")
_NUMBERS = {"INTEGER": r"\d+", "NUMBER": r"\d*\.?\d+(e-?\d+)?"}
_GETTING_MAKE = "apt install make, xcode-select --install on macOS, or conda install make"
# Make takes any variable of the environment as its own.
_INHERITED = re.compile(
    r"MAKE.*|MFLAGS|GNUMAKEFLAGS|UMT_.*|PLANNED|SEARCHED|SCORE_OPTIONS|(SRC|TGT)_REF"
)


def find_make() -> str:
    """BSD's own make is another program, and GNU's is gmake there."""
    for program in filter(None, map(shutil.which, ("make", "gmake"))):
        if b"GNU Make" in subprocess.run([program, "--version"], capture_output=True).stdout:
            return os.path.abspath(program)
    raise UmtError(f"GNU Make is needed, and is not on the PATH; get it with {_GETTING_MAKE}")


class Invocation:
    """Checks the variables, and leaves the links in `work`."""

    def __init__(self, work: Path, values: Mapping[str, Any]) -> None:
        self.work = work
        self._links: dict[str, Path] = {}
        for key in values.keys() - VARIABLES.keys():
            raise SettingError(f"unknown variable '{key}'; choose from {', '.join(VARIABLES)}")
        given = {k: v for k, v in values.items() if v is not False and v not in (None, "", (), [])}
        has_pairs = "pairs" in given or "src_parallel" in given
        for key in (key for key in (REQUIRED if has_pairs else FIRST) if key not in given):
            raise SettingError(f"{option_of(key)} is missing; give it")
        if work.exists() and not work.is_dir():
            raise InputError("is a file; name a folder to work in", work)
        self._data = Path(given.pop("data", ""))
        self.command = [find_make(), "-f", f"{self._plain(RECIPES)}/custom/Makefile", "WORK=."]
        # By its name alone, since its folder comes first on the PATH.
        self.command += ["--no-print-directory", f"UMT={Path(sys.executable).name} -P -m umtkit"]
        self.command += [f"{VARIABLES[k].name}={self._value(k, v)}" for k, v in given.items()]

    def prepare(self) -> None:
        self.work.mkdir(parents=True, exist_ok=True)
        for name, target in self._links.items():
            (self.work / name).parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileExistsError):
                (self.work / name).symlink_to(target)

    def dry_run(self) -> str:
        """The commands that are yet to be run."""
        call = [*self.command, "-n"]
        return os.fsdecode(
            subprocess.run(call, cwd=self.work, env=self.environment, capture_output=True).stdout
        )

    @property
    def environment(self) -> dict[str, str]:
        own = {variable.name for variable in VARIABLES.values()}
        kept = {k: v for k, v in os.environ.items() if not (k in own or _INHERITED.fullmatch(k))}
        kept["PATH"] = os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()])
        paths = [str(RECIPES.parent)] * IN_CHECKOUT + kept.get("PYTHONPATH", "").split(os.pathsep)
        kept["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, filter(None, paths)))
        return kept | {WATCHED: "yes", "UMT_PWD": "."}

    def _value(self, key: str, value: Any) -> str:
        kind, option = VARIABLES[key].kind, option_of(key)
        if kind in (TEXTS, FILE, FOLDER):
            several = kind == TEXTS and not isinstance(value, str | os.PathLike)
            return " ".join(
                self._input(self._data / path) for path in (value if several else [value])
            )
        if kind == ENCODER:
            is_name = _HUB_NAME.fullmatch(str(value)) and not os.path.exists(value)
            return str(value) if is_name else self._input(Path(value))
        if kind in (OPTIONS, "COMMAND"):
            return " ".join(self._word(option, word) for word in _words(option, value))
        text = str(value) if kind else "yes"
        if "|" in kind and text not in kind.split("|"):
            raise SettingError(f"{option} is one of {kind.replace('|', ', ')}, not {text!r}")
        if not re.fullmatch(_NUMBERS.get(kind, r"\w[\w.:+@-]*"), text):
            wanted = "a number" if kind in _NUMBERS else "a name of letters, digits and hyphens"
            raise SettingError(f"{option} takes {wanted}, not {text!r}")
        return text

    def _input(self, path: Path) -> str:
        if is_stream(path) and not path.is_dir():
            raise InputError("can be read only once, and a run may resume; give a file", path)
        if not path.exists():
            raise InputError("does not exist; check the path", path)
        check_outside([path], self.work)
        return self._plain(path)

    def _word(self, option: str, word: str) -> str:
        """A file that a stage's options name is found from where the user is."""
        name, equals, value = word.partition("=") if word.startswith("--") else ("", "", word)
        if (os.sep in value or Path(value).suffix) and os.path.exists(value):
            return name + equals + self._plain(Path(value))
        if _UNPLAIN_IN_OPTIONS.search(word):
            raise SettingError(f"{option} holds {word!r}, which is no file or setting; correct it")
        return word

    def _plain(self, path: Path) -> str:
        path = Path(os.path.abspath(path))
        if not _UNPLAIN.search(str(path)):
            return str(path)
        folder = f"{STATE}/links/{sha256(os.fsencode(path)).hexdigest()[:12]}"
        name = f"{folder}/{_UNPLAIN.sub('_', path.name)}"  # its suffix says how it is compressed
        self._links[name] = path
        return name

    def in_users_terms(self, message: str) -> str:
        """A stage's or Make's message, with the paths and options that the user gave."""
        keys = {variable.name: key for key, variable in VARIABLES.items()}
        folders = "text|encoded|trained|induced|aligned|stages|model|test|lm"
        own = rf"(?<![\w/.-])(?:\./)?(?=(?:{folders})/)"
        message = re.sub(own, lambda _: f"{self.work}{os.sep}", message)
        message = re.sub(r"^(?:\./)?(?=(induced|aligned):)", lambda _: f"{self.work}/", message)
        message = re.sub(r"^\.:", lambda _: f"{self.work}:", message)
        message = re.sub(r"--encoding FILE=NAME", "--src-encoding, or the like", message)
        message = re.sub(
            rf"(?<![\w/.-])({'|'.join(keys)})(?![\w/.])(=?)",
            lambda found: option_of(keys[found[1]]) + " " * len(found[2]),
            message.replace("another WORK", "another folder"),
        )
        for name, path in self._links.items():
            message = message.replace(name, str(path))
        return message


def _words(option: str, value: Any) -> list[str]:
    try:
        return shlex.split(value) if isinstance(value, str) else list(map(str, value))
    except ValueError as error:
        raise SettingError(f"{option} cannot be parted into words ({error}); correct it") from error
