// Kernels of many kinds, with which the time model was developed. Each is launched once.
#include <mma.h>

#include "support.h"

__constant__ float weights[256];

// Streams.
KERNEL saxpy(In x, Out y, float a, int n) { if (ID < n) y[ID] += a * x[ID]; }
KERNEL triad_double(const double *a, const double *b, double *c, int n) { if (ID < n) c[ID] = a[ID] + 3 * b[ID]; }
KERNEL add_grid_stride(In a, In b, Out c, int n) { EACH(i, n) c[i] = a[i] + b[i]; }
KERNEL fill_words(Out out) { out[ID] = 1; }
KERNEL scale_small_blocks(In in, Out out) { out[ID] = 2 * in[ID]; }
KERNEL scale_large_blocks(In in, Out out) { out[ID] = 2 * in[ID]; }
KERNEL invert_bytes(const unsigned char *in, unsigned char *out) { out[ID] = 255 - in[ID]; }
KERNEL grey_from_rgb(const uchar3 *in, unsigned char *out) { uchar3 p = in[ID]; out[ID] = 0.3f * p.x + 0.59f * p.y + 0.11f * p.z; }
KERNEL halves_axpy(const half2 *x, half2 *y) { y[ID] = __hfma2(x[ID], x[ID], y[ID]); }
KERNEL tiny_add(In a, Out b) { b[ID] += a[ID]; }
KERNEL few_blocks_stream(In in, Out out, int n) { EACH(i, n) out[i] = in[i] + 1; }
KERNEL chunk_per_thread(In in, Out out, int each) { for (int k = 0; k < each; k++) out[ID * each + k] = in[ID * each + k] + 1; }
KERNEL reverse_array(In in, Out out, int n) { out[n - 1 - ID] = in[ID]; }
KERNEL scatter_random(In in, Keys keys, Out out, unsigned n) { out[keys[ID] % n] = in[ID]; }
KERNEL read_stride8(In in, Out out) { out[ID] = in[8 * ID]; }
KERNEL write_stride4(In in, Out out) { out[4 * ID] = in[ID]; }
KERNEL lookup_small_table(In table, Keys keys, Out out) { out[ID] = table[keys[ID] & 4095]; }
KERNEL embedding_rows(const float4 *table, Keys keys, float4 *out) { out[ID] = table[(keys[ID / 32] & 32767) * 32 + ID % 32]; }

