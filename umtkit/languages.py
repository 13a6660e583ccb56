"""Looking up the codes, names and plural forms of languages in the Unicode CLDR."""

import gettext
import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError
from babel.core import get_global
from babel.messages.plurals import PLURALS

_COMMON = ("en", "de", "es", "fr", "pt", "ru", "zh")  # languages that columns are often titled in
_TAG = re.compile(r"[a-z]{2,3}(?:[-_@][a-z0-9]{2,8})*")


def code_of(label: str) -> str:
    """Give the language alone, by its shortest code: `fra_Latn` and `FR-ca` are both `fr`."""
    code = re.split("[-_@]", label.lower())[0]
    return str(get_global("language_aliases").get(code, code)).partition("_")[0]


@cache
def _names(code: str) -> dict[str, str]:
    """Give the code of each language, by its name in one of them."""
    with suppress(ValueError, UnknownLocaleError):
        return {name.casefold(): own for own, name in Locale(code).languages.items()}
    return {}


def is_known(label: str) -> bool:
    """Say whether a label is a real language's code, as users may also make up their own."""
    return code_of(label) in Locale("en").languages


def name_of(label: str) -> str:
    """Give a language's English name, or else the label itself."""
    return str(Locale("en").languages.get(code_of(label), label))


def named_by(title: str, labels: Sequence[str] = ()) -> str | None:
    """Give the code of the language that a title names, such as `EN`, `Deutsch` or `term (fr)`."""
    title, own = title.casefold().strip(), list(map(code_of, labels))
    # Norwegian is the name of Bokmål too.
    parents = {get_global("parent_exceptions").get(code): code for code in own}
    before, _, within = title.removesuffix(")").partition(" (")
    for name in filter(None, (title, before, within)):
        if name in map(str.casefold, labels):
            return code_of(name)
        codes = [_names(language).get(name) for language in (*own, *_COMMON)]
        codes.append(name if _TAG.fullmatch(name) and is_known(name) else None)
        for code in filter(None, codes):
            return code_of(code) if code_of(code) in own else parents.get(code, code_of(code))
    return None


def differ(tag: str, label: str) -> bool:
    """Say whether a file's language `tag` surely names another language than `label` does."""
    found = named_by(tag, [label])
    return bool(found) and found != code_of(label) and is_known(label)


def plural_forms(label: str) -> str | None:
    """Give a language's Plural-Forms, as gettext writes them."""
    if not (known := PLURALS.get(code_of(label))):
        return None
    count, rule = known
    form = gettext.c2py(rule)
    if len(set(map(form, range(1000)))) == 2 < count:  # gettext has no form for the millions
        count, rule = 2, "(n > 1)" if form(0) == form(1) else "(n != 1)"
    return f"nplurals={count}; plural={rule};"
