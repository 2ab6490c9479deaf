// expect: clean
// The tally has a slot for every digit.
#include <cstdio>

__global__ void most_repeats(const int *numbers, int *out) {
    int tally[10] = {};
    for (int v = numbers[threadIdx.x]; v > 0; v /= 10)
        tally[v % 10]++;
    int best = 0;
    for (int d = 0; d < 10; d++) best = max(best, tally[d]);
    out[threadIdx.x] = best;
}

int main() {
    int host[64], *numbers, *out;
    for (int i = 0; i < 64; i++) host[i] = 1100 + i;
    cudaMalloc(&numbers, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(numbers, host, sizeof host, cudaMemcpyHostToDevice);
    most_repeats<<<1, 64>>>(numbers, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[11] == 4 ? "ok" : "wrong");
    cudaFree(numbers);
    cudaFree(out);
}
