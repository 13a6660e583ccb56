"""Whether a word list's first row names its columns. Capitals alone prove nothing: Paris,Parigi."""

import re
from collections.abc import Sequence
from pathlib import Path

from umtkit.errors import InputError
from umtkit.languages import code_of, is_known, named_by

_SOURCE = (
    "source|src|word|term|headword|lemma|original|front|"
    "wort|quelle|begriff|mot|terme|palabra|origen|parola|palavra|слово"
)
_TARGET = (
    "target|tgt|trg|translation|meaning|definition|gloss|back|"
    "übersetzung|ziel|traduction|cible|traducción|destino|traduzione|tradução|перевод"
)
_TITLE = re.compile(rf"(?:(?P<source>{_SOURCE})|(?P<target>{_TARGET}))s?(?P<more>[ _-]\w+|\d)?")
_SCORES = ("score", "probability", "prob", "similarity", "weight", "confidence")
_NUMBERED = re.compile(r"(column|col|field|language|lang|l)[ _-]?[\dab]")
_CODE = re.compile(
    "(ar|bg|cs|da|de|el|en|es|et|fi|fr|he|hi|hu|id|it|ja|ko|nl|pl|pt|ro|ru|sv|sw|th|tr|uk|vi|zh|"
    "ara|deu|eng|fra|hin|ita|jpn|kor|nld|pol|por|rus|spa|swa|tur|ukr|zho)([_-][a-z]{2,4})?"
)
# Each language's names. Two names of one language are a word and its translation.
_NAMES = (
    "english englisch anglais inglés inglês inglese engels kiingereza английский 英语 英語",
    "french französisch français francés francês francese frans kifaransa французский 法语",
    "german deutsch allemand alemán alemão tedesco duits kijerumani немецкий 德语",
    "spanish spanisch espagnol español espanhol spagnolo spaans испанский",
    "italian italienisch italien italiano итальянский",
    "portuguese portugiesisch portugais portugués português portoghese",
    "russian russisch russe ruso russo русский",
    "chinese chinesisch chinois chino cinese 中文 汉语",
    "japanese japanisch japonais japonés 日本語",
    "dutch niederländisch néerlandais nederlands",
    "polish polnisch polonais polski",
    "arabic arabisch arabe العربية",
    *("czech čeština", "greek ελληνικά", "hindi हिन्दी", "korean 한국어", "swahili kiswahili"),
    *("swedish svenska", "thai ไทย", "turkish türkçe", "ukrainian українська", "vietnamese"),
)
_LANGUAGES = {name: names for names in _NAMES for name in names.split()}


def columns_of(header: list[str], languages: Sequence[int] = ()) -> list[int]:
    """The header's columns in this order: source, target, score, and any after the words."""
    titles = {n: cell.lower() for n, cell in enumerate(header) if cell}
    found = {n: title for n, cell in titles.items() if (title := _TITLE.fullmatch(cell))}
    sources, targets = ([n for n in found if found[n][side]] for side in ("source", "target"))
    scores = [n for n in titles if titles[n] in _SCORES]
    if languages:
        return [*languages, *scores]
    words = [n for n in titles if n not in scores][:2]
    if sources and targets:
        words = [sources[0], targets[0]]
    elif words[:1] == targets:
        words.reverse()
    return [*words, *scores, *(n for n in titles if n > max(words, default=0) and n not in scores)]


def _role(cell: str) -> str | None:
    """What a title says of its column. A word and its translation say the same: word,mot."""
    if title := _TITLE.fullmatch(cell):
        return f"{bool(title['target'])}{title['more']}"
    if _CODE.fullmatch(cell) or _NUMBERED.fullmatch(cell):
        return cell
    return _LANGUAGES.get(cell.partition(" (")[0])


def _capitalised(cells: list[str]) -> bool:
    return all(cell[0].isupper() for cell in cells[:2])


def are_titles(first: list[str], others: list[list[str]]) -> bool:
    source, target, *_ = columns_of(first)
    titles = [first[source].lower(), first[target].lower()]
    roles = set(map(_role, titles))
    if None not in roles:
        return len(roles) == 2
    # No list has every language: English,Sorbian.
    named = any(title in _LANGUAGES for title in titles)
    return named and _capitalised(first) and not any(map(_capitalised, others))


def language_columns(
    first: list[str], labels: Sequence[str], is_header: bool, path: Path
) -> list[int]:
    """Give the columns of the two languages, if the first row names them.

    Many words are also a language's code or name, so it takes two of them to make a header.
    """
    named = {n: code for n, cell in enumerate(first) if (code := named_by(cell, labels))}
    codes = list(map(code_of, labels))
    if len(set(codes)) < len(codes):  # two varieties of one language
        named |= {n: cell.lower() for n, cell in enumerate(first) if n in named}
        codes = list(map(str.lower, labels))
    found = [next((n for n in named if named[n] == code), None) for code in codes]
    known = [n for n in found if n is not None]
    if len(known) == 2:
        return known
    if not (named and (is_header or len(set(named.values())) > 2)):
        return []
    is_foreign = labels and all(map(is_known, labels)) and len(set(named.values())) > 1
    if is_foreign or len(named) > 2:
        titles = ", ".join(first[n] for n in named)
        wanted = f"title two of them {' and '.join(labels)}" if labels else "keep only two of them"
        raise InputError(f"its columns are {titles}; {wanted}", path)
    if not known:
        return []
    other = next(n for n in columns_of(first) if n not in known)
    return [other if n is None else n for n in found]