// Linear algebra.
KERNEL matvec_row_per_thread(In a, In x, Out y, int n) { float s = 0; for (int k = 0; k < n; k++) s += a[ID * n + k] * x[k]; y[ID] = s; }
KERNEL matvec_row_per_warp(In a, In x, Out y, int n) {
  float s = 0;
  for (int k = ID % 32; k < n; k += 32) s += a[ID / 32 * n + k] * x[k];
  s = warp_sum(s);
  if (ID % 32 == 0) y[ID / 32] = s;
}
KERNEL column_sums(In a, Out y, int rows, int n) { float s = 0; for (int k = 0; k < rows; k++) s += a[k * n + ID]; y[ID] = s; }
KERNEL gemm_swapped_axes(In a, In b, Out c, int n) { float s = 0; for (int k = 0; k < n; k++) s += a[X * n + k] * b[k * n + Y]; c[X * n + Y] = s; }
template <class T, int TILE> __device__ void tiled(const T *a, const T *b, T *c, int n) {
  __shared__ T ta[TILE][TILE], tb[TILE][TILE];
  T s = 0;
  for (int t = 0; t < n; t += TILE) {
    ta[threadIdx.y][threadIdx.x] = a[Y * n + t + threadIdx.x];
    tb[threadIdx.y][threadIdx.x] = b[(t + threadIdx.y) * n + X];
    __syncthreads();
    for (int k = 0; k < TILE; k++) s += ta[threadIdx.y][k] * tb[k][threadIdx.x];
    __syncthreads();
  }
  c[Y * n + X] = s;
}
KERNEL gemm_tile32(In a, In b, Out c, int n) { tiled<float, 32>(a, b, c, n); }
KERNEL gemm_double_tile16(const double *a, const double *b, double *c, int n) { tiled<double, 16>(a, b, c, n); }
KERNEL gemm_strips(In a, In b, Out c, int n) {
  __shared__ float ta[64][8], tb[8][64];
  int t = threadIdx.x, row = blockIdx.y * 64, col = blockIdx.x * 64;
  float s[8] = {};
  for (int k0 = 0; k0 < n; k0 += 8) {
    ta[t / 8][t % 8] = a[(row + t / 8) * n + k0 + t % 8], tb[t / 64][t % 64] = b[(k0 + t / 64) * n + col + t % 64];
    __syncthreads();
    for (int k = 0; k < 8; k++)
      for (int i = 0; i < 8; i++) s[i] += ta[t / 64 * 8 + i][k] * tb[k][t % 64];
    __syncthreads();
  }
  for (int i = 0; i < 8; i++) c[(row + t / 64 * 8 + i) * n + col + t % 64] = s[i];
}
KERNEL outer_product(In a, In b, Out c, int n) { c[Y * n + X] = a[Y] * b[X]; }
KERNEL gemm_wmma_columns(const half *a, const half *b, Out c, int n) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, half, col_major> fb;
  fragment<accumulator, 16, 16, 16, float> s[2];
  fill_fragment(s[0], 0), fill_fragment(s[1], 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(fa, a + Y * 16 * n + k, n);
    for (int j = 0; j < 2; j++) load_matrix_sync(fb, b + (blockIdx.x * 2 + j) * 16 * n + k, n), mma_sync(s[j], fa, fb, s[j]);
  }
  for (int j = 0; j < 2; j++) store_matrix_sync(c + Y * 16 * n + (blockIdx.x * 2 + j) * 16, s[j], n, mem_row_major);
}
KERNEL spmv_row_per_thread(In values, Keys keys, In x, Out y) {
  float s = 0;
  for (unsigned k = ID * 24, end = k + 4 + keys[ID] % 20; k < end; k++) s += values[k] * x[keys[k] & 65535];
  y[ID] = s;
}
KERNEL spmv_ell(In values, Keys keys, In x, Out y, int n, int width) {
  float s = 0;
  for (int k = 0; k < width; k++) s += values[k * n + ID] * x[ID + keys[k * n + ID] % 512];
  y[ID] = s;
}
KERNEL transpose_reading_columns(In in, Out out, int n) { out[Y * n + X] = in[X * n + Y]; }

// Stencils and images.
KERNEL convolve_1d_constant(In in, Out out) { float s = 0; for (int k = 0; k < 17; k++) s += weights[k] * in[ID + k]; out[ID] = s; }
KERNEL convolve_1d_shared(In in, Out out) {
  __shared__ float tile[256 + 32];
  tile[threadIdx.x] = in[ID];
  if (threadIdx.x < 32) tile[256 + threadIdx.x] = in[ID + 256];
  __syncthreads();
  float s = 0;
  for (int k = 0; k < 33; k++) s += weights[k] * tile[threadIdx.x + k];
  out[ID] = s;
}
KERNEL blur_5x5_clamped(In in, Out out, int n) {
  float s = 0;
  for (int j = -2; j <= 2; j++)
    for (int i = -2; i <= 2; i++) s += in[min(max(int(Y) + j, 0), n - 1) * n + min(max(int(X) + i, 0), n - 1)];
  out[Y * n + X] = s * 0.04f;
}
KERNEL sobel_bytes(const unsigned char *p, unsigned char *out, int n) {
  int i = (Y + 1) * n + X + 1;
  int gx = p[i - n + 1] + 2 * p[i + 1] + p[i + n + 1] - p[i - n - 1] - 2 * p[i - 1] - p[i + n - 1];
  int gy = p[i + n - 1] + 2 * p[i + n] + p[i + n + 1] - p[i - n - 1] - 2 * p[i - n] - p[i - n + 1];
  out[i] = min(255, abs(gx) + abs(gy));
}
KERNEL stencil_3d_marching(In in, Out out, int n, int depth) {
  for (int z = 1; z < depth; z++) {
    int i = (z * n + Y) * n + X;
    out[i] = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n] - 6 * in[i];
  }
}
KERNEL jacobi_double(const double *in, double *out, int n) { int i = (Y + 1) * n + X; out[i] = 0.25 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]); }
KERNEL max_pool(In in, Out out, int n) { int i = 2 * Y * n + 2 * X; out[Y * n / 2 + X] = fmaxf(fmaxf(in[i], in[i + 1]), fmaxf(in[i + n], in[i + n + 1])); }
KERNEL game_of_life(Keys in, unsigned *out, int n) {
  int alive = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++) alive += in[(int(Y) + j + n) % n * n + (int(X) + i + n) % n] & 1;
  out[Y * n + X] = alive == 3 || (alive == 4 && in[Y * n + X] & 1);
}
KERNEL rotate_image(In in, Out out, int n) { out[Y * n + X] = in[(int(0.8f * Y + 0.6f * X) & (n - 1)) * n + (int(0.8f * X - 0.6f * Y) & (n - 1))]; }

