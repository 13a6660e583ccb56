"""The variables of a run. Make writes one as `SRC_TEST`, and `umt run` as `--src-test`."""

import os
import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple, Self

from umtkit.errors import InputError, SettingError
from umtkit.runtime.staging import check_outside, is_stream


class Variable(NamedTuple):
    """What a variable takes, as an option's help shows it, and what it means."""

    kind: str  # empty for a switch
    meaning: str = ""
    default: str = ""


FILE, FOLDER, TEXTS, OPTIONS, ENCODER = "FILE", "DIR", "PATH", "OPTIONS", "NAME|DIR"
_NUMBERS = {"INTEGER": r"\d+", "NUMBER": r"\d*\.?\d+(e-?\d+)?"}
_HUB_NAME = re.compile(r"\w[\w.-]*(/[\w.-]+)?")

_INPUTS = {
    "src": Variable(TEXTS, "Raw text of one language: a file or a folder. Repeat for more."),
    "tgt": Variable(TEXTS, "The same of the other language."),
    "src_test": Variable(FILE, "A test set's first side. No stage learns from it."),
    "tgt_test": Variable(FILE, "Its other side, line for line."),
    "pairs": Variable(TEXTS, "Sentence pairs to learn from: TMX, XLIFF, PO or a table."),
    "src_parallel": Variable(FILE, "One side of pairs: lines, ID<tab>text or USFM."),
    "tgt_parallel": Variable(FILE, "Their other side, matched by ids or by lines."),
    "dictionary": Variable(FILE, "Word pairs that are known."),
}
_COMMANDS = {
    "lm": "train-lm",
    "induce": "induce",
    "phrase": "train-phrase",
    "network": "the default's backtranslate",
    "rerank": "train-reranker",
    "embed": "embed",
    "encode": "embed --pretrained",
    "align": "align",
    "backtranslate": "a paper's backtranslate",
}


def option_of(key: str) -> str:
    """Spell a variable as `umt run` does."""
    return f"--{key.replace('_', '-')}"


def name_in_make(key: str) -> str:
    """Spell a variable as a Makefile does."""
    return re.sub(r"^(src|tgt)(?=$|_encoding)", r"\1_text", key).upper()


VARIABLES = {
    **_INPUTS,
    "src_lang": Variable("LANG", "Label of the first language, such as en."),
    "tgt_lang": Variable("LANG", "Label of the second language."),
    "system": Variable("artetxe|best|lample|phrase|word", "What to train.", "best"),
    "pretrained": Variable(
        ENCODER, "An encoder to make a translator of, such as FacebookAI/xlm-roberta-base."
    ),
    "field": Variable("NAME", "Of JSON lines, the field that has the text."),
    "minutes": Variable("NUMBER", "Time budget, for phrase and best."),
    "keep_going": Variable("", "Go on past a failed verdict."),
    "keep_leaks": Variable("", "Train on lines of the test set too, if the text has any."),
    "seed": Variable("INTEGER", "Random seed.", "1"),
    "threads": Variable("INTEGER", "Cores to use.  [default: all]"),
    "device": Variable("NAME", "cpu, cuda, cuda:1 and so on.", "auto"),
    "launcher": Variable("COMMAND", "Goes before each neural trainer, such as torchrun."),
    "sentences": Variable("split|lines", "lines takes each line as one sentence.", "split"),
    "subwords": Variable(
        "auto|none|compounds|morphs|unspaced|subword-nmt|sentencepiece",
        "How words are cut.  [default: the system's]",
    ),
    "subword_size": Variable(
        "INTEGER", "Merges, or SentencePiece's pieces.  [default: the system's]"
    ),
    "size": Variable("auto|paper|small", "Of a paper's system.", "auto"),
    "teacher": Variable("induced|aligned", "lample's lexicon, artetxe's vectors.", "induced"),
    "beam": Variable("INTEGER", "For the test set.  [default: each model's]"),
    "data": Variable(FOLDER, "Folder in which the input files are looked for."),
    **{f"{k}_encoding": Variable("NAME", f"Of {option_of(k)}, unless UTF-8.") for k in _INPUTS},
    **{f"{k}_options": Variable(OPTIONS, f"More options for {c}.") for k, c in _COMMANDS.items()},
}
# These are only for the recipes that fetch a corpus. Their Makefiles have the defaults.
OF_CORPORA = {
    "url": Variable("URL"),
    "pair": Variable("en-fr|en-de|fr-de"),
    "test_set": Variable("NAME"),
    "years": Variable(OPTIONS),
    "mono_lines": Variable("INTEGER"),
    "parallel_lines": Variable("INTEGER"),
    "baseline": Variable("pivot|zero-shot|dual|back-translation|pivot-taught"),
    **{f"{name}_options": Variable(OPTIONS) for name in ("score", "train", "dual", "taught")},
}


