"""What Unicode says about scripts. No rule here is for one language."""

from collections.abc import Iterable

import regex

IDEOGRAPHIC = r"\p{Han}\p{Hiragana}\p{Katakana}ー"
# Thai, Lao, Khmer and Myanmar are those whose line breaks need a dictionary.
UNSPACED = rf"{IDEOGRAPHIC}\p{{Line_Break=Complex_Context}}"
UNSPACED_RUN = regex.compile(rf"[{UNSPACED}][{UNSPACED}\p{{Mark}}]*")
_SHORTEST_MEAN_RUN = 5  # letters. Text that is already cut into words has shorter runs

has_ideographs = regex.compile(f"[{IDEOGRAPHIC}]").search
letters_of = regex.compile(r"\X").findall  # each with its marks


def lacks_spaces(texts: Iterable[str]) -> bool:
    """Whether most of the text is in a script that leaves no spaces between words."""
    characters = unspaced = letters = runs = 0
    for text in texts:
        characters += len(text)
        for run in UNSPACED_RUN.findall(text):
            unspaced, letters, runs = unspaced + len(run), letters + len(letters_of(run)), runs + 1
    return 2 * unspaced > characters and letters >= _SHORTEST_MEAN_RUN * runs
