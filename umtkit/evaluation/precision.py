"""How often a lexicon's candidates are right, by a gold dictionary."""

from umtkit.errors import InputError
from umtkit.lexicon.files import Lexicon, as_known

RANKS = (1, 5, 10)


def word_precision(lexicon: Lexicon, gold: Lexicon) -> dict[str, float]:
    """Give a lexicon's precision at 1, 5 and 10 and its coverage of `gold`, as percentages.

    Precision counts only the gold words that the lexicon has, and coverage says how many those are.
    Any of a word's gold translations is right, in any letter case.
    """
    answers: dict[str, set[str]] = {}
    missing = set()
    for word, translations in gold.items():
        if known := as_known(word, lexicon):
            answers.setdefault(known, set()).update(t.lower() for t, _ in translations)
        else:
            missing.add(word.lower())
    if not answers:
        raise InputError(
            "the lexicon has no word of the dictionary; check that both go the same way"
        )

    def precision(rank: int) -> float:
        right = sum(
            any(candidate.lower() in translations for candidate, _ in lexicon[word][:rank])
            for word, translations in answers.items()
        )
        return round(100 * right / len(answers), 4)

    coverage = round(100 * len(answers) / (len(answers) + len(missing)), 4)
    precisions = {f"p@{rank}": precision(rank) for rank in RANKS}
    return precisions | {"coverage": coverage, "words": len(answers)}
