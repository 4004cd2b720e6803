import pytest
from csvsummary import summarize


def test_example():
    assert summarize("name,age\nAda,30\nBob,\nCy,40\n") == {"age": {"count": 2, "min": 30, "max": 40, "mean": 35}}


def test_numbers_compare_as_numbers():
    assert summarize("n\n9\n10\n-2.5\n0\n")["n"] == pytest.approx({"count": 4, "min": -2.5, "max": 10, "mean": 4.125})


def test_quoted_cells():
    summary = summarize('city,"size, km"\n"Paris, TX","7"\n"two\nlines",9\n')
    assert summary == {"size, km": {"count": 2, "min": 7, "max": 9, "mean": 8}}


def test_mixed_and_blank_columns_are_left_out():
    assert list(summarize("mixed,blank,good\n1,,1\nx,,2\n3,,3\n")) == ["good"]


@pytest.mark.parametrize("text", ["", "a,b\n"])
def test_no_rows(text):
    assert summarize(text) == {}
