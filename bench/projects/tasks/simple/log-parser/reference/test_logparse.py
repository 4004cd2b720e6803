from logparse import count_levels, parse_line


def test_counts_what_parses():
    assert parse_line("noise") is None
    assert count_levels(["2020-01-01 00:00:00 INFO up", "noise"]) == {"INFO": 1}
