// The twins of reductions.cu.

kernel void reduce_tree(int n, global const float *in, global float *block_sums) {
    local float partial[256];
    int t = get_local_id(0), i = get_global_id(0);
    partial[t] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) block_sums[get_group_id(0)] = partial[0];
}

// OpenCL C has no shuffle that both versions of PoCL know, so the sums meet in local memory.
kernel void reduce_shuffle(int n, global const int *in, global int *total) {
    local int partial[256];
    int t = get_local_id(0), i = get_group_id(0) * get_local_size(0) * 4 + t;
    int sum = 0;
    for (int k = 0; k < 4; k++, i += get_local_size(0))
        if (i < n) sum += in[i];
    partial[t] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (t < step) partial[t] += partial[t + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (t == 0) atomic_add(total, partial[0]);
}

// An inclusive scan of each block, by doubling steps.
kernel void scan_blocks(int n, global const int *in, global int *out, global int *block_sums) {
    local int partial[256];
    int t = get_local_id(0), i = get_global_id(0);
    partial[t] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 1; step < get_local_size(0); step *= 2) {
        int earlier = t >= step ? partial[t - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        partial[t] += earlier;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n) out[i] = partial[t];
    if (t == get_local_size(0) - 1) block_sums[get_group_id(0)] = partial[t];
}

kernel void add_earlier_blocks(int n, global const int *scanned_sums, global int *out) {
    int i = get_global_id(0);
    if (get_group_id(0) > 0 && i < n) out[i] += scanned_sums[get_group_id(0) - 1];
}

kernel void histogram(int n, global const uchar *in, global uint *bins) {
    local uint counts[256];
    int t = get_local_id(0);
    counts[t] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_add(&counts[in[i]], 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[t], counts[t]);
}
