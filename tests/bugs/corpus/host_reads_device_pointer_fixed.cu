// expect: clean
// The host copies the result back.
#include <cstdio>

__global__ void cubes(int *out) {
    int t = threadIdx.x;
    out[t] = t * t * t;
}

int main() {
    int *out;
    cudaMalloc(&out, 32 * sizeof(int));
    cubes<<<1, 32>>>(out);
    cudaDeviceSynchronize();
    int cube;
    cudaMemcpy(&cube, out + 3, sizeof cube, cudaMemcpyDeviceToHost);
    puts(cube == 27 ? "ok" : "wrong");
    cudaFree(out);
}
