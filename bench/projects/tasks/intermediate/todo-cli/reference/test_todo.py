from todo import main


def test_add_and_list(tmp_path, capsys):
    for command in ("add milk", "done 1", "list --all"):
        assert main(["--file", str(tmp_path / "t.json"), *command.split()]) == 0
    assert capsys.readouterr().out == "added 1\ndone 1\n1 [x] normal milk\n"
