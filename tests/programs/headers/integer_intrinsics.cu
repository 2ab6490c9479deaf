// Integer, SIMD and dynamic-programming intrinsics, on triples of edge values and on random ones.
#include "support/digest.cuh"

constexpr int EDGES = 12, THREADS = 2048;

__device__ unsigned long long operand(int position) {
  const unsigned long long edges[EDGES] = {0, 1, 31, 32, 0x800000, 0x7fffffff, 0x80000000, 0x80008000, 0x7f80ff01,
                                           0x807f7fff, 1ull << 63, ~0ull};
  unsigned thread = threadNumber(), digits = thread;
  for (int i = 0; i < position; i++) digits /= EDGES;
  return thread < EDGES * EDGES * EDGES ? edges[digits % EDGES] : scramble(3 * thread + position);
}

#define WIDTHS(name, ...) SHOW(name##2(__VA_ARGS__)) SHOW(name##4(__VA_ARGS__))
#define SIGNS(name) WIDTHS(name##s, a, b) WIDTHS(name##u, a, b)
#define RELATIONS(name) \
  WIDTHS(name##eq, a, b) WIDTHS(name##ne, a, b) SIGNS(name##lt) SIGNS(name##le) SIGNS(name##gt) SIGNS(name##ge)
#define SIGNED_TYPES(name, suffix, ...) SHOW(name##_s32##suffix(__VA_ARGS__)) SHOW(name##_s16x2##suffix(__VA_ARGS__))
#define ALL_TYPES(name)                                                                      \
  SIGNED_TYPES(name, , a, b, c) SIGNED_TYPES(name, _relu, a, b, c) SHOW(name##_u32(a, b, c)) \
  SHOW(name##_u16x2(a, b, c))
#define EXTREMES(extreme)                                                                               \
  ALL_TYPES(__vi##extreme##3) ALL_TYPES(__viadd##extreme) SIGNED_TYPES(__vi##extreme, _relu, a, b)      \
  SHOW(__vib##extreme##_s32(a, b, &p)) SHOW(p) SHOW(__vib##extreme##_u32(a, b, &p)) SHOW(p)             \
  SHOW(__vib##extreme##_s16x2(a, b, &p, &q)) SHOW(2 * p + q) SHOW(__vib##extreme##_u16x2(a, b, &p, &q)) \
  SHOW(2 * p + q)
#define MIN_MAX(name)                                                                                   \
  SHOW(name(i, j)) SHOW(name(a, b)) SHOW(name(i, b)) SHOW(name(a, j)) SHOW(name(x, y)) SHOW(name(u, v)) \
  SHOW(name(x, v))                                                                                      \
  SHOW(name(long(x), long(y))) SHOW(name(size_t(u), long(y))) SHOW(name(short(i), char(j)))             \
  SHOW(u##name(i, j)) SHOW(ll##name(x, y)) SHOW(ull##name(x, y))
#define DOT_PRODUCTS(name, left)                                                                       \
  SHOW(name(i, j, int(c))) SHOW(name(a, b, c)) SHOW(name(bitCast<left>(a), bitCast<char4>(b), int(c))) \
  SHOW(name(bitCast<u##left>(a), bitCast<uchar4>(b), c))

__global__ void evaluate() {
  unsigned long long u = operand(0), v = operand(1);
  long long x = u, y = v;
  unsigned a = u, b = v, c = operand(2);
  int i = a, j = b, shown = 0;
  bool p, q;
  SHOW(__popc(a)) SHOW(__popcll(u)) SHOW(__clz(i)) SHOW(__clzll(x)) SHOW(__ffs(i)) SHOW(__ffsll(x))
  SHOW(__brev(a)) SHOW(__brevll(u)) SHOW(__byte_perm(a, b, c)) SHOW(__fns(a, b % 32, int(c % 9) - 4))
  SHOW(__nv_bswap16(a)) SHOW(__nv_bswap32(a)) SHOW(__nv_bswap64(u))
  SHOW(__mul24(i, j)) SHOW(__umul24(a, b)) SHOW(__mulhi(i, j)) SHOW(__umulhi(a, b)) SHOW(__mul64hi(x, y))
  SHOW(__umul64hi(u, v))
  SHOW(__sad(i, j, c)) SHOW(__usad(a, b, c)) SHOW(__hadd(i, j)) SHOW(__rhadd(i, j)) SHOW(__uhadd(a, b))
  SHOW(__urhadd(a, b))
  SHOW(__funnelshift_l(a, b, c)) SHOW(__funnelshift_lc(a, b, c)) SHOW(__funnelshift_r(a, b, c))
  SHOW(__funnelshift_rc(a, b, c))
  SHOW(abs(i | 1)) SHOW(labs(x | 1)) SHOW(llabs(x | 1)) SHOW(abs(x | 1))
  MIN_MAX(min) MIN_MAX(max)
  DOT_PRODUCTS(__dp4a, char4) DOT_PRODUCTS(__dp2a_lo, short2) DOT_PRODUCTS(__dp2a_hi, short2)
  WIDTHS(__vabs, a) WIDTHS(__vabsss, a) WIDTHS(__vneg, a) WIDTHS(__vnegss, a)
  WIDTHS(__vadd, a, b) WIDTHS(__vaddss, a, b) WIDTHS(__vaddus, a, b) WIDTHS(__vhaddu, a, b)
  WIDTHS(__vsub, a, b) WIDTHS(__vsubss, a, b) WIDTHS(__vsubus, a, b)
  SIGNS(__vavg) SIGNS(__vabsdiff) SIGNS(__vsad) SIGNS(__vmin) SIGNS(__vmax)
  RELATIONS(__vset) RELATIONS(__vcmp)
  EXTREMES(min) EXTREMES(max)
}

int main() {
  evaluate<<<THREADS / 128, 128>>>();
  printDigest();
}
