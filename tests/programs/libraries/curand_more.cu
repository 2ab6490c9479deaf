// Sobol's sequence and MRG32k3a, from the host and in kernels; and what generators give when a graph is replayed.
// flags: -lcurand
#include <curand_kernel.h>

#include "support.h"

#define SHOW(call) printf("%s: %d\n", #call, (int)(call))

typedef unsigned long long Wide;

template <class T> void digest(const char *name, const T *numbers, size_t count) {
  CHECK(cudaDeviceSynchronize());
  Wide hash = 0;
  for (size_t i = 0; i < count * sizeof(T); i++) hash = hash * 1000003 + ((const unsigned char *)numbers)[i];
  printf(" %s %llx", name, hash);
}

// Normal numbers may differ in their last bits.
template <class T> void ends(const char *name, const T *numbers, size_t count, int digits) {
  CHECK(cudaDeviceSynchronize());
  printf(" %s %.*f %.*f %.*f", name, digits, numbers[0], digits, numbers[count / 2 + 1], digits, numbers[count - 1]);
}

void fromHost(curandRngType_t type, bool isOnHost, unsigned dimensions, Wide offset, size_t count) {
  Array<Wide> room(count);
  float *singles = (float *)room.at;
  double *doubles = (double *)room.at;
  curandGenerator_t g;
  CHECK((isOnHost ? curandCreateGeneratorHost : curandCreateGenerator)(&g, type));
  CHECK(dimensions ? curandSetQuasiRandomGeneratorDimensions(g, dimensions) : curandSetPseudoRandomGeneratorSeed(g, offset * offset));
  CHECK(curandSetGeneratorOffset(g, offset));
  printf("type %d:", type);
  if (type == CURAND_RNG_QUASI_SOBOL64) {
    CHECK(curandGenerateLongLong(g, room, count));
    digest("bits", room.at, count);
  } else {
    CHECK(curandGenerate(g, (unsigned *)room.at, count));
    digest("bits", singles, count);
  }
  CHECK(curandGenerateUniform(g, singles, count));
  digest("uniform", singles, count);
  CHECK(curandGenerateUniformDouble(g, doubles, count));
  digest("double", doubles, count);
  CHECK(curandGenerateNormal(g, singles, count, 1, 2));
  ends("\n  normal", singles, count, 3);
  CHECK(curandGenerateNormalDouble(g, doubles, count, 0, 1));
  ends("double", doubles, count, 10);
  CHECK(curandGenerateLogNormal(g, singles, count, 0, .5));
  ends("log", singles, count, 3);
  puts("");
  CHECK(curandDestroyGenerator(g));
}

template <class State> __device__ void showDraws(const char *name, State state) {
  printf("%s %llx", name, (Wide)curand(&state));
  printf(" %a", curand_uniform(&state));
  skipahead(1000003, &state);
  printf(" %a", curand_uniform_double(&state));
  for (int i = 0; i < 2; i++) printf(" %.3f", curand_normal(&state));
  for (int i = 0; i < 2; i++) printf(" %.10f", curand_normal_double(&state));
  printf(" %.3f", curand_log_normal(&state, 1, .5));
  printf(" %.10f in %d bytes\n", curand_log_normal_double(&state, 1, .5), (int)sizeof state);
}

__global__ void inKernel(unsigned *narrow, Wide *wide, unsigned offset) {
  curandStateSobol32_t a;
  curandStateScrambledSobol32_t b;
  curandStateSobol64_t c;
  curandStateScrambledSobol64_t d;
  curandStateMRG32k3a_t e;
  curand_init(narrow, offset, &a), showDraws("Sobol32", a);
  curand_init(narrow, 0x12345678, offset, &b), showDraws("scrambled", b);
  curand_init(wide, (Wide)offset << 20, &c), showDraws("Sobol64", c);
  curand_init(wide, 0x123456789abcdef0, offset, &d), showDraws("scrambled", d);
  curand_init(offset * 99ull, offset, 7, &e), showDraws("MRG32k3a", e);
  skipahead_sequence(3, &e);
  printf("sequence %x", curand(&e));
  printf(" Poisson %u\n", curand_poisson(&e, 9));
}

void tables() {
  curandDirectionVectors32_t *narrow;
  curandDirectionVectors64_t *wide;
  CHECK(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  CHECK(curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  digest("directions", narrow, 20000), digest("wide", wide, 20000), puts("");
  Array<unsigned> oneNarrow(32);
  Array<Wide> oneWide(64);
  memcpy(oneNarrow, narrow[5], sizeof *narrow), memcpy(oneWide, wide[19999], sizeof *wide);
  for (unsigned offset : {0u, 0xabcdef12u}) inKernel<<<1, 1>>>(oneNarrow, oneWide, offset);
  CHECK(cudaDeviceSynchronize());
  SHOW(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
}

void errors() {
  Array<Wide> room(4);
  curandGenerator_t g;
  CHECK(curandCreateGenerator(&g, CURAND_RNG_QUASI_DEFAULT));
  SHOW(curandSetPseudoRandomGeneratorSeed(g, 1));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_PSEUDO_DEFAULT));
  SHOW(curandSetGeneratorOrdering(g, CURAND_ORDERING_QUASI_DEFAULT));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 0));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 20001));
  SHOW(curandSetQuasiRandomGeneratorDimensions(g, 2));
  SHOW(curandGenerateLongLong(g, room, 4));
  SHOW(curandGenerateUniform(g, (float *)room.at, 3));
  CHECK(curandDestroyGenerator(g));
}

// Each launch starts at the same lane, which has moved on; Sobol's sequence has no lanes, and repeats itself.
void replay(curandRngType_t type) {
  Array<unsigned> bits(4);
  curandGenerator_t g;
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t executable;
  CHECK(cudaStreamCreate(&stream) || curandCreateGenerator(&g, type) || curandSetStream(g, stream));
  RUN(curandGenerate(g, bits, 4));
  CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed) || curandGenerate(g, bits, 4));
  CHECK(cudaStreamEndCapture(stream, &graph) || cudaGraphInstantiate(&executable, graph, 0));
  printf("replays of %d:", type);
  for (int turn = 0; turn < 4; turn++) {
    RUN(turn < 3 ? (int)cudaGraphLaunch(executable, stream) : (int)curandGenerate(g, bits, 4));
    printf(" %x", bits[3]);
  }
  puts("");
  CHECK(cudaGraphExecDestroy(executable) || cudaGraphDestroy(graph) || curandDestroyGenerator(g) || cudaStreamDestroy(stream));
}

int main() {
  fromHost(CURAND_RNG_QUASI_SOBOL32, false, 3, 0, 60000);
  fromHost(CURAND_RNG_QUASI_SOBOL32, true, 2, 0xfffffff0, 42);
  fromHost(CURAND_RNG_QUASI_SOBOL64, false, 1500, 0x123456789a, 4500);
  fromHost(CURAND_RNG_PSEUDO_MRG32K3A, false, 0, 0, 100000);
  fromHost(CURAND_RNG_PSEUDO_MRG32K3A, true, 0, 5000001, 10);
  tables();
  errors();
  for (auto type : {CURAND_RNG_PSEUDO_XORWOW, CURAND_RNG_PSEUDO_PHILOX4_32_10, CURAND_RNG_QUASI_SOBOL32}) replay(type);
}
