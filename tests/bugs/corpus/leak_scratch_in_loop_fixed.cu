// expect: clean
// Each step frees the buffer of the step before.
#include <cstdio>

__global__ void step(float *state, float *scratch) {
    scratch[threadIdx.x] = state[threadIdx.x] + 1;
    state[threadIdx.x] = 0.5f * scratch[threadIdx.x];
}

int main() {
    float host[128], *state, *scratch = nullptr;
    cudaMalloc(&state, sizeof host);
    cudaMemset(state, 0, sizeof host);
    for (int i = 0; i < 4; i++) {
        cudaFree(scratch);
        cudaMalloc(&scratch, sizeof host);
        step<<<1, 128>>>(state, scratch);
    }
    cudaMemcpy(host, state, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[0] == 0.9375f ? "ok" : "wrong");
    cudaFree(scratch);
    cudaFree(state);
}
