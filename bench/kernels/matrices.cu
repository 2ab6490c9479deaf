// Square matrices in row-major order, with a side that is a multiple of 64.

__global__ void matmul_naive(int n, const float *a, const float *b, float *c) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

__global__ void matmul_tiled(int n, const float *a, const float *b, float *c) {
    __shared__ float a_tile[16][16], b_tile[16][16];
    int tx = threadIdx.x, ty = threadIdx.y;
    int column = blockIdx.x * 16 + tx, row = blockIdx.y * 16 + ty;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        __syncthreads();
    }
    c[row * n + column] = sum;
}

// A block of 256 threads makes 64 x 64 results; each thread keeps 4 x 4 of them in registers.
__global__ void matmul_blocked(int n, const float *a, const float *b, float *c) {
    __shared__ float a_tile[64][16], b_tile[16][64];
    int t = threadIdx.x, tx = t % 16, ty = t / 16;
    int top = blockIdx.y * 64, left = blockIdx.x * 64;
    float sums[4][4] = {};
    for (int start = 0; start < n; start += 16) {
        for (int i = t; i < 64 * 16; i += 256) {
            a_tile[i / 16][i % 16] = a[(top + i / 16) * n + start + i % 16];
            b_tile[i / 64][i % 64] = b[(start + i / 64) * n + left + i % 64];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++) {
            float from_a[4], from_b[4];
#pragma unroll
            for (int i = 0; i < 4; i++) from_a[i] = a_tile[ty * 4 + i][k];
#pragma unroll
            for (int j = 0; j < 4; j++) from_b[j] = b_tile[k][tx * 4 + j];
#pragma unroll
            for (int i = 0; i < 4; i++)
#pragma unroll
                for (int j = 0; j < 4; j++) sums[i][j] += from_a[i] * from_b[j];
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll
        for (int j = 0; j < 4; j++) c[(top + ty * 4 + i) * n + left + tx * 4 + j] = sums[i][j];
}

// A block of 32 x 8 threads turns a tile of 32 x 32.
__global__ void transpose(int n, const float *in, float *out) {
    __shared__ float tile[32][33];
    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * 32, top = blockIdx.y * 32;
    for (int j = 0; j < 32; j += 8) tile[ty + j][tx] = in[(top + ty + j) * n + left + tx];
    __syncthreads();
    for (int j = 0; j < 32; j += 8) out[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
}
