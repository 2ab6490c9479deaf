// expect: leak
// Every kind of allocation can leak, a reset hides nothing, and a static destructor is in time.
// twin: fixed
#include <cstdio>

struct Holder {
    int *data = nullptr;
    ~Holder() { cudaFree(data); }
} holder;

int main(int argc, char **) {
    int *early, *pinned, *managed, *pooled;
    cudaMalloc(&early, 100);  // fault: leak
    if (argc > 1) cudaFree(early);
    cudaDeviceReset();
    cudaMalloc(&holder.data, 100);
    cudaMallocHost(&pinned, 200);  // fault: leak
    cudaMallocManaged(&managed, 300);  // fault: leak
    cudaMallocAsync(&pooled, 400, 0);  // fault: leak
    if (argc > 1) {
        cudaFreeHost(pinned);
        cudaFree(managed);
        cudaFreeAsync(pooled, 0);
    }
    puts("ok");
}
