// expect: use-after-free
// One stream frees what another still uses.
// twin: fixed
#include <cstdio>

__global__ void fill(int *out) {
    out[threadIdx.x] = 1;  // fault
}

int main(int argc, char **) {
    int *data;
    cudaStream_t owner, user;
    cudaEvent_t event;
    cudaStreamCreate(&owner);
    cudaStreamCreate(&user);
    cudaEventCreate(&event);
    cudaMallocAsync(&data, 32 * sizeof(int), owner);
    cudaEventRecord(event, owner);
    cudaStreamWaitEvent(user, event);
    fill<<<1, 32, 0, user>>>(data);
    cudaEventRecord(event, user);
    if (argc > 1) cudaStreamWaitEvent(owner, event);
    cudaFreeAsync(data, owner);  // fault
    cudaDeviceSynchronize();
    puts("ok");
}
