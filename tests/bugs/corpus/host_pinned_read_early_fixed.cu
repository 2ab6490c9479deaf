// expect: clean
// The host waits for the stream before it reads.
#include <cstdio>
#include <cstring>

__global__ void squares(int *out) { out[threadIdx.x] = threadIdx.x * threadIdx.x; }

int main() {
    const size_t bytes = 1024 * sizeof(int);
    int *pinned, *out;
    cudaStream_t stream;
    cudaStreamCreate(&stream);
    cudaMallocHost(&pinned, bytes);
    memset(pinned, 0, bytes);
    cudaMalloc(&out, bytes);
    squares<<<1, 1024, 0, stream>>>(out);
    cudaMemcpyAsync(pinned, out, bytes, cudaMemcpyDeviceToHost, stream);
    cudaStreamSynchronize(stream);
    puts(pinned[1023] == 1023 * 1023 ? "ok" : "wrong");
    cudaStreamDestroy(stream);
    cudaFreeHost(pinned);
    cudaFree(out);
}
