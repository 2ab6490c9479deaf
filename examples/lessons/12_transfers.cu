// Transfer cost and overlap: PCIe is far slower than the card's memory. Pin the host's side, and keep both ways busy.
#include "lesson.h"

__global__ void twice(float *values) { values[blockIdx.x * blockDim.x + threadIdx.x] *= 2; }

void round_trip(float *host, float *device, int count, cudaStream_t stream) {
    must(cudaMemcpyAsync(device, host, count * sizeof(float), cudaMemcpyHostToDevice, stream));
    twice<<<count / 256, 256, 0, stream>>>(device);
    must(cudaMemcpyAsync(host, device, count * sizeof(float), cudaMemcpyDeviceToHost, stream));
}

int main() {
    const int count = 1 << 22, pieces = 4, piece = count / pieces;
    float *device = device_array<float>(count), *pageable = (float *)malloc(count * sizeof(float)), *pinned;
    must(cudaMallocHost(&pinned, count * sizeof(float)));
    for (int i = 0; i < count; i++) pageable[i] = pinned[i] = small(i);
    cudaStream_t streams[pieces];
    for (cudaStream_t &stream : streams) must(cudaStreamCreate(&stream));

    float before = timed([&] { round_trip(pageable, device, count, 0); });
    float after = timed([&] {
        for (int i = 0; i < pieces; i++) round_trip(pinned + i * piece, device + i * piece, piece, streams[i]);
    });
    return conclude(before, after, pageable, pinned, count);
}
