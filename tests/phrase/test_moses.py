import numpy as np

from umtkit.phrase.table import NO_WORD, PhraseTable, read_moses, write_moses


def test_a_table_is_escaped_as_moses_does_and_reads_back(tmp_path):
    words = ["l'", '"', "<b>", "[|]", "&apos;"]
    rows = np.array([[n, NO_WORD, NO_WORD, NO_WORD] for n in range(len(words))])
    write_moses(tmp_path / "t", PhraseTable(rows, rows, np.zeros((len(words), 5))), words, words)
    escaped = ["l&apos;", "&quot;", "&lt;b&gt;", "&#91;&#124;&#93;", "&amp;apos;"]
    assert (tmp_path / "t").read_text() == "".join(f"{e} ||| {e} ||| 1 1 1 1 1\n" for e in escaped)
    assert read_moses(tmp_path / "t", [])[1:] == (words, words)


def test_marks_that_a_table_leaves_unescaped_are_words(write):
    assert read_moses(write("t", "l' <b> ||| \" ||| 1 1 1 1\n"), [])[1:] == (["l'", "<b>"], ['"'])
