"""Shared memory, atomics, device functions, streams, printing and a grid's barrier. With BUG set, threads race."""

# mypy: allow-untyped-decorators, allow-untyped-defs, allow-incomplete-defs

import os

import numpy as np
from numba import cuda, float32

THREADS = 64
HAS_BARRIER = "BUG" not in os.environ


@cuda.jit(device=True)
def mirrored(index):
    return THREADS - 1 - index


@cuda.jit
def reverse(values, histogram):
    tile = cuda.shared.array(THREADS, float32)
    tile[cuda.threadIdx.x] = values[cuda.grid(1)]
    if HAS_BARRIER:
        cuda.syncthreads()
    value = tile[mirrored(cuda.threadIdx.x)]  # BUG
    values[cuda.grid(1)] = value
    cuda.atomic.add(histogram, int(value) % 4, 1)
    if cuda.grid(1) == 0:
        print("first", int(value))


@cuda.jit(max_registers=12)
def rotate(values):
    grid = cuda.cg.this_grid()
    for _ in range(3):
        value = values[(cuda.grid(1) + THREADS) % values.size]
        grid.sync()
        values[cuda.grid(1)] = value
        grid.sync()


def test_grid_barrier() -> None:
    values = cuda.to_device(np.arange(5 * THREADS))
    rotate[5, THREADS](values)
    assert (values.copy_to_host() == np.roll(np.arange(5 * THREADS), -3 * THREADS)).all()
    assert list(rotate.get_regs_per_thread().values()) == [12]


def test_reverse() -> None:
    stream, numbers = cuda.stream(), np.arange(4 * THREADS, dtype=np.float32)
    values, histogram = cuda.to_device(numbers, stream), cuda.to_device(np.zeros(4, np.int32), stream)
    reverse[4, THREADS, stream](values, histogram)
    stream.synchronize()
    assert (values.copy_to_host().reshape(4, -1) == numbers.reshape(4, -1)[:, ::-1]).all()
    assert list(histogram.copy_to_host()) == [THREADS] * 4


if __name__ == "__main__":
    test_reverse()
    test_grid_barrier()
    print("ok")
