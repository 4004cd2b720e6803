from datetime import datetime

import pytest
from logparse import count_levels, parse_line


def test_fields():
    want = {"time": datetime(2024, 3, 1, 12, 0, 5), "level": "ERROR", "message": "disk full"}
    assert parse_line("2024-03-01 12:00:05 ERROR disk full") == want


def test_message_is_stripped_and_otherwise_kept():
    assert parse_line("2024-03-01 12:00:05 INFO a  b: ERROR c \n")["message"] == "a  b: ERROR c"


@pytest.mark.parametrize(
    "line",
    [
        "",
        "hello",
        "2024-02-30 12:00:05 INFO x",
        "2024-03-01 25:00:00 INFO x",
        "2024-03-01 12:00:05 TRACE x",
        "2024-03-01 12:00:05 INFO",
    ],
)
def test_bad_line(line):
    assert parse_line(line) is None


def test_count_levels():
    lines = [f"2024-03-01 12:00:05 {level} x" for level in ("INFO", "DEBUG", "INFO", "WARNING", "FATAL")]
    assert count_levels([*lines, "ERROR"]) == {"INFO": 2, "DEBUG": 1, "WARNING": 1}


def test_count_nothing():
    assert count_levels([]) == {}
