import subprocess
import sys

import pytest


@pytest.fixture
def todo(tmp_path):
    def run(*args, status=0):
        command = [sys.executable, "-m", "todo", "--file", str(tmp_path / "tasks.json"), *args]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == status, result.stderr
        if status:
            assert result.stderr and "Traceback" not in result.stderr and not result.stdout
        return result.stdout.splitlines()

    return run


def test_order_and_form(todo):
    todo("add", "Someday", "--priority", "low")
    todo("add", "Buy milk")
    todo("add", "Later", "--due", "2025-03-01")
    todo("add", "Sooner", "--due", "2025-02-01")
    todo("add", "Pay rent", "--priority", "high")
    assert todo("list") == [
        "5 [ ] high Pay rent",
        "4 [ ] normal Sooner (due 2025-02-01)",
        "3 [ ] normal Later (due 2025-03-01)",
        "2 [ ] normal Buy milk",
        "1 [ ] low Someday",
    ]


def test_done(todo):
    assert todo("list") == []
    assert todo("add", "a") + todo("done", "1") == ["added 1", "done 1"]
    assert (todo("list"), todo("list", "--all")) == ([], ["1 [x] normal a"])


def test_ids_are_not_used_again(todo):
    assert todo("add", "a") + todo("remove", "1") + todo("add", "b") == ["added 1", "removed 1", "added 2"]
    todo("done", "1", status=1)


def test_bad_usage(todo):
    todo("add", "a", "--due", "2025-02-30", status=2)
    todo("add", "a", "--priority", "urgent", status=2)
    assert todo("list") == []


def test_damaged_file_is_kept(todo, tmp_path):
    (tmp_path / "tasks.json").write_text("{oops")
    todo("add", "a", status=1)
    assert (tmp_path / "tasks.json").read_text() == "{oops"
