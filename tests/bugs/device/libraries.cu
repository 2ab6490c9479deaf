// expect: clean
// Thrust's and CUB's sorts, scans and reductions, on lengths that leave the last tile partly empty.
// compilers: nvcc
#include <cub/device/device_radix_sort.cuh>
#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include "support.h"

// Too large to travel with its status in one word, so the scan needs fences.
struct Triple { long long a, b, c; };

struct Add {
    __host__ __device__ Triple operator()(Triple x, Triple y) const { return {x.a + y.a, x.b + y.b, x.c + y.c}; }
};

struct ByLastDigit {
    __host__ __device__ bool operator()(int x, int y) const { return x % 10 < y % 10; }
};

struct IsOdd {
    __host__ __device__ bool operator()(int x) const { return x & 1; }
};

int main() {
    bool right = true;
    for (int n : {77, 20011}) {
        int *keys = unwritten(n), *values = unwritten(n), *sorted = unwritten(n), *moved = unwritten(n);
        thrust::sequence(thrust::device, keys, keys + n, n - 1, -1);
        thrust::sequence(thrust::device, values, values + n);
        size_t bytes = 0;
        cub::DeviceRadixSort::SortPairs(nullptr, bytes, keys, sorted, values, moved, n);
        cub::DeviceRadixSort::SortPairs(unwritten<char>(bytes), bytes, keys, sorted, values, moved, n);
        right = right && fetch(moved) == n - 1;
        thrust::stable_sort(thrust::device, sorted, sorted + n, ByLastDigit());
        right = right && fetch(sorted + 1) == 10 && thrust::reduce(thrust::device, keys, keys + n) == n * (n - 1) / 2;
        right = right && thrust::copy_if(thrust::device, keys, keys + n, values, IsOdd()) - values == n / 2;
        right = right && thrust::unique(thrust::device, keys, keys + n) == keys + n;
        Triple *triples = zeros<Triple>(n);
        thrust::exclusive_scan(thrust::device, triples, triples + n, triples, Triple{1, 2, 3}, Add());
        right = right && fetch(triples + n - 1).c == 3;
    }
    return finish(right);
}