def quoted(path: Path) -> str:
    """Write a path for a stage's command, with the slash by which the ledger knows an input."""
    is_plain = os.sep in str(path) and not str(path).startswith("-")
    return shlex.quote(str(path) if is_plain else f".{os.sep}{path}")


class Variables:
    """The checked variables of a run. Each is an attribute, as text for a stage's command.

    One that was not given is empty. An input file comes with its `--encoding`, if it has one.
    `spelled` names a variable in a message. A relative path starts at the first of the `places`
    that has it.
    """

    def __init__(
        self,
        folder: Path,
        values: Mapping[str, Any],
        spelled: Callable[[str], str] = option_of,
        places: Sequence[Path] = (Path(),),
        goals: Sequence[str] = ("all",),
    ) -> None:
        self.folder, self.spelled, self._places, self.goals = folder, spelled, places, goals
        self.files: list[Path] = []  # the user's inputs
        self._kinds = VARIABLES | OF_CORPORA
        for key in values.keys() - self._kinds.keys():
            raise SettingError(f"unknown variable '{key}'; choose from {', '.join(VARIABLES)}")
        if folder.exists() and not folder.is_dir():
            raise InputError("is a file; name a folder to work in", folder)
        given = {k: v for k, v in values.items() if v is not False and v not in (None, "", (), [])}
        data, self._given = given.pop("data", None), given
        self.data = self._found(Path(data)) if data else None
        work = quoted(folder) if str(folder).startswith("-") else shlex.quote(str(folder))
        # A recipe gives references only where they are not the test set's other side.
        self._texts = {"work": work, "src_ref": "", "tgt_ref": ""}
        self._texts |= {key: own.default for key, own in self._kinds.items()}
        self._texts |= {key: self._text(key, value) for key, value in given.items()}

    def __getattr__(self, key: str) -> str:
        if key not in vars(self).get("_texts", ()):
            raise AttributeError(key)
        return self._texts[key]

    def but(self, **texts: str) -> Self:
        """Give a copy in which these variables have other texts."""
        other = copy(self)
        other._texts = self._texts | texts
        return other

    def option(self, key: str) -> str:
        """Give a variable as the option of its name, or nothing if it is empty."""
        return f"{option_of(key)} {self._texts[key]}" if self._texts[key] else ""

    def _text(self, key: str, value: Any) -> str:
        kind, name = self._kinds[key].kind, self.spelled(key)
        if kind in (TEXTS, FILE):
            several = [value] if isinstance(value, str | os.PathLike) else value
            paths = [self._input(Path(self.data or "", path)) for path in several]
            encoding = shlex.quote(str(self._given.get(f"{key}_encoding", "")))
            named = [f"--encoding {path}={encoding}" for path in paths if encoding != "''"]
            return " ".join([*paths, *named])
        if kind == ENCODER:
            is_name = _HUB_NAME.fullmatch(str(value)) and not self._found(Path(value)).exists()
            return str(value) if is_name else self._input(self._found(Path(value)).absolute())
        if kind == "COMMAND":
            return shlex.join(_words(name, value))
        if kind == OPTIONS:
            return " ".join(map(self._option_word, _words(name, value)))
        text = str(value) if kind else "yes"
        if "|" in kind and text not in kind.split("|"):
            raise SettingError(f"{name} is one of {kind.replace('|', ', ')}, not {text!r}")
        if kind != "URL" and not re.fullmatch(_NUMBERS.get(kind, r"\w[\w.:+@-]*"), text):
            wanted = "a number" if kind in _NUMBERS else "a name of letters, digits and hyphens"
            raise SettingError(f"{name} takes {wanted}, not {text!r}")
        return shlex.quote(text)

    def _found(self, path: Path) -> Path:
        return next(filter(Path.exists, (place / path for place in self._places)), path)

    def _input(self, path: Path) -> str:
        path = self._found(path)
        if is_stream(path) and not path.is_dir():
            raise InputError("can be read only once, and a run may resume; give a file", path)
        if not path.exists():
            raise InputError("does not exist; check the path", path)
        check_outside([path], self.folder)
        self.files.append(path)
        return quoted(path)

    def _option_word(self, word: str) -> str:
        """Make a file that a stage's options name an input of that stage."""
        if word.startswith("--") and "=" in word:
            return " ".join(map(self._option_word, word.split("=", 1)))
        is_file = (os.sep in word or Path(word).suffix) and os.path.exists(self._found(Path(word)))
        return quoted(self._found(Path(word))) if is_file else shlex.quote(word)


def _words(name: str, value: Any) -> list[str]:
    try:
        return shlex.split(value) if isinstance(value, str) else list(map(str, value))
    except ValueError as error:
        raise SettingError(f"{name} cannot be parted into words ({error}); correct it") from error
