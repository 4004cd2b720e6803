import pytest
from numerals import from_roman, to_roman


@pytest.mark.parametrize("n, text", [(1, "I"), (49, "XLIX"), (444, "CDXLIV"), (1994, "MCMXCIV"), (3999, "MMMCMXCIX")])
def test_known(n, text):
    assert to_roman(n) == text
    assert from_roman(text) == n


def test_round_trip():
    assert all(from_roman(to_roman(n)) == n for n in range(1, 4000))


@pytest.mark.parametrize("n", [0, -1, 4000])
def test_out_of_range(n):
    with pytest.raises(ValueError):
        to_roman(n)


@pytest.mark.parametrize("text", ["", "IIII", "IC", "xiv", "MMMM", "XQ"])
def test_not_a_numeral(text):
    with pytest.raises(ValueError):
        from_roman(text)
