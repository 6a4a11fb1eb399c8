from threadpoolctl import threadpool_info, threadpool_limits

from urbimetry.core import threads


def blas_threads():
    return {each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"}


def test_every_blas_is_held_to_one_thread_and_set_free_again():
    threads._library_threads.cache_clear()
    threads._library_threads()
    with threadpool_limits(2, "blas"):
        with threads.one_blas_thread():
            assert blas_threads() == {1}
        assert blas_threads() == {2}
