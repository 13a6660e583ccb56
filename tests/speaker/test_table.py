import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.errors import InputError
from umtkit.speaker.table import Answer, read_answers, write_table

LANGUAGES = "en", "sw"
EXPECTED = [
    Answer("dog", "en", "mbwa"),
    Answer("dog", "en", "jibwa"),
    Answer("paka", "sw", "a cat"),
]


@pytest.mark.parametrize(
    "saved",
    [
        "question,from,guesses,answer\ndog,en,x,mbwa; jibwa\ncow,en,y,\npaka,sw,,a cat\n",
        '\ufeffQuestion;From;Answer\r\ndog;EN;"mbwa;jibwa"\r\n;;\r\nb;en;?\r\npaka;sw; a  cat\r\n',
        'sep=,\nanswer,question,from,notes\n"mbwa\njibwa",dog,en,sure\n\na cat,paka,sw\n',
        "question\tfrom\tanswer\tanswer 2\ndog\ten\tmbwa\tjibwa\ncow\ten\npaka\tsw\ta cat",
        "question,from,answer\ndog,en,mbwa, jibwa\nquestion,from,answer\npaka,sw,a cat\n",
    ],
)
def test_a_table_is_read_as_it_was_saved(write, saved):
    assert read_answers(write("table.csv", saved), LANGUAGES) == EXPECTED


def test_a_sentence_or_a_number_is_not_parted_at_its_commas(write):
    table = write("t", "question\tfrom\tanswer\nNo.\ten\tLa, hapana.\nthousand\ten\t1,000; elfu\n")
    assert [own.answer for own in read_answers(table, LANGUAGES)] == [
        "La, hapana.",
        "1,000",
        "elfu",
    ]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("dog,mbwa\n", "keep the first row"),
        ("question,from,answer\n\ndog,fr,chien\n", "line 3: has 'fr' under 'from'; write en or sw"),
        ("question,from,answer\n,en,mbwa\n", "line 2: has an answer but no question"),
        ('question,from,answer\ndog,en,"mbwa\ncat,en,paka\n', "line 2: a cell is broken"),
    ],
)
def test_a_broken_table_is_refused_with_its_line(write, saved, message):
    with pytest.raises(InputError, match=message):
        read_answers(write("table.csv", saved), LANGUAGES)


CELLS = st.text('ab=+-@",;| ', min_size=1).map(lambda text: " ".join(text.split())).filter(bool)


@given(CELLS, CELLS, st.sampled_from(["t.csv", "t.tsv"]))
def test_any_text_comes_back_and_none_is_a_formula(tmp_path_factory, question, answer, name):
    path = tmp_path_factory.mktemp("table") / name
    write_table(path, ("question", "from", "answer"), [(question, "en", answer)])
    assert read_answers(path, LANGUAGES, parted=False) == [(question, "en", answer)]
    assert path.read_text().split("\n")[1].lstrip('"')[0] not in "=+-@"
