// expect: host-access
// The host touches bytes that queued work uses, right beside others that it may touch.
// twin: fixed
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

__global__ void even(int *data) { data[2 * threadIdx.x] = 1; }
__global__ void count(int *total) { atomicAdd(total, 1); }
__global__ void look_up(const int *table, int *out) { out[threadIdx.x] = table[threadIdx.x]; }

int main(int argc, char **) {
    const int slip = argc == 1;
    int *managed, *pinned, *device, *own = (int *)aligned_alloc(4096, 8192), sum = 0;
    cudaStream_t first, second;
    cudaStreamCreate(&first);
    cudaStreamCreate(&second);
    cudaMallocManaged(&managed, 256 * sizeof(int));
    cudaMallocHost(&pinned, 256 * sizeof(int));
    cudaMalloc(&device, 256 * sizeof(int));
    cudaHostRegister(own, 8192, 0);
    for (int i = 0; i < 256; i++) managed[i] = pinned[i] = own[i] = 0;

    // Interleaved elements, with the slip at the very end, long after the kernel is over.
    even<<<1, 128, 0, first>>>(managed);
    usleep(50000);
    for (int i = 0; i < 128; i++) managed[2 * i + 1 - (slip && i == 127)] = 2;  // fault: host-access
    cudaDeviceSynchronize();

    // The wrong stream is waited for.
    count<<<1, 32, 0, first>>>(managed);
    cudaStreamSynchronize(slip ? second : first);
    sum += managed[0];  // fault: host-access
    cudaDeviceSynchronize();

    // The source of a copy may be read, and not written.
    cudaMemcpyAsync(device, pinned, 128 * sizeof(int), cudaMemcpyHostToDevice, first);
    sum += pinned[0];
    pinned[128 - slip] = 3;  // fault: host-access
    cudaDeviceSynchronize();

    // So may what a kernel only reads, from any thread.
    look_up<<<1, 32, 0, first>>>(managed, device);
    std::thread([&] {
        sum += managed[1];
        managed[32 - slip] = 4;  // fault: host-access
    }).join();
    cudaDeviceSynchronize();

    // The gaps between rows are the host's, in registered memory too.
    cudaMemcpy2DAsync(own, 64, device, 32, 32, 4, cudaMemcpyDeviceToHost, first);
    sum += own[24 - slip];  // fault: host-access
    cudaDeviceSynchronize();

    cudaHostUnregister(own);
    cudaFree(managed);
    cudaFree(device);
    cudaFreeHost(pinned);
    puts(sum == 35 ? "ok" : "wrong");
}
