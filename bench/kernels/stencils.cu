// Each result comes from its neighbours.

__global__ void stencil(int n, const float *in, float *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    int i = y * n + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

// A 5 x 5 filter. A block of 16 x 16 threads first copies its tile and a border, clamped at the image's edge.
__global__ void convolution(int n, const float *in, const float *filter, float *out) {
    __shared__ float tile[20][20];
    int tx = threadIdx.x, ty = threadIdx.y;
    int left = blockIdx.x * 16, top = blockIdx.y * 16;
    for (int j = ty; j < 20; j += 16)
        for (int i = tx; i < 20; i += 16)
            tile[j][i] = in[min(max(top + j - 2, 0), n - 1) * n + min(max(left + i - 2, 0), n - 1)];
    __syncthreads();
    float sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) sum += filter[j * 5 + i] * tile[ty + j][tx + i];
    out[(top + ty) * n + left + tx] = sum;
}

__global__ void heat_3d(int n, const double *in, double *out) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
    int i = (z * n + y) * n + x;
    double around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
    out[i] = in[i] + 0.1 * (around - 6 * in[i]);
}
