// compilers: nvcc
// f16 wmma in every layout, with both accumulators, from global and shared memory. The hashes are an H100's.
#include <cstdio>
#include <cuda_fp16.h>
#include <mma.h>
using namespace nvcuda::wmma;

constexpr int TILES = 24, PITCH = 24, TILE = 16 * PITCH;

template <class LayoutA, class LayoutB, class C, class D>
__global__ void multiply(const half *a, const half *b, const C *c, D *d, layout_t in, layout_t out) {
  __shared__ __align__(32) half staged[TILE];
  int at = blockIdx.x * TILE;
  for (int i = threadIdx.x; i < TILE; i += 32) staged[i] = b[at + i];
  __syncwarp();
  fragment<matrix_a, 16, 16, 16, half, LayoutA> left;
  fragment<matrix_b, 16, 16, 16, half, LayoutB> right;
  fragment<accumulator, 16, 16, 16, C> addend;
  fragment<accumulator, 16, 16, 16, D> result;
  load_matrix_sync(left, a + at, PITCH);
  load_matrix_sync(right, staged, PITCH);
  load_matrix_sync(addend, c + at, PITCH, in);
  mma_sync(result, left, right, addend);
  store_matrix_sync(d + at, result, PITCH, out);
}

unsigned state = 1;
unsigned draw() { return (state = state * 1664525u + 1013904223u) >> 8; }

// By kind: ordinary numbers, tiny ones and zeros, or any bits at all.
template <class T> T *tiles(int kind) {
  T *values;
  cudaMallocManaged(&values, TILES * TILE * sizeof(T));
  for (int i = 0; i < TILES * TILE; i++) {
    unsigned short bits = draw();
    if (kind == 0) bits = (bits & 0x8fff) + 0x3000;
    if (kind == 1) bits &= draw() % 4 ? 0x87ff : 0x8000;
    float value = __half2float(__ushort_as_half(bits));
    values[i] = T(sizeof(T) == 4 ? value * 1.0003f : value);
  }
  return values;
}

template <class LayoutA, class LayoutB, class C, class D> void run(const char *name, layout_t in, layout_t out) {
  printf("%s", name);
  for (int kind = 0; kind < 3; kind++) {
    half *a = tiles<half>(kind), *b = tiles<half>(kind == 1 ? 0 : kind);
    C *c = tiles<C>(kind);
    D *d = tiles<D>(0);
    multiply<LayoutA, LayoutB><<<TILES, 32>>>(a, b, c, d, in, out);
    if (cudaDeviceSynchronize() != cudaSuccess) printf(" failed");
    unsigned hash = 0;
    for (size_t i = 0; i < TILES * TILE * sizeof(D); i++) hash = (hash ^ ((unsigned char *)d)[i]) * 16777619u;
    printf(" %08x", hash);
  }
  puts("");
}

int main() {
  run<row_major, row_major, float, float>("row row", mem_row_major, mem_row_major);
  run<row_major, col_major, float, float>("row col", mem_col_major, mem_row_major);
  run<col_major, row_major, float, float>("col row", mem_row_major, mem_col_major);
  run<col_major, col_major, half, half>("col col f16", mem_row_major, mem_col_major);
  run<row_major, col_major, half, half>("row col f16", mem_col_major, mem_row_major);
  run<row_major, col_major, half, float>("f16 to f32", mem_row_major, mem_row_major);
  run<row_major, col_major, float, half>("f32 to f16", mem_row_major, mem_row_major);
}
