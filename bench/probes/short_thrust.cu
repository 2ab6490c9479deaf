// Many large kernels that each run once on little data: the program that a compiler must not hold up.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/transform.h>
#include <thrust/unique.h>

#include <cstdio>

struct Scramble {
    __device__ int operator()(int i) const { return i * 7919 % 1000; }
};

int main() {
    thrust::device_vector<int> values(20000);
    thrust::sequence(values.begin(), values.end());
    thrust::transform(values.begin(), values.end(), values.begin(), Scramble());
    thrust::sort(values.begin(), values.end());
    values.erase(thrust::unique(values.begin(), values.end()), values.end());
    thrust::inclusive_scan(values.begin(), values.end(), values.begin());
    int total = thrust::reduce(values.begin(), values.end());
    printf("%d\n", total);
    // The sum of the first thousand triangular numbers, counting from zero.
    return total == 999 * 1000 * 1001 / 6 ? 0 : 1;
}
