from ttlcache import Cache, memoize


def test_memoize_evicts():
    cache = Cache(1, 60)
    double = memoize(cache)(lambda n: 2 * n)
    assert [double(1), double(1), double(2)] == [2, 2, 4]
    assert cache.stats() == {"hits": 1, "misses": 2, "evictions": 1}
