import pytest

from umtkit.data.leaks import leaked_lines, without
from umtkit.evaluation.preflight import warnings_about
from umtkit.files import read_lines


def test_sound_texts_get_no_warning(world):
    assert warnings_about(world.paths, [world.folder / "test.xa", world.folder / "test.xb"]) == []


def test_too_little_text(world, write):
    (warning,) = warnings_about([world.paths[0], write("few", "a b c\n" * 99)])
    assert "few has only 297 tokens" in warning


def test_words_that_never_repeat(world, write):
    clauses = write("clauses", "".join(f"狗{n} 。\n" for n in range(60_000)))
    (warning,) = warnings_about([world.paths[0], clauses])
    assert warning.startswith("50% of the tokens")


def test_one_language_twice(world, write):
    lines = list(read_lines(world.paths[0]))
    halves = [write(str(n), "\n".join(lines[n::2])) for n in (0, 1)]
    assert "check that they are in two languages" in warnings_about(halves)[-1]


def test_a_text_that_is_a_fifth_the_other_language(world, write):
    first, second = (list(read_lines(path)) for path in world.paths)
    mixed = write("mixed", "\n".join([*second, *first[: len(second) // 4]]))
    (warning,) = warnings_about([world.paths[0], mixed])
    assert warning.startswith(f"20% of the lines of {mixed} seem to be in the other text's")


def test_raw_test_sentences_are_found_among_tokens(world, write):
    seen = sorted(read_lines(world.folder / "train.xb"), key=len)[-3:]
    test = write("test", "\r\n".join([*seen, "a sentence that no text has, and a long one"]))
    (warning,) = warnings_about(world.paths, [test])
    assert warning.startswith(f"the training text has 3 of the sentences of {test}")


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("the first sentence is long enough .\nand so is the second one of them .", []),
        ("Before. The first sentence is long enough. After.\nOther.", ["Other."]),
        ("a short one .\nand one more , as short !\nother", ["a short one .", "other"]),
        ("write to name@example.org for all the details .\nthank you .", ["thank you ."]),
    ],
)
def test_a_leak_is_found_and_left_out_however_the_lines_are_cut(write, text, kept):
    lines = [
        "The first sentence is long enough. And so is the second one of them.",
        "A short one. And one more, as short!",
        "Write to ann@mail.org for all the details.",
        "Thank you.",
    ]
    test = write("test", "\n".join(lines))
    (leaked,) = leaked_lines([test], [write("text", text)])[test]
    assert list(filter(None, without(text.split("\n"), [leaked]))) == kept