// Reductions, scans and sorts.
KERNEL dot_block_atomic(In a, In b, Out out, int n) { float s = 0; EACH(i, n) s += a[i] * b[i]; s = block_sum(s); if (threadIdx.x == 0) atomicAdd(out, s); }
KERNEL reduce_strided_index(In in, Out out) {
  __shared__ float part[512];
  part[threadIdx.x] = in[ID];
  __syncthreads();
  for (int s = 1; s < blockDim.x; s *= 2) {
    int i = 2 * s * threadIdx.x;
    if (i < blockDim.x) part[i] += part[i + s];
    __syncthreads();
  }
  if (threadIdx.x == 0) out[blockIdx.x] = part[0];
}
KERNEL reduce_in_global(Out data) {
  for (int s = blockDim.x / 2; s > 0; s /= 2) {
    if (threadIdx.x < s) data[ID] += data[ID + s];
    __syncthreads();
  }
}
KERNEL softmax_rows(In in, Out out, int n) {
  in += blockIdx.x * n, out += blockIdx.x * n;
  float s = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) s += expf(in[i]);
  s = block_sum(s);
  for (int i = threadIdx.x; i < n; i += blockDim.x) out[i] = expf(in[i]) / s;
}
KERNEL layer_norm(In in, Out out) { float v = in[ID]; v -= block_sum(v) / blockDim.x; out[ID] = v * rsqrtf(block_sum(v * v) / blockDim.x + 1e-5f); }
KERNEL scan_doubling(In in, Out out) {
  __shared__ float part[512];
  part[threadIdx.x] = in[ID];
  for (int s = 1; s < blockDim.x; s *= 2) {
    __syncthreads();
    float v = threadIdx.x >= s ? part[threadIdx.x - s] : 0;
    __syncthreads();
    part[threadIdx.x] += v;
  }
  out[ID] = part[threadIdx.x];
}
KERNEL scan_warps(In in, Out out) {
  float v = in[ID];
  for (int d = 1; d < 32; d *= 2) { float up = __shfl_up_sync(~0u, v, d); if (threadIdx.x % 32 >= d) v += up; }
  out[ID] = v;
}
KERNEL bitonic_block(Keys in, unsigned *out) {
  __shared__ unsigned s[512];
  unsigned t = threadIdx.x;
  s[t] = in[ID];
  __syncthreads();
  for (unsigned k = 2; k <= blockDim.x; k *= 2)
    for (unsigned j = k / 2; j > 0; j /= 2) {
      if ((t ^ j) > t) { unsigned a = s[t], b = s[t ^ j]; if ((a > b) == !(t & k)) s[t] = b, s[t ^ j] = a; }
      __syncthreads();
    }
  out[ID] = s[t];
}
KERNEL insertion_sort_local(Keys in, unsigned *out, int n) {
  unsigned v[24];
  for (int i = 0; i < n; i++) {
    unsigned key = in[i * gridDim.x * blockDim.x + ID];
    int j = i;
    for (; j > 0 && v[j - 1] > key; j--) v[j] = v[j - 1];
    v[j] = key;
  }
  out[ID] = v[n / 2];
}
KERNEL binary_search(Keys sorted, Keys keys, unsigned *out, unsigned n) {
  unsigned key = keys[ID] % n, low = 0, high = n;
  while (low < high) { unsigned middle = (low + high) / 2; if (sorted[middle] < key) low = middle + 1; else high = middle; }
  out[ID] = low;
}

