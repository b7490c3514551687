import numpy as np
from threadpoolctl import threadpool_info

from voxlens.parallel import in_threads


def test_work_inside_a_lone_item_still_limits_blas():
    def blas_threads(_):
        np.ones((2, 2)) @ np.ones(2)
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    assert list(in_threads(lambda _: list(in_threads(blas_threads, [1, 2], 1)), [1], 2)) == [[{1}, {1}]]
