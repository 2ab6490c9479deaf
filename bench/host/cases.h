// The inputs and launches of each case, written once for CUDA and OpenCL.
#pragma once

#include "harness.h"

namespace cases {

// Compilers fuse multiplications and additions in different places, and math libraries differ in their last bits.
constexpr Tolerance ROUNDING{1e-4};
constexpr Tolerance EXACT{};

inline int blocks(int count, int each) { return (count + each - 1) / each; }

inline void run_saxpy(Bench &bench) {
    int n = bench.size(1 << 24, 1 << 15);
    Buffer<float> x(bench.uniform<float>(n, -1, 1)), y(bench.uniform<float>(n, -1, 1));
    bench.measure(y, ROUNDING, [&] { launch(KERNEL(saxpy), {blocks(n, 256)}, {256}, n, 0.5f, x, y); }, 12.0 * n);
}

inline void run_vector_add(Bench &bench) {
    int n = bench.size(1 << 24, 1 << 15);
    Buffer<float> a(bench.uniform<float>(n, -1, 1)), b(bench.uniform<float>(n, -1, 1)), c(n);
    bench.measure(c, EXACT, [&] { launch(KERNEL(vector_add), {blocks(n, 256)}, {256}, n, a, b, c); }, 12.0 * n);
}

inline void run_grid_stride(Bench &bench) {
    int n = bench.size(1 << 24, 1 << 15), grid = bench.size(32 * 132, 8);
    Buffer<float> x(bench.uniform<float>(n, -1, 1)), y(n);
    bench.measure(y, EXACT, [&] { launch(KERNEL(grid_stride), {grid}, {256}, n, 3.0f, x, y); }, 8.0 * n);
}

inline void run_grayscale(Bench &bench) {
    int width = bench.size(3840, 200), height = bench.size(2160, 100);
    Buffer<uint8_t> rgb(bench.uniform<uint8_t>(3 * width * height, 0, 256)), gray(width * height);
    Shape grid{blocks(width, 16), blocks(height, 16)};
    bench.measure(gray, EXACT, [&] { launch(KERNEL(grayscale), grid, {16, 16}, width, height, rgb, gray); });
}

template <class Kernel> void matmul(Bench &bench, Kernel kernel, int n, int tile, Shape block) {
    Buffer<float> a(bench.uniform<float>(n * n, -1, 1)), b(bench.uniform<float>(n * n, -1, 1)), c(n * n);
    bench.measure(c, ROUNDING, [&] { launch(kernel, {n / tile, n / tile}, block, n, a, b, c); });
}

inline void run_matmul_naive(Bench &bench) { matmul(bench, KERNEL(matmul_naive), bench.size(384, 64), 16, {16, 16}); }
inline void run_matmul_tiled(Bench &bench) {
    matmul(bench, KERNEL(matmul_tiled), bench.size(384, 64, 896), 16, {16, 16});
}
inline void run_matmul_blocked(Bench &bench) { matmul(bench, KERNEL(matmul_blocked), bench.size(512, 64), 64, {256}); }

inline void run_transpose(Bench &bench) {
    int n = bench.size(3072, 128);
    Buffer<float> in(bench.uniform<float>(n * n, -1, 1)), out(n * n);
    bench.measure(out, EXACT, [&] { launch(KERNEL(transpose), {n / 32, n / 32}, {32, 8}, n, in, out); });
}

inline void run_reduce_tree(Bench &bench) {
    int n = bench.size(1 << 22, 1 << 12), grid = blocks(n, 256);
    Buffer<float> in(bench.uniform<float>(n, 0, 1)), sums(grid);
    bench.measure(sums, EXACT, [&] { launch(KERNEL(reduce_tree), {grid}, {256}, n, in, sums); });
}

inline void run_reduce_shuffle(Bench &bench) {
    int n = bench.size(1 << 23, 1 << 14);
    Buffer<int> in(bench.uniform<int>(n, 0, 100)), total(1);
    bench.measure(total, EXACT, [&] {
        total.clear();
        launch(KERNEL(reduce_shuffle), {blocks(n, 1024)}, {256}, n, in, total);
    });
}

// An inclusive scan of up to 2^24 elements, in three levels of blocks.
class Scan {
  public:
    explicit Scan(int n) : n(n), m(blocks(n, 256)), k(blocks(m, 256)), sums(m), sums_of_sums(k), total(1) {}

