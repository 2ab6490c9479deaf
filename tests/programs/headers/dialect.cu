// What nvcc takes though C++, or clang, does not.
#include <cstdio>

constexpr int TIMES = 2;

__device__ int lane() {
  int found;
  asm("{ .reg .u32 %own; mov.u32 %own, %laneid; add.u32 %0, %own, %1; }" : "=r"(found) : "n"(100));
  int again;
  asm volatile("mov.u32 %0, "
               "%%laneid;"
               : "=r"(again));
  return found + again;
}

__device__ int sums(int count) {
#pragma unroll
  int sum = 0;
#pragma unroll -1
  for (int i = 0; i < count; i++) sum += i;
#pragma unroll TIMES
  for (int i = 0; i < count; i++) sum += 10;
  return sum;
}

// Only the first declaration has the qualifiers.
template <class T> struct Number {
 public:
  __host__ __device__ Number(T value);
  __host__ __device__ Number operator+(Number other) const;
  __device__ T plusThread() const;
  template <int factor> __device__ static T times(T number) { return number * factor; }
  T value;
};
template <class T> Number<T>::Number(T value) : value(value) {}
template <class T> Number<T> Number<T>::operator+(Number other) const { return value + other.value; }
template <class T> T Number<T>::plusThread() const { return value + threadIdx.x; }

extern "C" __host__ __device__ int factorial(int n);
extern "C" int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

template <class T> __device__ T tripled(Number<T> number) { return Number<T>::times<3>(number.value); }

__global__ void show(int count) {
  extern __shared__ int lanes[4];
  lanes[threadIdx.x] = lane();
  __syncthreads();
  if (threadIdx.x != 1 || blockIdx.y != 2) return;
  Number<int> number = Number<int>(2) + Number<int>(count);
  printf("%d %d %d %d %d\n", lanes[3], sums(count), number.plusThread(), tripled(number), factorial(count));
}

int main() {
  show<<<{1, 3}, {4, 1}>>>(4);
  cudaDeviceSynchronize();
  printf("%d %d\n", (Number<int>(1) + Number<int>(2)).value, factorial(3));
}
