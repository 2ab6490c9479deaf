// What the machine can do without any simulator: the streaming kernels as plain loops, and a loop of pure arithmetic,
// each spread over threads. Usage: native THREADS NAME...; it prints the lines that harness.h prints.
#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <functional>
#include <string>
#include <thread>
#include <vector>

constexpr size_t ELEMENTS = 1 << 24, CHUNK = 1 << 16;

static double seconds_on(clockid_t clock) {
    timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static float *array() {
    auto *values = static_cast<float *>(aligned_alloc(2 << 20, ELEMENTS * sizeof(float)));
    if (!values) abort();
    madvise(values, ELEMENTS * sizeof(float), MADV_HUGEPAGE);
    std::fill_n(values, ELEMENTS, 1.0f);
    return values;
}

// Threads take chunks from one counter. Each timing spans several passes, so that starting the threads counts little.
static void measure(const char *name, int threads, double bytes, const std::function<void(size_t)> &chunk_at) {
    constexpr size_t PASSES = 8, CHUNKS = ELEMENTS / CHUNK;
    double best_wall = INFINITY, best_cpu = INFINITY;
    for (int run = 0; run < 4; run++) {
        double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID), wall = seconds_on(CLOCK_MONOTONIC);
        std::atomic<size_t> next{0};
        std::vector<std::thread> workers;
        for (int i = 0; i < threads; i++)
            workers.emplace_back([&] {
                for (size_t chunk; (chunk = next++) < PASSES * CHUNKS;) chunk_at(chunk % CHUNKS * CHUNK);
            });
        for (std::thread &worker : workers) worker.join();
        best_wall = std::min(best_wall, (seconds_on(CLOCK_MONOTONIC) - wall) / PASSES);
        best_cpu = std::min(best_cpu, (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) / PASSES);
    }
    printf("%-16s wall %.9f cpu %.9f first 0 bytes %.0f\n", name, best_wall, best_cpu, bytes);
}

// Enough independent chains to fill the vector units, as a compiled kernel does: threads that share a core gain little.
static void arithmetic(float *values) {
    float chains[64];
    std::copy_n(values, 64, chains);
    for (int step = 0; step < 30000; step++)
        for (float &chain : chains) chain = chain * 0.999f + 0.001f;
    std::copy_n(chains, 64, values);
}

int main(int argc, char **argv) {
    int threads = argc > 1 ? atoi(argv[1]) : 0;
    if (threads < 1) return fputs("usage: native THREADS NAME...\n", stderr), 2;
    float *a = array(), *b = array(), *c = array();
    for (int i = 2; i < argc; i++) {
        std::string name = argv[i];
        if (name == "saxpy")
            measure(argv[i], threads, 12.0 * ELEMENTS, [=](size_t start) {
                for (size_t k = start; k < start + CHUNK; k++) b[k] = 0.5f * a[k] + b[k];
            });
        else if (name == "vector_add")
            measure(argv[i], threads, 12.0 * ELEMENTS, [=](size_t start) {
                for (size_t k = start; k < start + CHUNK; k++) c[k] = a[k] + b[k];
            });
        else if (name == "grid_stride")
            measure(argv[i], threads, 8.0 * ELEMENTS, [=](size_t start) {
                for (size_t k = start; k < start + CHUNK; k++) b[k] = 3.0f * a[k];
            });
        else if (name == "arithmetic") measure(argv[i], threads, 0, [=](size_t start) { arithmetic(a + start); });
        else return fprintf(stderr, "unknown loop %s\n", argv[i]), 2;
    }
}
