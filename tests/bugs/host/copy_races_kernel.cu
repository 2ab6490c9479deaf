// expect: race
// A copy in one stream overwrites what a kernel in another reads.
// twin: fixed
#include <cstdio>

__global__ void twice(const int *in, int *out) {
    out[threadIdx.x] = 2 * in[threadIdx.x];  // fault
}

int main(int argc, char **) {
    int host[32] = {1, 2, 3}, *in, *out;
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, argc == 1 ? cudaStreamNonBlocking : cudaStreamDefault);
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemset(in, 0, sizeof host);
    cudaDeviceSynchronize();
    twice<<<1, 32, 0, stream>>>(in, out);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);  // fault
    cudaFree(in);
    cudaFree(out);
    puts("ok");
}
