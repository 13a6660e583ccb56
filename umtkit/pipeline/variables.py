"""The variables of the custom recipe, under the names that `umt run` and `umtkit.run` give them."""

from pathlib import Path
from typing import NamedTuple

_PACKAGE = Path(__file__).parents[1]
# A wheel has the recipes within the package, and a checkout beside it.
IN_CHECKOUT = not (_PACKAGE / "recipes").is_dir()
RECIPES = (_PACKAGE.parent if IN_CHECKOUT else _PACKAGE) / "recipes"
SYSTEMS = sorted(path.stem for path in (RECIPES / "presets").glob("*.toml"))


class Variable(NamedTuple):
    """`kind` is what it takes, as the option's help shows that. Empty for a switch."""

    name: str  # in Make
    kind: str
    meaning: str


FILE, FOLDER, TEXTS, OPTIONS, ENCODER = "FILE", "DIR", "PATH", "OPTIONS", "NAME|DIR"

_INPUTS = {
    "src": Variable(
        "SRC_TEXT", TEXTS, "Raw text of one language: a file or a folder. Repeat for more."
    ),
    "tgt": Variable("TGT_TEXT", TEXTS, "The same of the other language."),
    "src_test": Variable("SRC_TEST", FILE, "A test set's first side. No stage learns from it."),
    "tgt_test": Variable("TGT_TEST", FILE, "Its other side, line for line."),
    "pairs": Variable("PAIRS", TEXTS, "Sentence pairs to learn from: TMX, XLIFF, PO or a table."),
    "src_parallel": Variable(
        "SRC_PARALLEL", FILE, "One side of pairs: lines, ID<tab>text or USFM."
    ),
    "tgt_parallel": Variable("TGT_PARALLEL", FILE, "Their other side, matched by ids or by lines."),
    "dictionary": Variable("DICTIONARY", FILE, "Word pairs that are known."),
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
_PLAIN = {
    "src_lang": ("LANG", "Label of the first language, such as en."),
    "tgt_lang": ("LANG", "Label of the second language."),
    "system": ("|".join(SYSTEMS), "What to train.  [default: best]"),
    "pretrained": (
        ENCODER,
        "An encoder to make a translator of, such as FacebookAI/xlm-roberta-base.",
    ),
    "field": ("NAME", "Of JSON lines, the field that has the text."),
    "minutes": ("NUMBER", "Time budget, for phrase and best."),
    "keep_going": ("", "Go on past a failed verdict."),
    "keep_leaks": ("", "Train on lines of the test set too, if the text has any."),
    "seed": ("INTEGER", "Random seed.  [default: 1]"),
    "threads": ("INTEGER", "Cores to use.  [default: all]"),
    "device": ("NAME", "cpu, cuda, cuda:1 and so on.  [default: auto]"),
    "launcher": ("COMMAND", "Goes before each neural trainer, such as torchrun."),
    "sentences": ("split|lines", "lines takes each line as one sentence.  [default: split]"),
    "subwords": (
        "auto|none|compounds|unspaced|subword-nmt|sentencepiece",
        "How words are cut.  [default: the system's]",
    ),
    "subword_size": ("INTEGER", "Merges, or SentencePiece's pieces.  [default: the system's]"),
    "size": ("auto|paper|small", "Of a paper's system.  [default: auto]"),
    "teacher": ("induced|aligned", "lample's lexicon, artetxe's vectors.  [default: induced]"),
    "beam": ("INTEGER", "For the test set.  [default: each model's]"),
    "data": (FOLDER, "Folder in which the input files are looked for."),
}

VARIABLES = {
    **_INPUTS,
    **{key: Variable(key.upper(), *facts) for key, facts in _PLAIN.items()},
    **{
        f"{key}_encoding": Variable(
            f"{name}_ENCODING", "NAME", f"Of --{key.replace('_', '-')}, unless UTF-8."
        )
        for key, (name, *_) in _INPUTS.items()
    },
    **{
        f"{key}_options": Variable(
            f"{key.upper()}_OPTIONS", OPTIONS, f"More options for {command}."
        )
        for key, command in _COMMANDS.items()
    },
}
FIRST = ("src", "tgt", "src_lang", "tgt_lang")
REQUIRED = FIRST[2:]  # and so are the texts, unless there are pairs


def option_of(key: str) -> str:
    return f"--{key.replace('_', '-')}"
