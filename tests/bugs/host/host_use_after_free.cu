// expect: use-after-free
// The host uses pinned and managed memory that it has freed.
// twin: fixed
#include <cstdio>

int main(int argc, char **) {
    int *pinned, *managed;
    cudaMallocHost(&pinned, 64 * sizeof(int));
    cudaMallocManaged(&managed, 64 * sizeof(int));
    pinned[3] = 7;
    if (argc == 1) cudaFreeHost(pinned);
    if (argc == 1) cudaFree(managed);
    int value = pinned[3];  // fault: use-after-free
    managed[5] = value;  // fault: use-after-free
    if (argc > 1) cudaFreeHost(pinned);
    if (argc > 1) cudaFree(managed);
    puts("ok");
}
