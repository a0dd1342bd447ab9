import threading

import pytest

from backcheck.kernels.threads import in_order, in_threads, thread_count


@pytest.fixture(autouse=True)
def _four_cores(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "4")


def test_results_keep_their_order_and_few_items_are_held():
    drawn, second_is_done = [], threading.Event()

    def work(item):
        if item == 0:
            assert second_is_done.wait(30)
        second_is_done.set()
        return -item

    items = (drawn.append(item) or item for item in range(20))
    for item, result in enumerate(in_order(work, items, at_once=2, ahead=1)):
        assert (result, len(drawn)) == (-item, min(item + 3, 20))


def test_threads_share_the_cores_among_their_own_threads():
    assert in_threads(lambda _: thread_count(), range(9)) == [1] * 9
    assert list(in_order(lambda _: thread_count(), range(3), at_once=2)) == [2] * 3
    assert list(in_order(lambda _: thread_count(), range(1), at_once=2)) == [4]


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        in_threads(lambda item: 1 / item, [2, 1, 0, 3])
