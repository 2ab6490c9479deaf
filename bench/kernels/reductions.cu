// Sums, scans and counts, in blocks of 256 threads.

__global__ void reduce_tree(int n, const float *in, float *block_sums) {
    __shared__ float partial[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (int step = blockDim.x / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        __syncthreads();
    }
    if (t == 0) block_sums[blockIdx.x] = partial[0];
}

__device__ int warp_total(int value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(0xffffffff, value, step);
    return value;
}

__global__ void reduce_shuffle(int n, const int *in, int *total) {
    __shared__ int warp_totals[8];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x * 4 + t;
    int sum = 0;
    for (int k = 0; k < 4; k++, i += blockDim.x)
        if (i < n) sum += in[i];
    sum = warp_total(sum);
    if (t % 32 == 0) warp_totals[t / 32] = sum;
    __syncthreads();
    if (t < 32) {
        sum = warp_total(t < 8 ? warp_totals[t] : 0);
        if (t == 0) atomicAdd(total, sum);
    }
}

// An inclusive scan of each block, by doubling steps.
__global__ void scan_blocks(int n, const int *in, int *out, int *block_sums) {
    __shared__ int partial[256];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    partial[t] = i < n ? in[i] : 0;
    __syncthreads();
    for (int step = 1; step < blockDim.x; step *= 2) {
        int earlier = t >= step ? partial[t - step] : 0;
        __syncthreads();
        partial[t] += earlier;
        __syncthreads();
    }
    if (i < n) out[i] = partial[t];
    if (t == blockDim.x - 1) block_sums[blockIdx.x] = partial[t];
}

__global__ void add_earlier_blocks(int n, const int *scanned_sums, int *out) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (blockIdx.x > 0 && i < n) out[i] += scanned_sums[blockIdx.x - 1];
}

__global__ void histogram(int n, const unsigned char *in, unsigned *bins) {
    __shared__ unsigned counts[256];
    int t = threadIdx.x;
    counts[t] = 0;
    __syncthreads();
    for (int i = blockIdx.x * blockDim.x + t; i < n; i += blockDim.x * gridDim.x) atomicAdd(&counts[in[i]], 1);
    __syncthreads();
    atomicAdd(&bins[t], counts[t]);
}
