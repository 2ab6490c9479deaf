// expect: clean
// The host waits for the producer.
#include <cstdio>

__global__ void produce(int *data) {
    data[threadIdx.x] = threadIdx.x;
}

__global__ void consume(const int *data, int *out) {
    out[threadIdx.x] = 2 * data[threadIdx.x];
}

int main() {
    int host[256], *data, *out;
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaMalloc(&data, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemset(data, 0, sizeof host);
    cudaDeviceSynchronize();
    produce<<<1, 256, 0, first>>>(data);
    cudaStreamSynchronize(first);
    consume<<<1, 256, 0, second>>>(data, out);
    cudaDeviceSynchronize();
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[255] == 510 ? "ok" : "wrong");
    cudaStreamDestroy(first);
    cudaStreamDestroy(second);
    cudaFree(data);
    cudaFree(out);
}