// Atomics.
KERNEL histogram_global(Keys in, unsigned *bins) { atomicAdd(&bins[in[ID] & 1023], 1); }
KERNEL histogram_floats_shared(Keys in, In weight, Out bins, int n) {
  __shared__ float mine[256];
  mine[threadIdx.x] = 0;
  __syncthreads();
  EACH(i, n) atomicAdd(&mine[in[i] & 255], weight[i]);
  __syncthreads();
  bins[ID] = mine[threadIdx.x];
}
KERNEL compact_with_counter(Keys in, unsigned *out) { unsigned v = in[ID]; if (v % 4 == 0) out[1 + atomicAdd(out, 1)] = v; }
KERNEL maximum_by_warps(Keys in, unsigned *out) { unsigned v = __reduce_max_sync(~0u, in[ID]); if (threadIdx.x % 32 == 0) atomicMax(out, v); }
KERNEL accumulate_rows(In in, Out out, int n) { atomicAdd(&out[ID % n], in[ID]); }
KERNEL count_with_ballot(Keys in, unsigned *out, int n) { int c = 0; EACH(i, n) c += __popc(__ballot_sync(~0u, in[i] & 1)); out[ID] = c; }

// Arithmetic.
KERNEL mandelbrot(unsigned *out, int n, int limit) {
  float cx = 3.0f * X / n - 2, cy = 3.0f * Y / n - 1.5f, x = 0, y = 0;
  int k = 0;
  for (; k < limit && x * x + y * y < 4; k++) { float t = x * x - y * y + cx; y = 2 * x * y + cy, x = t; }
  out[Y * n + X] = k;
}
__device__ inline float pull(float4 me, float4 other) {
  float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z, r = rsqrtf(dx * dx + dy * dy + dz * dz + 0.01f);
  return (dx + dy + dz) * other.w * r * r * r;
}
KERNEL nbody_global(const float4 *p, Out out, int n) { float s = 0; for (int j = 0; j < n; j++) s += pull(p[ID], p[j]); out[ID] = s; }
KERNEL nbody_tiled(const float4 *p, Out out, int n) {
  __shared__ float4 tile[128];
  float4 me = p[ID];
  float s = 0;
  for (int t = 0; t < n; t += 128) {
    tile[threadIdx.x] = p[t + threadIdx.x];
    __syncthreads();
    for (int j = 0; j < 128; j++) s += pull(me, tile[j]);
    __syncthreads();
  }
  out[ID] = s;
}
KERNEL option_prices(In spot, In strike, Out out) {
  float s = spot[ID] + 1, k = strike[ID] + 1, root = sqrtf(s + k), d = (logf(s / k) + 0.05f) / (0.3f * root);
  out[ID] = s * normcdff(d) - k * expf(-0.02f * s) * normcdff(d - 0.3f * root);
}
KERNEL gelu(In in, Out out) { float v = in[ID]; out[ID] = 0.5f * v * (1 + tanhf(0.7978f * (v + 0.0447f * v * v * v))); }
KERNEL fast_sines(Out out, int terms) { float s = 0; for (int k = 1; k < terms; k++) s += __sinf(k * 0.001f * ID); out[ID] = s; }
KERNEL exact_sines(Out out, int terms) { float s = 0; for (int k = 1; k < terms; k++) s += sinf(k * 0.0001f * ID); out[ID] = s; }
KERNEL integrate_double(double *out, int n) { double s = 0; EACH(i, n) { double x = (i + 0.5) / n; s += 4 / (1 + x * x); } out[ID] = s; }
KERNEL newton_roots(In in, Out out, int steps) { float a = in[ID] + 1, x = a; for (int k = 0; k < steps; k++) x = 0.5f * (x + a / x); out[ID] = x; }
KERNEL exp_double(In in, double *out) { out[ID] = exp(double(in[ID])) + sqrt(in[ID] + 1.0); }
KERNEL hash_rounds(unsigned *out, int rounds) { unsigned v = ID; for (int r = 0; r < rounds; r++) v = mix(v + r); out[ID] = v; }
KERNEL monte_carlo_pi(unsigned *out, int draws) {
  unsigned long long state = ID + 1;
  int hits = 0;
  for (int k = 0; k < draws; k++) {
    state = state * 6364136223846793005ull + 1;
    float x = (state >> 40) * 0x1p-24f, y = (state >> 16 & 0xffffff) * 0x1p-24f;
    hits += x * x + y * y < 1;
  }
  out[ID] = hits;
}
KERNEL collatz(unsigned *out) { int steps = 0; for (unsigned long long v = ID + 1; v != 1; steps++) v = v % 2 ? 3 * v + 1 : v / 2; out[ID] = steps; }
KERNEL gcd_pairs(Keys in, unsigned *out) { unsigned a = in[ID], b = in[ID + 1]; while (b) { unsigned r = a % b; a = b, b = r; } out[ID] = a; }
KERNEL horner_constant(In in, Out out, int degree) { float x = in[ID], s = 0; for (int k = 0; k < degree; k++) s = s * x + weights[k]; out[ID] = s; }
KERNEL constant_per_lane(Keys in, Out out) { out[ID] = weights[in[ID] & 255]; }
KERNEL nearest_centre(const float2 *points, const float2 *centres, unsigned *out, int count) {
  float best = 1e30f;
  int chosen = 0;
  for (int c = 0; c < count; c++) {
    float dx = points[ID].x - centres[c].x, dy = points[ID].y - centres[c].y;
    if (dx * dx + dy * dy < best) best = dx * dx + dy * dy, chosen = c;
  }
  out[ID] = chosen;
}
KERNEL triangle_of_work(Out out) { float v = threadIdx.x; for (int k = 0; k < blockIdx.x; k++) v = v * v * 0.1f + 0.3f; out[ID] = v; }
KERNEL serial_sum(In in, Out out, int n) { float s = 0; for (int i = 0; i < n; i++) s += in[i]; *out = s; }
KERNEL one_block_recurrence(In in, Out out, int n) { for (int i = threadIdx.x + 256; i < n; i += 256) out[i] = 0.5f * out[i - 256] + in[i]; }
KERNEL starved_by_shared(In in, Out out) {
  __shared__ float tile[12000];
  tile[threadIdx.x] = in[ID];
  __syncthreads();
  out[ID] = tile[blockDim.x - 1 - threadIdx.x];
}
KERNEL butterflies_shared(const float2 *in, float2 *out) {
  __shared__ float2 s[512];
  int t = threadIdx.x;
  s[t] = in[blockIdx.x * 512 + t], s[t + 256] = in[blockIdx.x * 512 + t + 256];
  for (int half = 1; half < 512; half *= 2) {
    __syncthreads();
    int k = t & (half - 1), i = 2 * (t - k) + k;
    float c = __cosf(k * 0.01f), n = __sinf(k * 0.01f);
    float2 a = s[i], b = s[i + half], w = {b.x * c - b.y * n, b.x * n + b.y * c};
    s[i] = {a.x + w.x, a.y + w.y}, s[i + half] = {a.x - w.x, a.y - w.y};
  }
  out[blockIdx.x * 512 + t] = s[t], out[blockIdx.x * 512 + t + 256] = s[t + 256];
}

