// expect: clean
// The last thread wraps round.
#include <cstdio>

__global__ void weighted_pairs(const float *in, float *out) {
    __shared__ float value[128], weight[128];
    int t = threadIdx.x;
    value[t] = in[t];
    weight[t] = 1.0f / (t + 1);
    __syncthreads();
    float right = value[(t + 1) % 128];
    out[t] = (value[t] + right) * weight[127 - t];
}

int main() {
    float host[128], *in, *out;
    for (int i = 0; i < 128; i++) host[i] = i;
    cudaMalloc(&in, sizeof host);
    cudaMalloc(&out, sizeof host);
    cudaMemcpy(in, host, sizeof host, cudaMemcpyHostToDevice);
    weighted_pairs<<<1, 128>>>(in, out);
    cudaMemcpy(host, out, sizeof host, cudaMemcpyDeviceToHost);
    puts(host[127] == 127 ? "ok" : "wrong");
    cudaFree(in);
    cudaFree(out);
}
