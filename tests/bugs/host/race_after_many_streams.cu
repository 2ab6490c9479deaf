// expect: race
// twin: ordered
// compilers: clang
// Many streams have come and gone in good order, and then two race.
#include <cstdio>

__global__ void clear(int *data) { *data = 0; }

__global__ void produce(int *data) {
    *data = 1;  // fault
}

__global__ void consume(int *data) {
    data[1] = *data;  // fault
}

int main(int count, char **) {
    int *data;
    cudaStream_t first, second;
    cudaMalloc(&data, 2 * sizeof *data);
    for (int round = 0; round < 100; round++) {
        cudaStreamCreate(&first);
        clear<<<1, 1, 0, first>>>(data);
        cudaStreamSynchronize(first);
        cudaStreamDestroy(first);
    }
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    produce<<<1, 1, 0, first>>>(data);
    consume<<<1, 1, 0, count > 1 ? first : second>>>(data);
    cudaDeviceSynchronize();
    cudaFree(data);
    puts("ok");
}
