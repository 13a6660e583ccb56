import random

from umtkit.alignment.spelling.letters import LetterSettings, learn_letters, scripts_differ

LATIN, CYRILLIC = "abcdefghijkl", "жбцдефгхийкл"


def test_letters_are_learned_from_a_few_cognates_among_unrelated_pairs():
    rng = random.Random(0)

    def word():
        return "".join(rng.choices(LATIN, k=rng.randint(4, 9)))

    cipher = str.maketrans(LATIN, CYRILLIC)
    cognates = [
        (stem + "a", (stem + "el").translate(cipher)) for stem in (word() for _ in range(150))
    ]
    unrelated = [(word(), word().translate(cipher)) for _ in range(1500)]
    assert CYRILLIC.translate(learn_letters(cognates + unrelated, LetterSettings())) == LATIN


def test_accents_are_not_another_script():
    assert not scripts_differ(["the", "street", "gross"], ["été", "straße", "große"])
    assert scripts_differ(["the", "street"], ["улица", "the"])
