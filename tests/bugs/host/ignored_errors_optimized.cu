// expect: api
// The same rules hold when the toolkit's wrappers and the launch stubs are inlined.
// flags: -O2
// twin: fixed
#include <cstdio>

__global__ void fill(int *out) { out[threadIdx.x] = 1; }

int main(int argc, char **) {
    int *data;
    if (cudaMalloc(&data, size_t{1} << 50) != cudaSuccess) cudaMalloc(&data, 2048 * sizeof(int));
    cudaMemcpy(data, data + 1, sizeof(int), cudaMemcpyKind(argc == 1 ? 9 : 3));  // fault: api
    fill<<<1, argc == 1 ? 2048 : 1024>>>(data);  // fault: api
    cudaFree(data);
    puts("ok");
}
