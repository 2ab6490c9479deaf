// Kernels that were written and recorded after the time model's last change. Each is launched once.
// A change that is made with an eye on their errors uses them up: move them to varied.cu then, and write others.
#include "support.h"

KERNEL adam_step(Out weights, In gradients, Out first, Out second) {
  float g = gradients[ID], m = 0.9f * first[ID] + 0.1f * g, v = 0.999f * second[ID] + 0.001f * g * g;
  first[ID] = m, second[ID] = v;
  weights[ID] -= 0.001f * m / (sqrtf(v) + 1e-8f);
}
KERNEL quantise_rows(const float4 *in, char4 *out, Out scales) {
  float4 v = in[ID];
  float top = fmaxf(fmaxf(fabsf(v.x), fabsf(v.y)), fmaxf(fabsf(v.z), fabsf(v.w)));
  for (int d = 16; d > 0; d /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, d));
  float s = 127 / top;
  out[ID] = make_char4(v.x * s, v.y * s, v.z * s, v.w * s);
  if (ID % 32 == 0) scales[ID / 32] = s;
}
KERNEL channels_last(In in, Out out, int channels, int pixels) {
  int c = ID % channels, p = ID / channels % pixels, image = ID / channels / pixels;
  out[ID] = in[(image * channels + c) * pixels + p];
}
KERNEL unfold_patches(In in, Out out, int n) {
  for (int k = 0; k < 9; k++) out[(k * n + Y) * n + X] = in[(Y + k / 3) * (n + 2) + X + k % 3];
}
KERNEL resize_bilinear(In in, Out out, int from, int to) {
  float x = X * float(from - 1) / to, y = Y * float(from - 1) / to, u = x - int(x), v = y - int(y);
  In p = in + int(y) * from + int(x);
  out[Y * to + X] = (1 - v) * ((1 - u) * p[0] + u * p[1]) + v * ((1 - u) * p[from] + u * p[from + 1]);
}
KERNEL median_3x3(const unsigned char *in, unsigned char *out, int n) {
  int v[9];
  for (int k = 0; k < 9; k++) v[k] = in[(Y + k / 3) * n + X + k % 3];
#pragma unroll
  for (int i = 0; i < 5; i++)
#pragma unroll
    for (int j = i + 1; j < 9; j++) { int low = min(v[i], v[j]); v[j] = max(v[i], v[j]), v[i] = low; }
  out[Y * n + X] = v[4];
}
KERNEL lattice_step(In in, Out out, int n) {
  float f[9], density = 0;
  for (int k = 0; k < 9; k++) density += f[k] = in[(k * n + ((Y + k / 3 - 1) & (n - 1))) * n + ((X + k % 3 - 1) & (n - 1))];
  for (int k = 0; k < 9; k++) out[(k * n + Y) * n + X] = f[k] + 0.6f * (density / 9 - f[k]);
}
KERNEL floyd_round(Out distances, int n, int k) {
  float through = distances[Y * n + k] + distances[k * n + X];
  if (through <= distances[Y * n + X] && X != k && Y != k) distances[Y * n + X] = through;
}
KERNEL rank_pages(Keys links, In ranks, Out out, int degree, unsigned pages) {
  float s = 0;
  for (int k = ID % 8; k < degree; k += 8) s += ranks[links[ID / 8 * degree + k] % pages];
  for (int d = 4; d > 0; d /= 2) s += __shfl_down_sync(~0u, s, d, 8);
  if (ID % 8 == 0) out[ID / 8] = 0.15f + 0.85f * s;
}
KERNEL probe_table(Keys table, Keys keys, unsigned *out, unsigned mask) {
  unsigned slot = keys[ID] & mask;
  while (table[slot] % 4) slot = (slot + 1) & mask;
  out[ID] = slot;
}
KERNEL solve_tridiagonal(In diagonal, In right, Out factors, Out x, int systems, int n) {
  float c = 0, d = 0;
  for (int i = 0, at = ID; i < n; i++, at += systems) {
    c = 1 / (diagonal[at] + 3 - c), d = (right[at] - d) * c;
    factors[at] = c, x[at] = d;
  }
  for (int i = n - 2; i >= 0; i--) x[i * systems + ID] = d = x[i * systems + ID] - factors[i * systems + ID] * d;
}
KERNEL attend(In queries, In keys, Out out, int length) {
  __shared__ float query[64];
  if (threadIdx.x < 64) query[threadIdx.x] = queries[blockIdx.x * 64 + threadIdx.x];
  __syncthreads();
  float score = 0;
  for (int k = 0; k < 64; k++) score += query[k] * keys[k * length + threadIdx.x];
  float weight = __expf(score * 0.125f);
  out[ID] = weight / block_sum(weight);
}
KERNEL price_by_tree(In spots, Out out, int steps) {
  __shared__ float values[257];
  int t = threadIdx.x;
  values[t] = fmaxf(spots[blockIdx.x] * expf(0.01f * (2 * t - steps)) - 0.5f, 0);
  for (int step = steps; step > 0; step--) {
    __syncthreads();
    float v = t < step ? 0.49f * values[t] + 0.5f * values[t + 1] : 0;
    __syncthreads();
    values[t] = v;
  }
  if (t == 0) out[blockIdx.x] = values[0];
}
KERNEL checksum_by_table(Keys in, unsigned *out, int words) {
  __shared__ unsigned table[256];
  table[threadIdx.x] = mix(threadIdx.x);
  __syncthreads();
  unsigned sum = ~0u;
  for (int w = 0; w < words; w++) {
    sum ^= in[w * gridDim.x * blockDim.x + ID];
    for (int b = 0; b < 4; b++) sum = table[sum & 255] ^ sum >> 8;
  }
  out[ID] = sum;
}
KERNEL swing_pendulums(double *out, int steps) {
  double angle = 1e-5 * ID, speed = 0;
  for (int s = 0; s < steps; s++) speed -= 0.01 * sin(angle), angle += 0.01 * speed;
  out[ID] = angle;
}
KERNEL march_rays(Out out, int n) {
  float dx = 2.0f * X / n - 1, dy = 2.0f * Y / n - 1, along = 0;
  for (int s = 0; s < 48 && along < 12; s++) {
    float x = dx * along, y = dy * along, z = along - 3, gap = fminf(sqrtf(x * x + y * y + z * z) - 1, y + 1.5f);
    if (gap < 1e-3f) break;
    along += 0.6f * gap;
  }
  out[Y * n + X] = along;
}

