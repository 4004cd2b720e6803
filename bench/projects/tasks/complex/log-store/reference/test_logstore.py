from logstore import Store


def test_reopen(tmp_path):
    with Store(tmp_path / "db") as store, store.transaction():
        store.put("a", [1])
    assert Store(tmp_path / "db").get("a") == [1]
