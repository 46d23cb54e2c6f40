import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

from cfx_core.tabular.cache import Cache


def test_it_works_once_for_many_threads_and_keeps_the_last_used():
    cache, made, is_awaited = Cache(4), [], threading.Event()

    def get(key):
        def make():
            is_awaited.wait(60)
            made.append(key)
            return key

        return cache.get(key, make, lambda *_: is_awaited.set())

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(get, "aaa")) == list("aaa")
    for key in range(4):
        assert (get(key), get("a")) == (key, "a")
    assert made == ["a", *range(4)]
    assert cache.get(0, lambda: "again") == "again"


def test_a_copy_has_the_results_only_if_asked_to():
    caches = [Cache(1), Cache(1, is_pickled=True)]
    assert [cache.get("key", lambda: "old") for cache in caches] == ["old", "old"]
    copies = pickle.loads(pickle.dumps(caches))
    assert [cache.get("key", lambda: "new") for cache in copies] == ["new", "old"]
