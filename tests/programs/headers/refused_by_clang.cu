// What clang compiles only after a rewrite: __shared__ variables with constructors, and every spelling of a launch in
// device code.
// flags: -rdc=true -lcudadevrt --extended-lambda
#include <cstdio>

template <class T, int N> struct Counted {
  T values[N];
  int count = 77;
};

struct Noisy {
  int value;
  __device__ Noisy() { printf("constructed\n"); }
};

#define SCRATCH(name) static __shared__ Noisy name

template <class T> __global__ void share(T *sum) {
  __shared__ Counted<T, (4 > 3) + 3> rows[2],
      single;
  __shared__ int plain;
  SCRATCH(noisy);
  // The lambda must reach the variable, and no copy of it.
  [=] { rows[threadIdx.x / 4].values[threadIdx.x % 4] = threadIdx.x; }();
  if (threadIdx.x == 0) single.count = sizeof rows, noisy.value = 1000, plain = 20000;
  __syncthreads();
  atomicAdd(sum, rows[1 - threadIdx.x / 4].values[threadIdx.x % 4] + (threadIdx.x ? 0 : single.count + noisy.value + plain));
}

struct Empty {};

namespace inner {
template <class T> __global__ void show(const T *value, bool flag, float4 wide, Empty, short last = 3) {
  printf("deduced %g %d %g %d\n", (double)*value, flag, wide.w, last);
}
__global__ void overloaded(int value) { printf("int %d %s\n", value, R"x(k<<<")x"); }
__global__ void overloaded(double value, void *pointer) { printf("double %g %d\n", value, pointer == nullptr); }
}  // namespace inner

template <int N> __global__ void countDown() {
  printf("count %d\n", N);
  if constexpr (N > 0) countDown<N - 1><<<1, 1>>>();
}

template <class F> __global__ void apply(F function) { function(); }

__device__ int total;

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

__device__ void fromFunction(int value) {
  if (value > 1'000) LAUNCH(inner::overloaded, '>');
  else ::inner::overloaded<<<dim3(1), 8 >> 3>>>(value * .5, 0);
}

__global__ void parent(int *sum) {
  inner::show<<<1, 1>>>(sum, *sum > 0,
                        float4{1, 2, 3, 4}, Empty());
  fromFunction(5);
  fromFunction(5000);
  countDown<2><<<1, 1>>>();
  int captured = 6;
  apply<<<1, 1>>>([=] __device__ { printf("captured %d\n", captured); });
}

int main() {
  int *sum;
  cudaGetSymbolAddress((void **)&sum, total);
  share<<<1, 8>>>(sum);
  parent<<<1, 1>>>(sum);
  apply<<<1, 1>>>([] __device__ { printf("from the host\n"); });
  printf("%s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
