import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from umtkit.errors import InputError
from umtkit.files import read_lines
from umtkit.speaker.answers import Answer, add_answers, answer_lines, check_no_answers, write_table

LANGUAGES = "en", "sw"
EXPECTED = [
    Answer("dog", "en", "mbwa"),
    Answer("dog", "en", "jibwa"),
    Answer("paka", "sw", "a cat"),
]


def read_answers(*given, **more):
    return list(answer_lines(*given, **more))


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


@given(CELLS, CELLS.map("{}a".format), st.sampled_from(["t.csv", "t.tsv"]))
def test_any_text_comes_back_and_none_is_a_formula(tmp_path_factory, question, answer, name):
    path = tmp_path_factory.mktemp("table") / name
    write_table(path, ("question", "from", "answer"), [(question, "en", answer)])
    assert read_answers(path, LANGUAGES, parted=False) == [(question, "en", answer)]
    _, row = csv.reader(read_lines(path), delimiter="," if name == "t.csv" else "\t")
    assert not any(cell[0] in "=+-@" for cell in row)


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        ("gero (formal, old)", ["gero"]),
        ("gero [a; b], (to) dobo", ["gero", "dobo"]),
        ("(gero, dobo)", ["(gero, dobo)"]),
        ("«gero, dobo»", ["«gero, dobo»"]),
        ("gero/dobo; ti / ka", ["gero", "dobo", "ti", "ka"]),
        ("Noir et/ou blanc", ["Noir et/ou blanc"]),
        ("km/h", ["km/h"]),
        ("N/A", []),
        ("gero; n/a", ["gero"]),
        *((error, []) for error in ("#NAME?", "#N/A", "#DIV/0!", "#ИМЯ?", "#¡VALOR!", "Err:509")),
    ],
)
def test_no_fragment_that_the_speaker_did_not_mean_is_an_answer(write, cell, answers):
    table = write("t", f"question\tfrom\tanswer\ndog\ten\t{cell}\n")
    assert [own.answer for own in read_answers(table, LANGUAGES)] == answers


def test_a_remark_that_spills_over_into_another_cell_is_still_one(write):
    table = write("t", "question,from,answer\ndog,en,mbwa (formal, old),jibwa\n")
    assert read_answers(table, LANGUAGES) == EXPECTED[:2]


def test_an_exact_answer_is_taken_as_it_is(write):
    table = write("t", 'question,from,answer,exact\nblack,en,"a/b, c (d)",yes\n')
    assert read_answers(table, LANGUAGES) == [("black", "en", "a/b, c (d)")]


def test_answers_are_added_in_the_tables_own_layout(write):
    saved = "Answer;note;Question;From\nmbwa;from my aunt;dog;en\n"
    add_answers(table := write("t", saved), EXPECTED[2:])
    assert table.read_text("utf-8-sig") == f"{saved}a cat;;paka;sw\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_table_with_an_answer_is_not_written_over(write, encoding):
    with pytest.raises(InputError, match="holds a speaker's answers"):
        check_no_answers(write("t", "question,from,answer\r\ntea,en,thé\r\n".encode(encoding)))
    check_no_answers(write("t", "question,from,answer\ntea,en,\n"))


@pytest.mark.parametrize("mark", ",;\t")
def test_no_formula_starts_whatever_a_spreadsheet_parts_cells_at(tmp_path, mark):
    write_table(path := tmp_path / "a.csv", ["question"], [['a;=1+1,@b;"-c']])
    cells = path.read_text().replace('"', "").split(mark)
    assert not any(cell.startswith(tuple("=@-")) for cell in cells)
