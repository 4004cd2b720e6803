from numerals import from_roman, to_roman


def test_both_ways():
    assert (to_roman(14), from_roman("XIV")) == ("XIV", 14)
