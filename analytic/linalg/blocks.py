"""Walk over the rows of Phi a block at a time, on every core, never holding all of it."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from analytic.spec.basis import Basis
from analytic.spec.validation import Array

Result = TypeVar("Result")
Blocks = Iterator[tuple[slice, Array]]

BLOCK_VALUES = 2**17  # about what a core's own cache holds
FEWEST_BLOCK_ROWS = 1024
PART_ROWS = 2**16  # fixed, so that results do not depend on the number of cores

_blas = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """For many small matrices. NumPy's BLAS threads and SciPy's fight for the cores."""
    with _blas().limit(limits=1):
        yield


def map_blocks(
    work: Callable[[Blocks], Result], basis: Basis, x: Array, spare_rows: int = 0
) -> list[Result]:
    """Call `work` on each part of x, with that part's (rows, Phi^T) blocks; results in order.

    Each block has `spare_rows` unset rows below Phi^T, and `work` may overwrite it.
    """
    M = basis.size
    step = max(BLOCK_VALUES // (M + 1), FEWEST_BLOCK_ROWS)

    def blocks(start: int) -> Blocks:
        stop = min(start + PART_ROWS, len(x))
        memory = np.empty((M + spare_rows) * min(step, stop - start))
        for first in range(start, stop, step):
            n = min(step, stop - first)
            block = memory[: (M + spare_rows) * n].reshape(-1, n)
            basis.fill(x[first : first + n], block[:M])
            yield slice(first, first + n), block

    if len(x) <= PART_ROWS:
        return [work(blocks(0))]
    # The blocks are too thin for BLAS's own threads, which would only get in the way of ours.
    with one_blas_thread(), ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(work, map(blocks, range(0, len(x), PART_ROWS))))
