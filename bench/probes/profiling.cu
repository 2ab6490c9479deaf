// Work whose processor time under `softwarp profile` is compared with that of a plain run.
// `product ORDER` multiplies two matrices; `repeated` and `distinct` make 100,000 tiny launches.
#include <cstdio>
#include <cstdlib>
#include <string>

__global__ void product(const float *a, const float *b, float *c, int order) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = blockIdx.x * blockDim.x + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < order; k++) sum += a[row * order + k] * b[k * order + column];
    c[row * order + column] = sum;
}

__global__ void put(float *values, int value) { values[threadIdx.x] = value; }

int main(int count, char **words) {
    std::string kind = count > 1 ? words[1] : "";
    int order = count > 2 ? atoi(words[2]) / 16 * 16 : 16, area = order * order;
    float *memory;
    cudaMalloc(&memory, 3 * sizeof(float) * area);
    cudaMemset(memory, 0, 3 * sizeof(float) * area);
    if (kind == "product") {
        product<<<dim3(order / 16, order / 16), dim3(16, 16)>>>(memory, memory + area, memory + 2 * area, order);
    } else if (kind == "repeated" || kind == "distinct") {
        for (int launch = 0; launch < 100000; launch++) put<<<1, 32>>>(memory, kind == "distinct" ? launch : 0);
    } else {
        fputs("give `product ORDER`, `repeated` or `distinct`\n", stderr);
        return 2;
    }
    return cudaDeviceSynchronize() != cudaSuccess;
}
