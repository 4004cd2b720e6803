import pytest
from logstore import CorruptLog, Store


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.log"


@pytest.fixture
def store(path):
    with Store(str(path)) as store:
        yield store


def contents(store):
    return {key: store.get(key) for key in store.keys()}


def saved(path):
    with Store(str(path)) as store:
        return contents(store)


def test_changes_last_without_close(store, path):
    for key, value in (("b/2", None), ("b/1", {"é\n": [1.5]}), ("a", 1), ("c", 0)):
        store.put(key, value)
    assert [store.delete("a"), store.delete("a")] == [True, False]
    assert (store.keys("b/"), store.get("b/2", 5), store.get("a", 5)) == (["b/1", "b/2"], None, 5)
    assert saved(path) == {"b/1": {"é\n": [1.5]}, "b/2": None, "c": 0}


def test_values_are_copied_and_checked(store, path):
    value = [1]
    store.put("k", value)
    value.append(2)
    store.get("k").append(3)
    for key, bad in ((1, 1), ("k", {1})):
        with pytest.raises(TypeError):
            store.put(key, bad)
    assert contents(store) == saved(path) == {"k": [1]}


def test_rollback(store, path):
    store.put("a", 1)
    with pytest.raises(RuntimeError), store.transaction():
        store.put("b", 2)
        store.delete("a")
        assert contents(store) == {"b": 2}
        with store.transaction():
            pass
    store.put("c", 3)
    assert contents(store) == saved(path) == {"a": 1, "c": 3}


def test_cut_at_any_byte(store, path, tmp_path):
    store.put("a", 1)
    first = path.read_bytes()
    with store.transaction():
        store.put("b", 2)
        store.delete("a")
    whole = path.read_bytes()
    assert whole.startswith(first)
    for size in range(len(whole) + 1):
        copy = tmp_path / f"cut{size}"
        copy.write_bytes(whole[:size])
        with Store(str(copy)) as recovered:
            state = contents(recovered)
            recovered.put("z", 0)
        # A record that lacks only its last byte may count as whole.
        states = [[{}, {"a": 1}, {"b": 2}][(n >= len(first)) + (n >= len(whole))] for n in (size, size + 1)]
        assert state in states and saved(copy) == {**state, "z": 0}


def test_altered_byte(store, path, tmp_path):
    store.put("first", 1)
    start = path.stat().st_size
    store.put("second", "".join(str(n**7) for n in range(60)))
    middle = (start + path.stat().st_size) // 2
    store.put("third", 3)
    data = bytearray(path.read_bytes())
    data[middle] ^= 1
    (tmp_path / "bad").write_bytes(data)
    with pytest.raises(CorruptLog):
        Store(str(tmp_path / "bad"))
    assert (tmp_path / "bad").read_bytes() == data


def test_compact(store, path, tmp_path):
    for n in range(40):
        store.put("k", n)
    store.put("gone", 1)
    store.delete("gone")
    before = path.stat().st_size
    store.compact()
    assert path.stat().st_size < before / 4 and list(tmp_path.iterdir()) == [path]
    store.put("after", 1)
    assert saved(path) == {"after": 1, "k": 39}
