import pytest
from ttlcache import Cache, memoize


@pytest.fixture
def now():
    return [0.0]


@pytest.fixture
def cache(now):
    return Cache(2, 10, clock=lambda: now[0])


@pytest.mark.parametrize("capacity, ttl", [(0, 1), (1, 0), (1, -1)])
def test_bad_arguments(capacity, ttl):
    with pytest.raises(ValueError):
        Cache(capacity, ttl)


def test_expiry(cache, now):
    cache.set("a", 1)
    now[0] = 9.9
    assert cache.get("a") == 1
    now[0] = 10
    assert (len(cache), "a" in cache, cache.get("a", "gone")) == (0, False, "gone")
    assert cache.stats() == {"hits": 1, "misses": 1, "evictions": 0}


def test_setting_again_renews_and_evicts_nothing(cache, now):
    cache.set("a", 1)
    cache.set("b", 2)
    now[0] = 8
    cache.set("b", 3)
    assert "a" in cache
    now[0] = 15
    assert (cache.get("a"), cache.get("b")) == (None, 3)


def test_least_recently_used_goes(cache):
    cache.set("a", 1)
    cache.set("b", 2)
    cache.get("a")
    assert "b" in cache
    cache.set("c", 3)
    assert ["a" in cache, "b" in cache, "c" in cache] == [True, False, True]
    assert cache.stats() == {"hits": 1, "misses": 0, "evictions": 1}


def test_expired_entries_go_first(cache, now):
    cache.set("old", 1)
    now[0] = 6
    cache.set("new", 2)
    cache.get("old")
    now[0] = 11
    cache.set("newer", 3)
    assert "new" in cache and cache.stats()["evictions"] == 0


def test_delete(cache, now):
    cache.set("a", 1)
    cache.set("b", 1)
    assert [cache.delete("a"), cache.delete("a")] == [True, False]
    now[0] = 20
    assert cache.delete("b") is False


def test_memoize(cache):
    calls = []

    @memoize(cache)
    def note(**kwargs):
        calls.append(kwargs)

    note(a=1, b=2)
    note(b=2, a=1)
    note(a=2, b=1)
    assert len(calls) == 2 and note.__name__ == "note"


def test_functions_share_a_cache(cache):
    first, second = memoize(cache)(lambda n: n + 1), memoize(cache)(lambda n: 1 / n)
    assert (first(2), second(2)) == (3, 0.5)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            second(0)
