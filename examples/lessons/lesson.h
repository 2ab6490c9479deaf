// What the lessons share: arrays on the device, a stopwatch, and the last word.
#pragma once
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <cuda_runtime.h>

inline void must(cudaError_t error) {
    if (error == cudaSuccess) return;
    printf("%s\n", cudaGetErrorString(error));
    exit(1);
}

template <class T> T *device_array(size_t count) {
    T *array;
    must(cudaMalloc(&array, count * sizeof(T)));
    return array;
}

// Element i is value(i).
template <class T, class F> T *device_array(size_t count, F value) {
    T *array = device_array<T>(count), *host = (T *)malloc(count * sizeof(T));
    for (size_t i = 0; i < count; i++) host[i] = value(i);
    must(cudaMemcpy(array, host, count * sizeof(T), cudaMemcpyHostToDevice));
    free(host);
    return array;
}

// Small whole numbers, which floats add up exactly in any order.
inline float small(size_t i) { return i % 13; }

// Microseconds on the device's clock, which is the modelled card's under `softwarp profile`.
template <class F> float timed(F work) {
    cudaEvent_t start, stop;
    must(cudaEventCreate(&start));
    must(cudaEventCreate(&stop));
    must(cudaEventRecord(start));
    work();
    must(cudaGetLastError());
    must(cudaEventRecord(stop));
    must(cudaEventSynchronize(stop));
    float milliseconds;
    must(cudaEventElapsedTime(&milliseconds, start, stop));
    return 1000 * milliseconds;
}

// Prints both times, and gives the exit status: the faster way must have the slower one's results.
template <class T> int conclude(float before, float after, const T *expected, const T *found, size_t count) {
    size_t bytes = count * sizeof(T);
    char *host = (char *)malloc(2 * bytes);
    must(cudaMemcpy(host, expected, bytes, cudaMemcpyDefault));
    must(cudaMemcpy(host + bytes, found, bytes, cudaMemcpyDefault));
    bool same = memcmp(host, host + bytes, bytes) == 0;
    free(host);
    printf("before %.1f us, after %.1f us, speed-up %.2f, results %s\n", before, after, before / after,
           same ? "agree" : "DIFFER");
    return !same;
}
