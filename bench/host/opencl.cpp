// The benchmark's cases as an OpenCL program, on the first device of the first platform.
// It reads the kernels from the folder `kernels` under the working directory.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#define KERNEL(name) #name

struct Shape {
    int x, y = 1, z = 1;
};

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void check(cl_int error, const char *doing) {
    if (error == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d while %s\n", error, doing);
    exit(1);
}

static void finish() { check(clFinish(queue), "waiting"); }

template <class T> struct Buffer {
    cl_mem memory;
    size_t count;

    explicit Buffer(size_t count) : Buffer(std::vector<T>(count)) {}
    explicit Buffer(const std::vector<T> &values) : count(values.size()) {
        cl_int error;
        memory = clCreateBuffer(context, CL_MEM_READ_WRITE, count * sizeof(T), nullptr, &error);
        check(error, "allocating");
        write(values);
    }
    Buffer(const Buffer &) = delete;
    ~Buffer() { clReleaseMemObject(memory); }

    void clear() {
        T zero = 0;
        check(clEnqueueFillBuffer(queue, memory, &zero, sizeof(T), 0, count * sizeof(T), 0, nullptr, nullptr),
              "filling");
    }
    void write(const std::vector<T> &values) {
        size_t bytes = count * sizeof(T);
        check(clEnqueueWriteBuffer(queue, memory, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr), "writing");
    }
    std::vector<T> read() const {
        std::vector<T> values(count);
        size_t bytes = count * sizeof(T);
        check(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, bytes, values.data(), 0, nullptr, nullptr), "reading");
        return values;
    }
};

template <class T> void set_argument(cl_kernel kernel, int index, const T &value) {
    check(clSetKernelArg(kernel, index, sizeof(T), &value), "setting an argument");
}
template <class T> void set_argument(cl_kernel kernel, int index, const Buffer<T> &buffer) {
    set_argument(kernel, index, buffer.memory);
}

static cl_kernel kernel_named(const char *name) {
    static std::map<std::string, cl_kernel> kernels;
    cl_kernel &kernel = kernels[name];
    cl_int error = CL_SUCCESS;
    if (!kernel) kernel = clCreateKernel(program, name, &error);
    check(error, "finding a kernel");
    return kernel;
}

template <class... Arguments> void launch(const char *name, Shape grid, Shape block, const Arguments &...arguments) {
    cl_kernel kernel = kernel_named(name);
    int index = 0;
    (set_argument(kernel, index++, arguments), ...);
    size_t local[] = {size_t(block.x), size_t(block.y), size_t(block.z)};
    size_t global[] = {grid.x * local[0], grid.y * local[1], grid.z * local[2]};
    int dimensions = global[2] > 1 ? 3 : global[1] > 1 ? 2 : 1;
    check(clEnqueueNDRangeKernel(queue, kernel, dimensions, nullptr, global, local, 0, nullptr, nullptr), "launching");
}

#include "cases.h"

class RadixSort {
  public:
    explicit RadixSort(int n) : groups(n / (128 * 16)), spare(n), totals(16 * groups), scan(16 * groups) {}

    void operator()(Buffer<unsigned> &in, Buffer<unsigned> &out) {
        for (int shift = 0; shift < 32; shift += 8) {
            pass(shift, shift == 0 ? in : out, spare);
            pass(shift + 4, spare, out);
        }
    }

  private:
    int groups;
    Buffer<unsigned> spare;
    Buffer<int> totals;
    cases::Scan scan;

    void pass(int shift, Buffer<unsigned> &in, Buffer<unsigned> &out) {
        launch(KERNEL(count_digits), {groups}, {128}, shift, in, totals);
        scan(totals, totals);
        launch(KERNEL(scatter_digits), {groups}, {128}, shift, in, totals, out);
    }
};

static std::string kernel_source() {
    std::ostringstream source;
    for (std::string name :
         {"arithmetic", "irregular", "matrices", "networks", "reductions", "sort", "stencils", "streaming"}) {
        std::ifstream file("kernels/" + name + ".cl");
        if (!file) {
            fprintf(stderr, "cannot read kernels/%s.cl\n", name.c_str());
            exit(1);
        }
        source << file.rdbuf();
    }
    return source.str();
}

static void open_device() {
    cl_platform_id platform;
    cl_device_id device;
    cl_int error;
    check(clGetPlatformIDs(1, &platform, nullptr), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr), "finding a device");
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &error);
    check(error, "making a context");
    queue = clCreateCommandQueue(context, device, 0, &error);
    check(error, "making a queue");

    std::string source = kernel_source();
    const char *text = source.c_str();
    program = clCreateProgramWithSource(context, 1, &text, nullptr, &error);
    check(error, "making the program");
    // nvcc fuses multiplications and additions unasked, and does no other fast math.
    error = clBuildProgram(program, 1, &device, "-cl-mad-enable", nullptr, nullptr);
    if (error != CL_SUCCESS) {
        std::vector<char> log(1 << 16);
        clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
        fputs(log.data(), stderr);
    }
    check(error, "building");
}

int main(int argc, char **argv) {
    open_device();
    std::vector<Case> all = cases::common();
    all.push_back({"sort", cases::run_sort<RadixSort>});
    return run_cases(all, argc, argv);
}
