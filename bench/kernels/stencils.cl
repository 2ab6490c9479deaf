// The twins of stencils.cu.

#pragma OPENCL EXTENSION cl_khr_fp64 : enable

kernel void stencil(int n, global const float *in, global float *out) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
    int i = y * n + x;
    out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

// A 5 x 5 filter. A block of 16 x 16 threads first copies its tile and a border, clamped at the image's edge.
kernel void convolution(int n, global const float *in, constant float *filter, global float *out) {
    local float tile[20][20];
    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * 16, top = get_group_id(1) * 16;
    for (int j = ty; j < 20; j += 16)
        for (int i = tx; i < 20; i += 16)
            tile[j][i] = in[min(max(top + j - 2, 0), n - 1) * n + min(max(left + i - 2, 0), n - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    for (int j = 0; j < 5; j++)
        for (int i = 0; i < 5; i++) sum += filter[j * 5 + i] * tile[ty + j][tx + i];
    out[(top + ty) * n + left + tx] = sum;
}

kernel void heat_3d(int n, global const double *in, global double *out) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= n - 1 || y >= n - 1 || z >= n - 1) return;
    int i = (z * n + y) * n + x;
    double around = in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - n * n] + in[i + n * n];
    out[i] = in[i] + 0.1 * (around - 6 * in[i]);
}
