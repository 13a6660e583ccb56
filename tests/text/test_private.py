import pytest

from umtkit.text.private import anonymized


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("Ask jo.k+x@mail.co.uk, or @jo.", "Ask name@example.org, or @name."),
        ("连络jo@mail.cn即可", "连络name@example.org即可"),
        ("(See https://a.org/?key=1).", "(See https://example.org)."),
        ("Call +44 (0)20 7946-0958 or 555.867.5309!", "Call +00 (0)00 0000-0000 or 000.000.0000!"),
        ("06 12 34 56 78", "00 00 00 00 00"),
        ("In 2019, 300 of 12,500 came @ 5.", "In 2019, 300 of 12,500 came @ 5."),
    ],
)
def test_a_way_to_reach_a_person_gets_a_stand_in(text, stored):
    assert anonymized(text) == anonymized(stored) == stored
