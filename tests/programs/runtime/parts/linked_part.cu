extern __device__ int offset;

__device__ int total = 10000;
__constant__ int factor;
static __device__ int own = 1000;

__device__ int scaled(int x) { return x * factor + offset + own; }

__global__ void addOne() { total++, own++; }
