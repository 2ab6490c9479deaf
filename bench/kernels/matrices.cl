// The twins of matrices.cu.

kernel void matmul_naive(int n, global const float *a, global const float *b, global float *c) {
    int column = get_global_id(0);
    int row = get_global_id(1);
    if (row >= n || column >= n) return;
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

kernel void matmul_tiled(int n, global const float *a, global const float *b, global float *c) {
    local float a_tile[16][16], b_tile[16][16];
    int tx = get_local_id(0), ty = get_local_id(1);
    int column = get_group_id(0) * 16 + tx, row = get_group_id(1) * 16 + ty;
    float sum = 0;
    for (int start = 0; start < n; start += 16) {
        a_tile[ty][tx] = a[row * n + start + tx];
        b_tile[ty][tx] = b[(start + ty) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += a_tile[ty][k] * b_tile[k][tx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + column] = sum;
}

// A block of 256 threads makes 64 x 64 results; each thread keeps 4 x 4 of them in registers.
kernel void matmul_blocked(int n, global const float *a, global const float *b, global float *c) {
    local float a_tile[64][16], b_tile[16][64];
    int t = get_local_id(0), tx = t % 16, ty = t / 16;
    int top = get_group_id(1) * 64, left = get_group_id(0) * 64;
    float sums[4][4] = {{0}};
    for (int start = 0; start < n; start += 16) {
        for (int i = t; i < 64 * 16; i += 256) {
            a_tile[i / 16][i % 16] = a[(top + i / 16) * n + start + i % 16];
            b_tile[i / 64][i % 64] = b[(start + i / 64) * n + left + i % 64];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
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
        barrier(CLK_LOCAL_MEM_FENCE);
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
#pragma unroll
        for (int j = 0; j < 4; j++) c[(top + ty * 4 + i) * n + left + tx * 4 + j] = sums[i][j];
}

// A block of 32 x 8 threads turns a tile of 32 x 32.
kernel void transpose(int n, global const float *in, global float *out) {
    local float tile[32][33];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
    for (int j = 0; j < 32; j += 8) tile[ty + j][tx] = in[(top + ty + j) * n + left + tx];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < 32; j += 8) out[(left + ty + j) * n + top + tx] = tile[tx][ty + j];
}
