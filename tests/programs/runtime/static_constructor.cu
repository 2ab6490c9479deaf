// A file's kernels and variables are registered before its static constructors run.
#include <cstdio>

__device__ int value;

__global__ void add_one() { value++; }

static struct Early {
    Early() {
        int start = 41;
        printf("copy %d\n", cudaMemcpyToSymbol(value, &start, sizeof start));
        add_one<<<1, 1>>>();
        printf("launch %d\n", cudaGetLastError());
    }
} early;

int main() {
    int result = 0;
    cudaMemcpyFromSymbol(&result, value, sizeof result);
    printf("%d\n", result);
}