int main() {
  const int K = 1024, M = K * K;
  float *floats = upload<float>(16 * M, [](unsigned i) { return (mix(i) % 1000 + 1) * 0.001f; });
  float *zeros = upload<float>(16 * M, [](unsigned) { return 0; });
  Any a{floats}, b{floats + 8 * M}, out{zeros}, more{zeros + 4 * M}, last{zeros + 8 * M}, keys{upload<unsigned>(4 * M, mix)};
  const dim3 square(16, 16), wide(32, 8);

  RUN(adam_step, 3 * M / 256, 256, out, a, more, last);
  RUN(quantise_rows, 3 * M / 256, 256, a, out, last);
  RUN(channels_last, 3 * M / 256, 256, a, out, 48, 4 * K);
  RUN(unfold_patches, dim3(32, 128), wide, a, out, K);
  RUN(resize_bilinear, dim3(128, 128), square, a, out, 1300, 2 * K);
  RUN(median_3x3, dim3(64, 256), wide, keys, out, 2 * K);
  RUN(lattice_step, dim3(8, K), dim3(128, 1), a, out, K);
  RUN(floyd_round, dim3(128, 128), square, out, 2 * K, 700);
  RUN(rank_pages, M / 256, 256, keys, a, out, 24, M);
  RUN(probe_table, M / 256, 256, keys, keys, out, 2 * M - 1);
  RUN(solve_tridiagonal, 256, 128, a, b, more, out, 32 * K, 64);
  RUN(attend, K, 512, a, b, out, 512);
  RUN(price_by_tree, K, 256, a, out, 255);
  RUN(checksum_by_table, 512, 256, keys, out, 32);
  RUN(swing_pendulums, 512, 256, out, 100);
  RUN(march_rays, dim3(64, 64), square, out, K);
  puts("done");
}