    void operator()(Buffer<int> &in, Buffer<int> &out) {
        launch(KERNEL(scan_blocks), {m}, {256}, n, in, out, sums);
        launch(KERNEL(scan_blocks), {k}, {256}, m, sums, sums, sums_of_sums);
        if (k > 1) {
            launch(KERNEL(scan_blocks), {1}, {256}, k, sums_of_sums, sums_of_sums, total);
            launch(KERNEL(add_earlier_blocks), {k}, {256}, m, sums_of_sums, sums);
        }
        launch(KERNEL(add_earlier_blocks), {m}, {256}, n, sums, out);
    }

  private:
    int n, m, k;
    Buffer<int> sums, sums_of_sums, total;
};

inline void run_scan(Bench &bench) {
    int n = bench.size(1 << 21, 1 << 12);
    Buffer<int> in(bench.uniform<int>(n, 0, 100)), out(n);
    Scan scan(n);
    bench.measure(out, EXACT, [&] { scan(in, out); });
}

inline void run_histogram(Bench &bench) {
    int n = bench.size(1 << 23, 1 << 15), grid = bench.size(4 * 132, 4);
    Buffer<uint8_t> in(bench.uniform<uint8_t>(n, 0, 256));
    Buffer<unsigned> bins(256);
    bench.measure(bins, EXACT, [&] {
        bins.clear();
        launch(KERNEL(histogram), {grid}, {256}, n, in, bins);
    });
}

inline void run_stencil(Bench &bench) {
    int n = bench.size(3000, 128);
    Buffer<float> in(bench.uniform<float>(n * n, 0, 1)), out(n * n);
    Shape grid{blocks(n, 16), blocks(n, 16)};
    bench.measure(out, ROUNDING, [&] { launch(KERNEL(stencil), grid, {16, 16}, n, in, out); });
}

inline void run_convolution(Bench &bench) {
    int n = bench.size(1536, 48);
    Buffer<float> in(bench.uniform<float>(n * n, 0, 1)), filter(bench.uniform<float>(25, -1, 1)), out(n * n);
    bench.measure(out, ROUNDING, [&] { launch(KERNEL(convolution), {n / 16, n / 16}, {16, 16}, n, in, filter, out); });
}

inline void run_heat_3d(Bench &bench) {
    int n = bench.size(160, 24);
    Buffer<double> in(bench.uniform<double>(n * n * n, 0, 1)), out(n * n * n);
    bench.measure(out, {1e-13}, [&] { launch(KERNEL(heat_3d), {n / 8, n / 8, n / 8}, {8, 8, 8}, n, in, out); });
}

inline void run_mandelbrot(Bench &bench) {
    int n = bench.size(512, 32, 2048);
    Buffer<int> steps(n * n);
    bench.measure(steps, {0, 0.005}, [&] { launch(KERNEL(mandelbrot), {n / 16, n / 16}, {16, 16}, n, 256, steps); });
}

inline void run_spmv(Bench &bench) {
    int rows = bench.size(1 << 19, 1 << 11);
    std::vector<int> row_starts{0};
    for (int row = 0; row < rows; row++) row_starts.push_back(row_starts.back() + 1 + bench.random() % 31);
    int entries = row_starts.back();
    Buffer<int> starts(row_starts), columns(bench.uniform<int>(entries, 0, rows));
    Buffer<float> values(bench.uniform<float>(entries, -1, 1)), x(bench.uniform<float>(rows, -1, 1)), y(rows);
    bench.measure(y, ROUNDING, [&] { launch(KERNEL(spmv), {rows / 256}, {256}, rows, starts, columns, values, x, y); });
}

inline void run_binary_search(Bench &bench) {
    int n = bench.size(1 << 19, 1 << 11), length = 1 << 16;
    std::vector<int> table = bench.uniform<int>(length, 0, 1 << 30);
    std::sort(table.begin(), table.end());
    Buffer<int> sorted(table), wanted(bench.uniform<int>(n, 0, 1 << 30)), places(n);
    bench.measure(places, EXACT,
                  [&] { launch(KERNEL(binary_search), {n / 256}, {256}, n, wanted, length, sorted, places); });
}

inline void run_kmeans(Bench &bench) {
    int n = bench.size(1 << 17, 1 << 8), dimensions = 12, clusters = 24;
    Buffer<float> points(bench.uniform<float>(n * dimensions, 0, 1));
    Buffer<float> centres(bench.uniform<float>(clusters * dimensions, 0, 1));
    Buffer<int> nearest(n);
    bench.measure(nearest, {0, 1e-4},
                  [&] { launch(KERNEL(kmeans), {n / 256}, {256}, n, dimensions, clusters, points, centres, nearest); });
}

inline void run_nbody(Bench &bench) {
    int n = bench.size(4096, 256, 16384);
    Buffer<float> bodies(bench.uniform<float>(4 * n, 0, 1)), accelerations(4 * n);
    bench.measure(accelerations, ROUNDING, [&] { launch(KERNEL(nbody), {n / 256}, {256}, n, bodies, accelerations); });
}

inline void run_black_scholes(Bench &bench) {
    int n = bench.size(1 << 20, 1 << 13);
    Buffer<float> price(bench.uniform<float>(n, 5, 50)), strike(bench.uniform<float>(n, 5, 50));
    Buffer<float> years(bench.uniform<float>(n, 0.25, 10)), call(n);
    bench.measure(call, ROUNDING,
                  [&] { launch(KERNEL(black_scholes), {n / 256}, {256}, n, price, strike, years, call); });
}

inline void run_softmax(Bench &bench) {
    int rows = bench.size(2048, 8), width = 1000;
    Buffer<float> in(bench.uniform<float>(rows * width, -5, 5)), out(rows * width);
    bench.measure(out, ROUNDING, [&] { launch(KERNEL(softmax), {rows}, {128}, width, in, out); });
}

inline void run_layer_norm(Bench &bench) {
    int rows = bench.size(8192, 16), width = 768;
    Buffer<float> in(bench.uniform<float>(rows * width, -5, 5)), out(rows * width);
    Buffer<float> weight(bench.uniform<float>(width, 0.5, 2)), bias(bench.uniform<float>(width, -1, 1));
    bench.measure(out, ROUNDING, [&] { launch(KERNEL(layer_norm), {rows / 4}, {128}, width, in, weight, bias, out); });
}

// `Sort` is CUB's on one side and sort.cl on the other.
template <class Sort> void run_sort(Bench &bench) {
    int n = bench.size(1 << 19, 1 << 11);
    Buffer<unsigned> keys(bench.uniform<unsigned>(n, 0, 0x1p32)), sorted(n);
    Sort sort(n);
    bench.measure(sorted, EXACT, [&] { sort(keys, sorted); });
}

// All but the sort.
inline std::vector<Case> common() {
#define CASE(name)                                                                                                     \
    Case { #name, run_##name }
    return {CASE(saxpy),         CASE(vector_add),     CASE(grid_stride), CASE(grayscale),     CASE(matmul_naive),
            CASE(matmul_tiled),  CASE(matmul_blocked), CASE(transpose),   CASE(reduce_tree),   CASE(reduce_shuffle),
            CASE(scan),          CASE(histogram),      CASE(stencil),     CASE(convolution),   CASE(heat_3d),
            CASE(mandelbrot),    CASE(spmv),           CASE(kmeans),      CASE(binary_search), CASE(nbody),
            CASE(black_scholes), CASE(softmax),        CASE(layer_norm)};
#undef CASE
}

} // namespace cases