int main() {
  const int K = 1024, M = K * K;
  float *floats = upload<float>(16 * M, [](unsigned i) { return (mix(i) % 1000 + 1) * 0.001f; });
  Any a{floats}, b{floats + 8 * M}, out{upload<float>(16 * M, [](unsigned) { return 0; })};
  Any keys{upload<unsigned>(4 * M, mix)}, sorted{upload<unsigned>(M, [](unsigned i) { return i; })};
  Any halves{upload<half>(M, [](unsigned i) { return __float2half(mix(i) % 4); })};
  const dim3 square(16, 16), wide(32, 8);

  RUN(saxpy, 23438, 256, a, out, 2, 6000000);
  RUN(triad_double, 4 * M / 512, 512, a, b, out, 4 * M);
  RUN(add_grid_stride, 528, 256, a, b, out, 8 * M);
  RUN(fill_words, 8 * M / 512, 512, out);
  RUN(scale_small_blocks, M / 32, 32, a, out);
  RUN(scale_large_blocks, 8 * K, K, a, out);
  RUN(invert_bytes, 8 * M / 512, 512, keys, out);
  RUN(grey_from_rgb, 4 * M / 256, 256, keys, out);
  RUN(halves_axpy, 2 * M / 256, 256, a, out);
  RUN(tiny_add, 4, 256, a, out);
  RUN(few_blocks_stream, 16, 256, a, out, M);
  RUN(chunk_per_thread, 512, 128, a, out, 32);
  RUN(reverse_array, 3 * M / 384, 384, a, out, 3 * M);
  RUN(scatter_random, M / 256, 256, a, keys, out, 4 * M);
  RUN(read_stride8, 2 * M / 256, 256, a, out);
  RUN(write_stride4, 2 * M / 256, 256, a, out);
  RUN(lookup_small_table, 4 * M / 256, 256, a, keys, out);
  RUN(embedding_rows, M / 256, 256, a, keys, out);

  RUN(matvec_row_per_thread, 32, 128, a, b, out, K);
  RUN(matvec_row_per_warp, 512, 256, a, b, out, 2 * K);
  RUN(column_sums, 64, 128, a, out, 512, 8 * K);
  RUN(gemm_swapped_axes, dim3(16, 16), square, a, b, out, 256);
  RUN(gemm_tile32, dim3(16, 16), dim3(32, 32), a, b, out, 512);
  RUN(gemm_double_tile16, dim3(20, 20), square, a, b, out, 320);
  RUN(gemm_strips, dim3(10, 10), 512, a, b, out, 640);
  RUN(outer_product, dim3(128, 128), square, a, b, out, 2 * K);
  RUN(gemm_wmma_columns, dim3(16, 8), dim3(32, 4), halves, halves, out, 512);
  RUN(spmv_row_per_thread, 512, 256, a, keys, b, out);
  RUN(spmv_ell, K, 256, a, keys, b, out, 256 * K, 12);
  RUN(transpose_reading_columns, dim3(64, 256), wide, a, out, 2 * K);

  RUN(convolve_1d_constant, 2 * M / 256, 256, a, out);
  RUN(convolve_1d_shared, 2 * M / 256, 256, a, out);
  RUN(blur_5x5_clamped, dim3(64, 64), square, a, out, K);
  RUN(sobel_bytes, dim3(64, 256), wide, keys, out, 2 * K);
  RUN(stencil_3d_marching, dim3(8, 32), wide, a, out, 256, 48);
  RUN(jacobi_double, dim3(96, 96), square, a, out, 1536);
  RUN(max_pool, dim3(48, 192), wide, a, out, 3 * K);
  RUN(game_of_life, dim3(64, 64), square, keys, out, K);
  RUN(rotate_image, dim3(128, 128), square, a, out, 2 * K);

  RUN(dot_block_atomic, 512, 512, a, b, out, 8 * M);
  RUN(reduce_strided_index, 2 * M / 512, 512, a, out);
  RUN(reduce_in_global, 2 * M / 256, 256, out);
  RUN(softmax_rows, 2 * K, 256, a, out, 2 * K);
  RUN(layer_norm, 2 * K, 768, a, out);
  RUN(scan_doubling, 2 * K, 512, a, out);
  RUN(scan_warps, 4 * K, 512, a, out);
  RUN(bitonic_block, 512, 512, keys, out);
  RUN(insertion_sort_local, 512, 128, keys, out, 24);
  RUN(binary_search, K, 256, sorted, keys, out, M);

  RUN(histogram_global, M / 256, 256, keys, out);
  RUN(histogram_floats_shared, 528, 256, keys, a, out, 2 * M);
  RUN(compact_with_counter, M / 256, 256, keys, out);
  RUN(maximum_by_warps, 2 * M / 256, 256, keys, out);
  RUN(accumulate_rows, 2 * M / 256, 256, a, out, 16 * K);
  RUN(count_with_ballot, 264, 256, keys, out, 4 * M);

  RUN(mandelbrot, dim3(48, 48), square, out, 768, 256);
  RUN(nbody_global, 32, 128, a, out, 4 * K);
  RUN(nbody_tiled, 160, 128, a, out, K);
  RUN(option_prices, M / 256, 256, a, b, out);
  RUN(gelu, 4 * M / 512, 512, a, out);
  RUN(fast_sines, K, 256, out, 200);
  RUN(exact_sines, 512, 256, out, 64);
  RUN(integrate_double, 528, 256, out, 8 * M);
  RUN(newton_roots, K, 256, a, out, 64);
  RUN(exp_double, 2 * M / 256, 256, a, out);
  RUN(hash_rounds, K, 256, out, 128);
  RUN(monte_carlo_pi, 400, 256, out, 256);
  RUN(collatz, 512, 256, out);
  RUN(gcd_pairs, 2 * K, 256, keys, out);
  RUN(horner_constant, 2 * K, 256, a, out, 200);
  RUN(constant_per_lane, M / 256, 256, keys, out);
  RUN(nearest_centre, K, 256, a, b, out, 100);
  RUN(triangle_of_work, 1500, 128, out);
  RUN(serial_sum, 1, 1, a, out, 20000);
  RUN(one_block_recurrence, 1, 256, a, out, 128 * K);
  RUN(starved_by_shared, M / 64, 64, a, out);
  RUN(butterflies_shared, 2 * K, 256, a, out);
  puts("done");
}
