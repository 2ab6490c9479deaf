// The first CUDA program: add two vectors, with one thread for each element.
#include <cstdio>
#include <vector>

__global__ void add(const float *a, const float *b, float *sum, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) sum[i] = a[i] + b[i];
}

int main() {
    const int count = 1000000, block = 256;
    const size_t bytes = count * sizeof(float);
    std::vector<float> a(count), b(count), sum(count);
    for (int i = 0; i < count; i++) a[i] = i, b[i] = 2.0f * i;

    float *device_a, *device_b, *device_sum;
    cudaMalloc(&device_a, bytes);
    cudaMalloc(&device_b, bytes);
    cudaMalloc(&device_sum, bytes);
    cudaMemcpy(device_a, a.data(), bytes, cudaMemcpyHostToDevice);
    cudaMemcpy(device_b, b.data(), bytes, cudaMemcpyHostToDevice);
    add<<<(count + block - 1) / block, block>>>(device_a, device_b, device_sum, count);
    cudaMemcpy(sum.data(), device_sum, bytes, cudaMemcpyDeviceToHost);
    cudaFree(device_a);
    cudaFree(device_b);
    cudaFree(device_sum);
    if (cudaError_t error = cudaGetLastError()) {
        printf("%s\n", cudaGetErrorString(error));
        return 1;
    }

    int wrong = 0;
    for (int i = 0; i < count; i++) wrong += sum[i] != a[i] + b[i];
    cudaDeviceProp card;
    cudaGetDeviceProperties(&card, 0);
    printf("%d sums on %s, %d wrong\n", count, card.name, wrong);
    return wrong != 0;
}
