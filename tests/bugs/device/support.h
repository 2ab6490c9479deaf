// What the programs in this folder share. Each is faulty when run plainly, and correct when given an argument.
#pragma once

#include <cstdio>
#include <vector>

inline std::vector<void *> allocations;

template <class T = int> T *unwritten(size_t count) {
    T *data;
    cudaMalloc(&data, count * sizeof(T));
    allocations.push_back(data);
    return data;
}

template <class T = int> T *zeros(size_t count) {
    T *data = unwritten<T>(count);
    cudaMemset(data, 0, count * sizeof(T));
    return data;
}

template <class T> T fetch(const T *data) {
    T value;
    cudaMemcpy(&value, data, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

inline int finish(bool right = true) {
    right = cudaDeviceSynchronize() == cudaSuccess && right;
    for (void *data : allocations) cudaFree(data);
    puts(right ? "ok" : "wrong");
    return 0;
}
