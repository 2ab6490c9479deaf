// expect: clean
// Each way in which a host may learn that work is done, with a crash handler of the program's own in place.
#include <atomic>
#include <csignal>
#include <cstdio>
#include <thread>
#include <unistd.h>

__global__ void add(int *data) { data[0]++; }

__global__ void add_and_tell(int *data, volatile int *flag) {
    data[0]++;
    __threadfence_system();
    *flag = 1;
}

__global__ void wait_and_add(int *data, volatile int *flag) {
    while (*flag != 2) {}
    data[0]++;
}

int main() {
    int *data, *flag, *device, copy, right = 0, steps = 0;
    cudaStream_t stream;
    cudaEvent_t event;
    cudaStreamCreate(&stream);
    cudaEventCreate(&event);
    cudaMallocManaged(&data, 2 * sizeof(int));
    cudaMallocHost(&flag, sizeof(int));
    cudaMalloc(&device, sizeof(int));
    cudaMemset(device, 0, sizeof(int));
    data[0] = data[1] = *flag = 0;
    auto after = [&](auto wait) {
        add<<<1, 1, 0, stream>>>(data);
        signal(SIGSEGV, [](int) { _exit(3); });
        data[1]++;
        wait();
        right += data[0] == ++steps;
    };
    after([&] { cudaStreamSynchronize(0); });
    after([&] { while (cudaStreamQuery(stream) == cudaErrorNotReady) {} });
    after([&] { cudaEventRecord(event, stream), cudaEventSynchronize(event); });
    after([&] { for (cudaEventRecord(event, stream); cudaEventQuery(event) == cudaErrorNotReady;) {} });
    after([&] { cudaMemcpy(&copy, device, sizeof copy, cudaMemcpyDeviceToHost); });
    after([&] { cudaFree(device); });
    after([&] { std::thread([&] { cudaStreamSynchronize(stream); }).join(); });
    after([&] {
        std::atomic<bool> done{false};
        cudaLaunchHostFunc(stream, [](void *done) { *(std::atomic<bool> *)done = true; }, &done);
        while (!done) std::this_thread::yield();
    });

    add_and_tell<<<1, 1, 0, stream>>>(data, flag);
    while (*(volatile int *)flag == 0) {}
    right += data[0] == ++steps;
    wait_and_add<<<1, 1, 0, stream>>>(data, flag);
    *(volatile int *)flag = 2;
    cudaStreamSynchronize(stream);
    right += data[0] == ++steps;

    cudaFree(data);
    cudaFreeHost(flag);
    puts(right == steps ? "ok" : "wrong");
}
