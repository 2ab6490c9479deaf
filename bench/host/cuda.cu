// The benchmark's cases as a CUDA program. Its arguments name the cases to run; after a first `--memory`, it also
// prints how much memory they took.
#include <cstdio>
#include <cstdlib>
#include <sys/resource.h>
#include <vector>

#include "../kernels/arithmetic.cu"
#include "../kernels/irregular.cu"
#include "../kernels/matrices.cu"
#include "../kernels/networks.cu"
#include "../kernels/reductions.cu"
#include "../kernels/stencils.cu"
#include "../kernels/streaming.cu"

#define KERNEL(name) ::name

struct Shape {
    int x, y = 1, z = 1;
};

static void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(error));
    exit(1);
}

static void finish() { check(cudaDeviceSynchronize()); }

// Of all buffers, at present and at most.
static size_t device_bytes, most_device_bytes;

template <class T> struct Buffer {
    T *data;
    size_t count;

    explicit Buffer(size_t count) : count(count) {
        check(cudaMalloc(&data, count * sizeof(T)));
        device_bytes += count * sizeof(T);
        if (device_bytes > most_device_bytes) most_device_bytes = device_bytes;
        clear();
    }
    explicit Buffer(const std::vector<T> &values) : Buffer(values.size()) { write(values); }
    Buffer(const Buffer &) = delete;
    ~Buffer() {
        check(cudaFree(data));
        device_bytes -= count * sizeof(T);
    }

    void clear() { check(cudaMemsetAsync(data, 0, count * sizeof(T))); }
    void write(const std::vector<T> &values) {
        check(cudaMemcpy(data, values.data(), count * sizeof(T), cudaMemcpyHostToDevice));
    }
    std::vector<T> read() const {
        std::vector<T> values(count);
        check(cudaMemcpy(values.data(), data, count * sizeof(T), cudaMemcpyDeviceToHost));
        return values;
    }
};

template <class T> T argument(const T &value) { return value; }
template <class T> T *argument(const Buffer<T> &buffer) { return buffer.data; }

template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), Shape grid, Shape block, const Arguments &...arguments) {
    kernel<<<dim3(grid.x, grid.y, grid.z), dim3(block.x, block.y, block.z)>>>((Parameters)argument(arguments)...);
    check(cudaGetLastError());
}

#include "cases.h"

// CUB comes with nvcc.
#if __has_include(<cub/device/device_radix_sort.cuh>)
#include <cub/device/device_radix_sort.cuh>

class CubSort {
  public:
    explicit CubSort(int n) : n(n), scratch(scratch_bytes(n)) {}

    void operator()(Buffer<unsigned> &in, Buffer<unsigned> &out) {
        check(cub::DeviceRadixSort::SortKeys(scratch.data, scratch.count, in.data, out.data, n));
    }

  private:
    int n;
    Buffer<char> scratch;

    static size_t scratch_bytes(int n) {
        size_t bytes = 0;
        check(cub::DeviceRadixSort::SortKeys<unsigned>(nullptr, bytes, nullptr, nullptr, n));
        return bytes;
    }
};
#endif

int main(int argc, char **argv) {
    std::vector<Case> all = cases::common();
#if __has_include(<cub/device/device_radix_sort.cuh>)
    all.push_back({"sort", cases::run_sort<CubSort>});
#endif
    if (argc < 2 || std::string(argv[1]) != "--memory") return run_cases(all, argc, argv);
    int status = run_cases(all, argc - 1, argv + 1);
    rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("memory device_bytes %zu peak_bytes %.0f\n", most_device_bytes, usage.ru_maxrss * 1024.0);
    return status;
}
