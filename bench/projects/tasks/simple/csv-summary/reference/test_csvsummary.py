from csvsummary import summarize


def test_only_numbers():
    assert summarize("a,b\n1,x\n3,y\n") == {"a": {"count": 2, "min": 1, "max": 3, "mean": 2}}
