// expect: host-access
// Files and pipes work on the rest of a page that queued work uses, and are findings on that work's own bytes.
// twin: fixed
#include <cstdio>
#include <cstring>
#include <fstream>
#include <unistd.h>

int main(int argc, char **) {
    const int half = 10000;
    char *pinned, *device;
    cudaMallocHost(&pinned, 2 * half);
    cudaMalloc(&device, half);
    cudaMemset(device, 'd', half);
    memset(pinned, 'h', 2 * half);
    FILE *file = tmpfile();
    setbuf(file, nullptr);
    int ends[2];
    bool ok = pipe(ends) == 0;

    cudaMemcpyAsync(pinned, device, half, cudaMemcpyDeviceToHost);
    char *rest = pinned + half;
    ok &= write(ends[1], rest, 8) == 8 && read(ends[0], rest + 8, 8) == 8;
    ok &= fwrite(rest, 1, half, file) == half;
    rewind(file);
    ok &= fread(rest, 1, half, file) == half;
    ok &= std::ifstream("/dev/zero").read(rest, half).good() && rest[0] == 0;
    if (argc > 1) cudaDeviceSynchronize();
    ok &= fwrite(pinned, 1, half, file) == half;  // fault: host-access

    cudaFreeHost(pinned);
    cudaFree(device);
    puts(ok ? "ok" : "wrong");
}
