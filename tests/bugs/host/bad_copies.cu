// expect: out-of-bounds use-after-free api
// Copies, fills and frees that miss their allocation.
// twin: fixed
#include <cstdio>

__device__ int table[8];

int main(int argc, char **) {
    const int slip = argc == 1;
    int host[80] = {}, *data, *stale, *pinned;
    cudaMalloc(&data, 64 * sizeof(int));
    cudaMalloc(&stale, 64 * sizeof(int));
    cudaMallocHost(&pinned, 64 * sizeof(int));
    if (slip) cudaFree(stale);
    cudaMemcpy(data, host, (64 + slip) * sizeof(int), cudaMemcpyHostToDevice);  // fault: out-of-bounds
    cudaMemset(data - slip, 0, 64 * sizeof(int));  // fault: out-of-bounds
    cudaMemcpy2D(pinned, 32, data, 32 + 4 * slip, 32, 8, cudaMemcpyDeviceToHost);  // fault: out-of-bounds
    cudaMemcpyToSymbol(table, host, sizeof table, slip * sizeof(int));  // fault: out-of-bounds
    cudaMemcpy(stale, host, sizeof(int), cudaMemcpyHostToDevice);  // fault: use-after-free
    cudaMemcpy(data + 16 - slip, data, 16 * sizeof(int), cudaMemcpyDeviceToDevice);  // fault: api
    cudaMemcpy2D(data + 4, 32, data, 32, 16, 8, cudaMemcpyDeviceToDevice);
    cudaFree(stale);  // fault: use-after-free
    if (slip) cudaFree(data + 1);  // fault: api
    if (slip) cudaFree(pinned);  // fault: api
    cudaFreeHost(pinned);
    cudaFree(data);
    puts("ok");
}
